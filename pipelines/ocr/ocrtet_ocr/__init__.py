"""OCR as plain functions on arrays, and the four steps that call them."""
