"""Load and save graphs, for the functions that `NetworkSpec.build` names."""

from __future__ import annotations

from pathlib import Path

import onnx

from ocrtet.weights.manifest import Entry
from ocrtet.weights.registry import Source


def as_published(source: Source, folder: Path) -> Entry:
    """The default builder, which leaves the graph unchanged."""
    entry = Entry(file=f"{folder.name}.onnx", gears=[])
    return save_graph(load_graph(source.path), folder, entry)


def load_graph(path: Path) -> onnx.ModelProto:
    model = onnx.load_from_string(path.read_bytes())
    if not model.graph.node:
        raise ValueError("it holds no graph")
    return model


def graph_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """The inputs that a caller must give. Older exporters list the weights as inputs too."""
    constants = {tensor.name for tensor in model.graph.initializer}
    return [tensor for tensor in model.graph.input if tensor.name not in constants]


def save_graph(model: onnx.ModelProto, folder: Path, entry: Entry) -> Entry:
    """Write it as `entry.file`, and return the entry with the names of its tensors."""
    (folder / entry.file).write_bytes(model.SerializeToString())
    entry.inputs = [tensor.name for tensor in graph_inputs(model)]
    entry.outputs = [tensor.name for tensor in model.graph.output]
    return entry
