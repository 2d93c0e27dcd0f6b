"""Rewrites that leave a graph's arithmetic as it is, and make it faster and safe in fp16."""

from __future__ import annotations

import numpy as np
from onnx import NodeProto

from ocrtet import Array
from ocrtet.graph_editor import Editor, attribute


def fold_into_convolutions(graph: Editor) -> None:
    """Fold each BatchNorm, constant scale and constant shift into the convolution before it.

    PP-OCRv4's detector has variances near 1e8, which fp16 cannot hold; folded, they are gone.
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


def upsample_last(graph: Editor) -> None:
    """Turn the detector's two 2x deconvolutions into 1x1 convolutions and one pixel shuffle.

    Each input pixel makes its own 4x4 patch of the output, so the work can stay at a quarter of
    the resolution, where it runs several times faster.
    """
    for first in [node for node in graph.nodes if _doubles(node)]:
        relu = graph.follower(first)
        second = graph.follower(relu) if relu and relu.op_type == "Relu" else None
        if not (relu and second and _doubles(second)):
            continue
        (kernel, bias), (last_kernel, last_bias) = graph.weights(first), graph.weights(second)
        if last_kernel.shape[1] != 1:
            continue
        # Channels of the middle layer are (row, column, channel) of the first 2x2 patch.
        spread = kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel), 1, 1)
        gather = np.einsum("ai,bj,cyx->aybxijc", np.eye(2), np.eye(2), last_kernel[:, 0])
        middle = graph.add(
            "Conv", first.input[0], graph.constant(spread), graph.constant(np.tile(bias, 4))
        )
        patches = graph.add(
            "Conv",
            graph.add("Relu", middle),
            graph.constant(gather.reshape(16, -1, 1, 1)),
            graph.constant(np.repeat(last_bias, 16)),
        )
        graph.remove(first, relu, second)
        graph.add("DepthToSpace", patches, output=second.output[0], blocksize=4)


def _doubles(node: NodeProto) -> bool:
    return (
        node.op_type == "ConvTranspose"
        and attribute(node, "kernel_shape", None) == attribute(node, "strides", None) == [2, 2]
        and attribute(node, "group", 1) == 1
        and not any(attribute(node, "pads", []))
    )
