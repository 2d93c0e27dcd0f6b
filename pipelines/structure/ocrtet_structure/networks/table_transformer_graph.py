"""Build Microsoft's Table Transformer, a DETR, as an ONNX graph from its safetensors file.

The hub has no ONNX export, and a plain install has no torch to make one. This runs in a process of
its own, and never in a step.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_tensor_value_info as tensor
from safetensors.numpy import load

from ocrtet import Array
from ocrtet.graphs.building import save_graph
from ocrtet.graphs.editor import Editor
from ocrtet.graphs.resnet import add_backbone, read_backbone
from ocrtet.weights.manifest import Entry
from ocrtet.weights.registry import Source
from ocrtet_structure.networks.pixels_graph import normalized_pixels
from ocrtet_structure.networks.table_transformer import (
    DETECTOR_GEARS,
    DETECTOR_LABELS,
    STRUCTURE_GEARS,
    STRUCTURE_LABELS,
)

_WIDTH, _HEADS, _LAYERS = 256, 8, 6
_BACKBONE = "model.backbone.conv_encoder.model."
_TORCHVISION_NAMES = {
    r"embedder\.embedder\.convolution": lambda _: "conv1",
    r"embedder\.embedder\.normalization": lambda _: "bn1",
    r"encoder\.stages\.(\d)\.layers": lambda found: f"layer{int(found[1]) + 1}",
    r"layer\.(\d)\.convolution": lambda found: f"conv{int(found[1]) + 1}",
    r"layer\.(\d)\.normalization": lambda found: f"bn{int(found[1]) + 1}",
    r"shortcut\.convolution": lambda _: "downsample.0",
    r"shortcut\.normalization": lambda _: "downsample.1",
}


def build_detector(source: Source, folder: Path) -> Entry:
    entry = Entry(file="table_detector.onnx", gears=DETECTOR_GEARS, labels=DETECTOR_LABELS)
    return save_graph(table_transformer_graph(source.path), folder, entry)


def build_structure(source: Source, folder: Path) -> Entry:
    entry = Entry(file="table_structure.onnx", gears=STRUCTURE_GEARS, labels=STRUCTURE_LABELS)
    return save_graph(table_transformer_graph(source.path), folder, entry)


def table_transformer_graph(path: Path) -> onnx.ModelProto:
    """RGB `pixels` [1, height, width, 3] to `scores` [1, objects, labels] and their `boxes`.

    A box is its centre, width and height, in fractions of the image.
    """
    tensors = load(path.read_bytes())
    graph = Editor()
    layers = _Layers(graph, tensors)
    backbone = read_backbone(_backbone_tensors(tensors))
    features = add_backbone(graph, normalized_pixels(graph), backbone)
    projection = (layers.constant(f"model.input_projection.{x}") for x in ("weight", "bias"))
    features = graph.add("Conv", features, *projection)
    positions = _as_sequence(graph, _position_encoding(graph, features))
    objects = layers.decoder(layers.encoder(_as_sequence(graph, features), positions), positions)

    count = len(tensors["model.query_position_embeddings.weight"])
    labels = len(tensors["class_labels_classifier.bias"]) - 1  # the last class is "no object"
    scores = graph.add("Softmax", layers.linear(objects, "class_labels_classifier"), axis=2)
    graph.add("Slice", scores, *map(graph.integers, (0, labels, 2)), output="scores")
    for number in range(2):
        objects = graph.add("Relu", layers.linear(objects, f"bbox_predictor.layers.{number}"))
    graph.add("Sigmoid", layers.linear(objects, "bbox_predictor.layers.2"), output="boxes")
    return graph.build(
        [tensor("pixels", TensorProto.UINT8, [1, "height", "width", 3])],
        [
            tensor("scores", TensorProto.FLOAT, [1, count, labels]),
            tensor("boxes", TensorProto.FLOAT, [1, count, 4]),
        ],
    )


def _backbone_tensors(tensors: Mapping[str, Array]) -> dict[str, Array]:
    """Under torchvision's names. One of the two published models has those of `transformers`."""
    renamed = {}
    for name in (name for name in tensors if name.startswith(_BACKBONE)):
        short = name.removeprefix(_BACKBONE)
        for pattern, replacement in _TORCHVISION_NAMES.items():
            short = re.sub(pattern, replacement, short)
        renamed[short] = tensors[name]
    return renamed


def _position_encoding(graph: Editor, features: str) -> str:
    """Sines and cosines of each place's height, and then of its distance from the left."""
    zeros = graph.add("Mul", graph.along("ReduceMax", features, 1), graph.constant(0))
    ones = graph.add("Add", zeros, graph.constant(1))
    channels = np.arange(_WIDTH // 2).reshape(1, -1, 1, 1)
    frequencies = graph.constant(2 * np.pi / 10_000 ** (4 * (channels // 2) / _WIDTH))
    phases = graph.constant(channels % 2 * np.pi / 2)
    halves = []
    for axis in (2, 3):
        steps = graph.add("CumSum", ones, graph.constant(axis, np.int32))
        fractions = graph.add("Div", steps, graph.along("ReduceMax", steps, axis))
        angles = graph.add("Add", graph.add("Mul", fractions, frequencies), phases)
        halves.append(graph.add("Sin", angles))
    return graph.add("Concat", *halves, axis=1)


def _as_sequence(graph: Editor, planes: str) -> str:
    flat = graph.add("Reshape", planes, graph.integers(1, _WIDTH, -1))
    return graph.add("Transpose", flat, perm=[0, 2, 1])


class _Layers:
    """Adds the transformer's layers to a graph. Sequences are [1, length, 256]."""

    def __init__(self, graph: Editor, tensors: Mapping[str, Array]) -> None:
        self._graph, self._tensors = graph, tensors

    def encoder(self, x: str, positions: str) -> str:
        for layer in (f"model.encoder.layers.{number}" for number in range(_LAYERS)):
            x = self._feed_forward(self._self_attention(x, positions, layer), layer)
        return self._norm(x, "model.encoder.layernorm")

    def decoder(self, memory: str, positions: str) -> str:
        add = self._graph.add
        embeddings = self._tensors["model.query_position_embeddings.weight"][None]
        queries, x = self._graph.constant(embeddings), self._graph.constant(0 * embeddings)
        keys = add("Add", memory, positions)
        for layer in (f"model.decoder.layers.{number}" for number in range(_LAYERS)):
            x = self._self_attention(x, queries, layer)
            asking = add("Add", self._norm(x, f"{layer}.encoder_attn_layer_norm"), queries)
            x = add("Add", x, self._attention(asking, keys, memory, f"{layer}.encoder_attn"))
            x = self._feed_forward(x, layer)
        return self._norm(x, "model.decoder.layernorm")

    def constant(self, name: str) -> str:
        return self._graph.constant(self._tensors[name])

    def linear(self, x: str, name: str, scale: float = 1) -> str:
        weight, bias = (scale * self._tensors[f"{name}.{part}"] for part in ("weight", "bias"))
        product = self._graph.add("MatMul", x, self._graph.constant(weight.T))
        return self._graph.add("Add", product, self._graph.constant(bias))

    def _self_attention(self, x: str, positions: str, layer: str) -> str:
        values = self._norm(x, f"{layer}.self_attn_layer_norm")
        keys = self._graph.add("Add", values, positions)
        return self._graph.add("Add", x, self._attention(keys, keys, values, f"{layer}.self_attn"))

    def _attention(self, queries: str, keys: str, values: str, name: str) -> str:
        graph = self._graph

        def heads(x: str, *order: int) -> str:
            split = graph.add("Reshape", x, graph.integers(1, -1, _HEADS, _WIDTH // _HEADS))
            return graph.add("Transpose", split, perm=order)

        queries = self.linear(queries, f"{name}.q_proj", (_WIDTH // _HEADS) ** -0.5)
        keys, values = self.linear(keys, f"{name}.k_proj"), self.linear(values, f"{name}.v_proj")
        products = graph.add("MatMul", heads(queries, 0, 2, 1, 3), heads(keys, 0, 2, 3, 1))
        weights = graph.add("Softmax", products, axis=3)
        mixed = graph.add("MatMul", weights, heads(values, 0, 2, 1, 3))
        mixed = graph.add("Transpose", mixed, perm=[0, 2, 1, 3])
        joined = graph.add("Reshape", mixed, graph.integers(1, -1, _WIDTH))
        return self.linear(joined, f"{name}.out_proj")

    def _feed_forward(self, x: str, layer: str) -> str:
        hidden = self.linear(self._norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")
        change = self.linear(self._graph.add("Relu", hidden), f"{layer}.fc2")
        return self._graph.add("Add", x, change)

    def _norm(self, x: str, name: str) -> str:
        """LayerNormalization, spelt out because ATC takes older opsets than have it.

        Its input is scaled down, which changes nothing but keeps the squares within fp16. Only the
        decoder starts from values so small that they would vanish.
        """
        graph = self._graph
        scale = 1 if name.startswith("model.decoder.layers.0.") else 1 / 32
        x = graph.add("Mul", x, graph.constant(scale))
        centred = graph.add("Sub", x, graph.along("ReduceMean", x, 2))
        variance = graph.along("ReduceMean", graph.add("Pow", centred, graph.constant(2)), 2)
        deviation = graph.add("Sqrt", graph.add("Add", variance, graph.constant(1e-5 * scale**2)))
        scaled = graph.add(
            "Mul", graph.add("Div", centred, deviation), self.constant(f"{name}.weight")
        )
        return graph.add("Add", scaled, self.constant(f"{name}.bias"))
