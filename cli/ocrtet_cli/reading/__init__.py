"""`ocrtet read`: read files and folders through a gateway. `batch.read_all` is the way in."""
