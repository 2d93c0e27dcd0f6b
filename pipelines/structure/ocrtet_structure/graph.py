"""Prepare the layout network. This runs in a process of its own, and never in a step."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from onnx import TensorProto
from onnx.helper import make_tensor_value_info as tensor

from ocrtet.graphs.building import load_graph, save_graph
from ocrtet.graphs.editor import Editor
from ocrtet.graphs.folding import fold_into_convolutions
from ocrtet.weights.manifest import Entry
from ocrtet.weights.registry import Source
from ocrtet_structure.layout import GEAR, LABELS, STRIDES

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BINS = 8  # the network gives each distance as a distribution over this many values


def build(source: Source, folder: Path) -> Entry:
    """Rebuild a PicoDet to take uint8 RGB, and to give each anchor's scores and box distances."""
    model = load_graph(source.path)
    outputs = [output.name for output in model.graph.output]
    places = sum(
        x.type.tensor_type.shape.dim[1].dim_value for x in model.graph.output[: len(STRIDES)]
    )
    graph = Editor(model)
    fold_into_convolutions(graph)
    for first in graph.consumers(graph.input):  # it was trained on BGR
        kernel, bias = graph.weights(first)
        graph.set_weights(first, kernel[:, ::-1], bias)
    mean, deviation = (255 * np.reshape(x[::-1], (1, 3, 1, 1)) for x in (_MEAN, _DEVIATION))
    floats = graph.add("Cast", "pixels", to=TensorProto.FLOAT)
    planes = graph.add("Transpose", floats, perm=[0, 3, 1, 2])
    centred = graph.add("Sub", planes, graph.constant(mean))
    graph.add("Mul", centred, graph.constant(1 / deviation), output=graph.input)

    graph.add("Concat", *outputs[: len(STRIDES)], axis=1, output="scores")
    bins = graph.add("Concat", *outputs[len(STRIDES) :], axis=1)
    weights = graph.add("Softmax", graph.add("Reshape", bins, graph.integers(1, -1, _BINS)), axis=2)
    sides = graph.add("MatMul", weights, graph.constant(np.arange(_BINS)[:, None]))
    graph.add("Reshape", sides, graph.integers(1, places, 4), output="sides")
    prepared = graph.build(
        [tensor("pixels", TensorProto.UINT8, GEAR)],
        [
            tensor("scores", TensorProto.FLOAT, [1, places, len(LABELS)]),
            tensor("sides", TensorProto.FLOAT, [1, places, 4]),
        ],
    )
    return save_graph(prepared, folder, Entry(file="layout.onnx", gears=[GEAR], labels=LABELS))
