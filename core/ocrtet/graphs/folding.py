"""Fold constants into convolutions, which makes a graph faster and safe in fp16."""

from __future__ import annotations

import numpy as np
from onnx import NodeProto

from ocrtet.graphs.editor import Editor, attribute
from ocrtet.tensors import Array


def fold_into_convolutions(graph: Editor) -> None:
    """Fold each BatchNorm, constant scale and constant shift into the convolution before it.

    Published networks can have variances near 1e8, which overflow fp16. Folding removes them.
    """
    for node in list(graph.nodes):
        transposed = node.op_type == "ConvTranspose" and attribute(node, "group", 1) == 1
        if not (node.op_type == "Conv" or transposed) or node.input[1] not in graph.constants:
            continue
        while (follower := graph.follower(node)) and (affine := _affine(graph, follower)):
            scale, shift = affine
            kernel, bias = graph.weights(node)
            per_channel = scale.reshape((1, -1, 1, 1) if transposed else (-1, 1, 1, 1))
            graph.set_weights(node, kernel * per_channel, bias * scale + shift)
            node.output[0] = follower.output[0]
            graph.remove(follower)


def _affine(graph: Editor, node: NodeProto) -> tuple[Array, Array] | None:
    """The scale and shift per channel that a node applies, if that is all it does."""
    values = [graph.constants[name] for name in node.input if name in graph.constants]
    if node.op_type == "BatchNormalization" and len(values) == 4:
        gain, offset, mean, variance = (value.astype(np.float64) for value in values)
        scale = gain / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
        return scale, offset - mean * scale
    if node.op_type in ("Mul", "Add") and len(values) == 1:
        value = values[0]
        if value.size == 1 or value.shape[-3:] == (value.size, 1, 1):
            flat = value.reshape(-1)
            return (flat, np.zeros(1)) if node.op_type == "Mul" else (np.ones(1), flat)
    return None
