"""The gateway's APIs: our own, and drop-ins for other OCR servers. `app.py` lists them."""
