"""Image classifiers as plain functions on arrays, and the steps that call them."""

# Users' model repositories hold `model.py` files from `ocrtet add-model` that import it from here.
from ocrtet_classify.steps import Classify

__all__ = ["Classify"]
