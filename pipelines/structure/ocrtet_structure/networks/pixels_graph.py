"""Let a graph that was trained on normalised floats take RGB `pixels` [n, height, width, 3]."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from ocrtet.graphs.editor import Editor

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def normalized_pixels(graph: Editor, channel_order: int = 1, output: str = "") -> str:
    """With a `channel_order` of -1, the statistics are applied in reverse."""
    mean, deviation = (
        255 * np.reshape(x[::channel_order], (1, 3, 1, 1)) for x in (_MEAN, _DEVIATION)
    )
    floats = graph.add("Cast", "pixels", to=TensorProto.FLOAT)
    planes = graph.add("Transpose", floats, perm=[0, 3, 1, 2])
    centred = graph.add("Sub", planes, graph.constant(mean))
    return graph.add("Mul", centred, graph.constant(1 / deviation), output=output)


def take_rgb_pixels(graph: Editor) -> None:
    """For PaddlePaddle's networks, which were trained on BGR."""
    for first in graph.consumers(graph.input):
        if first.op_type == "Conv":
            kernel, bias = graph.weights(first)
            graph.set_weights(first, kernel[:, ::-1], bias)
    normalized_pixels(graph, -1, output=graph.input)
