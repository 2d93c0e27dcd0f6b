"""Split SLANet into its convolutions and its decoder. This never runs in a step."""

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
from ocrtet_structure.networks.pixels_graph import take_rgb_pixels
from ocrtet_structure.networks.slanet import DECODER_FILE, GEAR

_FEATURES = "hardswish_72.tmp_0"
_CHANNELS, _PLACES = 96, 256


def build(source: Source, folder: Path) -> Entry:
    graph = Editor(load_graph(source.path))
    decoder = {name: x for name, x in graph.constants.items() if name.startswith(("linear", "gru"))}
    np.savez(folder / DECODER_FILE, **decoder)
    fold_into_convolutions(graph)
    take_rgb_pixels(graph)
    flat = graph.add("Reshape", _FEATURES, graph.integers(1, _CHANNELS, _PLACES))
    graph.add("Transpose", flat, perm=[0, 2, 1], output="features")
    prepared = graph.build(
        [tensor("pixels", TensorProto.UINT8, GEAR)],
        [tensor("features", TensorProto.FLOAT, [1, _PLACES, _CHANNELS])],
    )
    return save_graph(prepared, folder, Entry(file="slanet.onnx", gears=[GEAR]))
