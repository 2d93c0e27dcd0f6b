"""A ResNet classifier's weights, from which both the ONNX graph and the torch module are built."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load

from ocrtet import Array, Shape
from ocrtet.graphs.resnet import Backbone, read_backbone

GEARS: list[Shape] = [(batch, 3, 224, 224) for batch in (1, 2, 4, 8)]


@dataclass(frozen=True, slots=True)
class ResNet:
    backbone: Backbone
    weights: Array
    bias: Array


def read_resnet(path: Path) -> ResNet:
    tensors = load(path.read_bytes())
    return ResNet(read_backbone(tensors), tensors["fc.weight"], tensors["fc.bias"])
