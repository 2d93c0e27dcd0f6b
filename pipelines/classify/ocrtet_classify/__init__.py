"""Image classifiers as plain functions on arrays, and the steps that call them."""

from ocrtet_classify.steps import Classify

__all__ = ["Classify"]
