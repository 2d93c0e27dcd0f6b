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
from ocrtet_structure.networks.picodet import GEAR, LABELS, STRIDES
from ocrtet_structure.networks.pixels_graph import take_rgb_pixels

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
    take_rgb_pixels(graph)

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
