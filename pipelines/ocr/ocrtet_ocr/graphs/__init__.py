"""PP-OCR's published graphs, rewritten once for serving. Steps never import this package."""
