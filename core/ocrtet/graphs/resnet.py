"""A ResNet's convolutions as a list of plain layers, from weights with torchvision's names.

ONNX graphs and torch modules are both built from this list, so that serving a ResNet on the CPU
or as OM needs no torch.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import TYPE_CHECKING

import numpy as np

from ocrtet.tensors import Array

if TYPE_CHECKING:  # it imports onnx, which steps must not
    from ocrtet.graphs.editor import Editor


@dataclass(frozen=True, slots=True)
class Convolution:
    """A convolution with its BatchNorm folded in."""

    kernel: Array
    bias: Array
    stride: int

    @property
    def padding(self) -> int:
        return int(self.kernel.shape[-1] // 2)


@dataclass(frozen=True, slots=True)
class Block:
    path: list[Convolution]
    shortcut: Convolution | None


@dataclass(frozen=True, slots=True)
class Backbone:
    stem: Convolution
    blocks: list[Block]


def read_backbone(tensors: Mapping[str, Array]) -> Backbone:
    blocks = [
        _block(tensors, f"layer{stage}.{index}", stride=2 if stage > 1 and index == 0 else 1)
        for stage in range(1, 5)
        for index in range(_count(tensors, f"layer{stage}.{{}}.conv1.weight", 0))
    ]
    return Backbone(_folded(tensors, "conv1", "bn1", stride=2), blocks)


def add_backbone(graph: Editor, images: str, backbone: Backbone) -> str:
    """Normalised images [n, 3, height, width] to features that are 32 times smaller each way."""

    def convolve(x: str, layer: Convolution) -> str:
        kernel, bias = graph.constant(layer.kernel), graph.constant(layer.bias)
        return graph.add(
            "Conv", x, kernel, bias, strides=[layer.stride] * 2, pads=[layer.padding] * 4
        )

    x = graph.add("Relu", convolve(images, backbone.stem))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in backbone.blocks:
        shortcut = convolve(x, block.shortcut) if block.shortcut else x
        for layer in block.path[:-1]:
            x = graph.add("Relu", convolve(x, layer))
        x = graph.add("Relu", graph.add("Add", convolve(x, block.path[-1]), shortcut))
    return x


def _count(tensors: Mapping[str, Array], pattern: str, first: int) -> int:
    return len(list(takewhile(lambda n: pattern.format(n) in tensors, count(first))))


def _block(tensors: Mapping[str, Array], name: str, stride: int) -> Block:
    depth = _count(tensors, f"{name}.conv{{}}.weight", 1)
    # The stride belongs to the first 3x3 convolution, which in any block is the last but one.
    path = [
        _folded(tensors, f"{name}.conv{n}", f"{name}.bn{n}", stride if n == depth - 1 else 1)
        for n in range(1, depth + 1)
    ]
    if f"{name}.downsample.0.weight" not in tensors:
        return Block(path, None)
    return Block(path, _folded(tensors, f"{name}.downsample.0", f"{name}.downsample.1", stride))


def _folded(tensors: Mapping[str, Array], name: str, norm: str, stride: int) -> Convolution:
    scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
    kernel = tensors[f"{name}.weight"] * scale[:, None, None, None]
    return Convolution(
        kernel, tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale, stride
    )
