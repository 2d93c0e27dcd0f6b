"""ResNet as a torch module, which is what torch_npu and TorchAir take."""

from __future__ import annotations

import torch
from torch import nn

from ocrtet import Array
from ocrtet.graphs.resnet import Block, Convolution
from ocrtet_classify.resnet import ResNet


def resnet_module(resnet: ResNet) -> nn.Module:
    head = nn.Linear(*resnet.weights.shape[::-1])
    return nn.Sequential(
        _convolution(resnet.backbone.stem),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
        *map(_Residual, resnet.backbone.blocks),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        _filled(head, resnet.weights, resnet.bias),
    )


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, block: Block) -> None:
        super().__init__()
        layers = [part for layer in block.path for part in (_convolution(layer), nn.ReLU())]
        self.path = nn.Sequential(*layers[:-1])
        self.shortcut = _convolution(block.shortcut) if block.shortcut else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.path(x) + self.shortcut(x))


def _convolution(layer: Convolution) -> nn.Module:
    outputs, inputs, size, _ = layer.kernel.shape
    module = nn.Conv2d(inputs, outputs, size, layer.stride, layer.padding)
    return _filled(module, layer.kernel, layer.bias)


def _filled(module: nn.Module, weight: Array, bias: Array) -> nn.Module:
    module.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return module
