"""ResNet from weights with torchvision's and timm's names, as a list of plain layers.

The ONNX graph and the torch module are both built from this list, so that serving it on the CPU
or as OM needs no torch.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from safetensors.numpy import load

from ocrtet import Array, Shape

GEARS: list[Shape] = [(batch, 3, 224, 224) for batch in (1, 2, 4, 8)]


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
class ResNet:
    stem: Convolution
    blocks: list[Block]
    weights: Array
    bias: Array


def read_resnet(path: Path) -> ResNet:
    tensors = load(path.read_bytes())
    blocks = [
        _block(tensors, f"layer{stage}.{index}", stride=2 if stage > 1 and index == 0 else 1)
        for stage in range(1, 5)
        for index in range(_count(tensors, f"layer{stage}.{{}}.conv1.weight", 0))
    ]
    stem = _folded(tensors, "conv1", "bn1", stride=2)
    return ResNet(stem, blocks, tensors["fc.weight"], tensors["fc.bias"])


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
