"""OCR as plain functions on arrays, and the four steps that call them. Start at `pipeline.py`."""
