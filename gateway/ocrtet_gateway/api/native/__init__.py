"""ocrtet's own API, and its pages for browsers."""
