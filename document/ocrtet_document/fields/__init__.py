"""What the gateway, the commands and the step `ocr_fields` share about extracting fields."""
