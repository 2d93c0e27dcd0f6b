"""Edits that prepare an ONNX graph. Steps never import these, as they need protobuf."""
