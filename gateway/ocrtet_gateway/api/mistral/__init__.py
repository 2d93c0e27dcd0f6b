"""A drop-in for Mistral OCR, with the routes for files that its callers use."""
