"""Edits that prepare an ONNX graph. They need protobuf, so no step may import them."""
