"""Weights, conversion for Ascend, model repositories, and starting, watching and healing Triton."""
