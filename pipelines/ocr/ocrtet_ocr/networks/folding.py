"""Rewrites that leave a graph's arithmetic as it is, and make it faster and safe in fp16."""

from __future__ import annotations

import numpy as np
from onnx import NodeProto

from ocrtet.graphs.editor import Editor, attribute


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


def convolve_apart(graph: Editor) -> None:
    """Replace a convolution of two joined tensors by the sum of one for each.

    In the stem of PP-OCRv6 the joined tensor is the network's largest, and is slow to copy.
    """
    for joined in [node for node in graph.nodes if node.op_type == "Concat"]:
        after = graph.follower(joined)
        if not (after and after.op_type == "Conv" and len(joined.input) == 2):
            continue
        relu = graph.producer(joined.input[1])
        before = graph.producer(relu.input[0]) if relu and relu.op_type == "Relu" else None
        if not (before and before.op_type == "Conv" and attribute(after, "group", 1) == 1):
            continue
        (kernel, bias), channels = graph.weights(after), len(graph.weights(before)[0])
        settings = {x.name: attribute(after, x.name, None) for x in after.attribute}
        first, second = (graph.constant(x) for x in np.split(kernel, [-channels], axis=1))
        graph.remove(joined, after)
        graph.add(
            "Add",
            graph.add("Conv", joined.input[0], first, **settings),
            graph.add("Conv", joined.input[1], second, graph.constant(bias), **settings),
            output=after.output[0],
        )


def gate_in_one_step(graph: Editor) -> None:
    """Turn the feature pyramid's x + x * gate into x * (1 + gate), where the gate is one pixel."""
    for gate in [node for node in graph.nodes if node.op_type == "HardSigmoid"]:
        product = graph.follower(gate)
        total = graph.follower(product) if product and product.op_type == "Mul" else None
        if not (product and total and total.op_type == "Add"):
            continue
        for gated in set(product.input) & set(total.input):
            graph.remove(product, total)
            factor = graph.add("Add", gate.output[0], graph.constant(1))
            graph.add("Mul", gated, factor, output=total.output[0])
