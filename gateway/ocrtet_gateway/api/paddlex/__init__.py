"""A drop-in for PaddleX 3's basic serving: the OCR and image classification pipelines."""
