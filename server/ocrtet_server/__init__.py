"""Weights, conversion for Ascend, model repositories, and the launcher that supervises Triton."""
