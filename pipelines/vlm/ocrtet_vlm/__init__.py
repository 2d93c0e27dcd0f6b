"""A vision-language model reads the regions that OCR cannot, and OCR's reading checks it."""
