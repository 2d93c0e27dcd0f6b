"""The HTTP face of ocrtet: uploads, documents, formats, keys and limits. It runs no network."""
