"""A neural network as arrays in and arrays out, whatever runs it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ocrtet.system.metering import metered
from ocrtet.system.watchdog import report_progress
from ocrtet.tensors import Array

Shape = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Placement:
    """The runtime, device and threads that a network is to run on."""

    runtime: str = "auto"
    threads: int = 1
    streams: int = 1
    """How many calls may run at once. They share the threads."""
    device: int | None = None
    """The NPU or GPU, counted as the driver shows them to this process."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """Settings for one particular runtime, such as `om_mode` or `torch_mode`."""


class Network(Protocol):
    @property
    def gears(self) -> Sequence[Shape]:
        """The static shapes that the first input may have, batch axis included. Empty means any.

        "Gear" is Ascend's word for one of the shapes that a model was compiled for.
        """

    def run(self, *inputs: Array) -> list[Array]:
        """Inputs and outputs are in the graph's order. This is thread-safe."""

    def close(self) -> None:
        """Free the weights and any device memory."""


def batch_gears(network: Network, row_shape: Shape) -> list[int]:
    """The batch sizes, ascending, at which the network takes rows of this shape."""
    return sorted(gear[0] for gear in network.gears if gear[1:] == row_shape)


def run_in_gears(network: Network, *inputs: Array) -> list[Array]:
    """Run a batch of any size on a network that takes only certain batch sizes.

    It is split into chunks of the largest size, and the last chunk is padded with zeros to the
    smallest size that holds it.
    """
    if not network.gears:
        return _call(network, *inputs)
    sizes = batch_gears(network, inputs[0].shape[1:])
    if not sizes:
        raise ValueError(f"Shape {inputs[0].shape} fits none of the gears {network.gears}.")
    parts = []
    for start in range(0, len(inputs[0]), sizes[-1]):
        chunk = [array[start : start + sizes[-1]] for array in inputs]
        rows = len(chunk[0])
        size = next(size for size in sizes if size >= rows)
        outputs = _call(network, *(_padded(array, size) for array in chunk))
        parts.append([output[:rows] for output in outputs])
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]


def _call(network: Network, *inputs: Array) -> list[Array]:
    report_progress()
    with metered():
        return network.run(*inputs)


def _padded(array: Array, rows: int) -> Array:
    if len(array) == rows:
        return array
    return np.concatenate([array, np.zeros((rows - len(array), *array.shape[1:]), array.dtype)])
