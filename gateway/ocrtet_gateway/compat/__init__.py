"""Other OCR servers' APIs, so that their programs need only a new base URL."""
