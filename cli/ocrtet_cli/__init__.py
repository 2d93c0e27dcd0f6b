"""The `ocrtet` command."""
