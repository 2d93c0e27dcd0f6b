"""A network that is another model of the same Triton, such as one on Ascend's npu_ge backend."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path

from ocrtet.adapter import call_model
from ocrtet.network import Placement, Shape
from ocrtet.tensors import Array
from ocrtet_client.errors import SetupError


class TritonNetwork:
    """The settings `triton_model`, `triton_inputs` and `triton_outputs` say what to call."""

    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self.gears = gears
        try:
            self._model = placement.settings["triton_model"]
            self._inputs = placement.settings["triton_inputs"].split(",")
            self._outputs = placement.settings["triton_outputs"].split(",")
        except KeyError as name:
            raise SetupError(f"The triton runtime needs the parameter {name}.") from None
        self._lock = threading.Lock()

    def run(self, *inputs: Array) -> list[Array]:
        named = dict(zip(self._inputs, inputs, strict=True))
        with self._lock:
            outputs = call_model(self._model, named, self._outputs)
        return [outputs[name] for name in self._outputs]

    def close(self) -> None:
        """There is nothing to free, since Triton owns the model."""


load = TritonNetwork
