"""What `ocrtet jobs` does besides parsing its flags."""
