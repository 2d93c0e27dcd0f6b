"""What the functions that prepare networks share. Steps never import this."""

from __future__ import annotations

from pathlib import Path

import onnx

from ocrtet.weights.manifest import Entry
from ocrtet.weights.registry import Source


def as_published(source: Source, folder: Path) -> Entry:
    entry = Entry(file=f"{folder.name}.onnx", gears=[])
    return save_graph(load_graph(source.path), folder, entry)


def load_graph(path: Path) -> onnx.ModelProto:
    model = onnx.load_from_string(path.read_bytes())
    if not model.graph.node:
        raise ValueError("it holds no graph")
    return model


def save_graph(model: onnx.ModelProto, folder: Path, entry: Entry) -> Entry:
    """Write it as `entry.file`, and return the entry with the names of its tensors."""
    (folder / entry.file).write_bytes(model.SerializeToString())
    constants = {tensor.name for tensor in model.graph.initializer}
    entry.inputs = [tensor.name for tensor in model.graph.input if tensor.name not in constants]
    entry.outputs = [tensor.name for tensor in model.graph.output]
    return entry
