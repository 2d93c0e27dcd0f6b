"""`ocrtet read`: files and folders through a gateway."""
