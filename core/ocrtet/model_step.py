"""The step that serves a user's model file as it is, for `ocrtet add-model`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet.network import Network, Shape, run_in_gears
from ocrtet.runtimes import open_network
from ocrtet.step import Step
from ocrtet.tensors import Tensors
from ocrtet_client.errors import SetupError


class ModelStep(Step):
    """Parameters: `file`; `inputs` and `outputs`, in the file's order; `gears` if it has any.

    With `batched` set to `true`, requests of the same shape run as one batch.
    """

    def load(self) -> None:
        parameters = self.context.parameters
        self._inputs = parameters["inputs"].split(",")
        self._outputs = parameters["outputs"].split(",")
        self._batched = parameters.get("batched") == "true"
        self.network = self.open()

    def open(self) -> Network:
        parameters = self.context.parameters
        gears = parse_gears(parameters.get("gears", ""))
        return open_network(self.context.folder / parameters["file"], self.context.placement, gears)

    def run(self, inputs: Tensors) -> Tensors:
        arrays = [inputs[name] for name in self._inputs]
        outputs = (
            run_in_gears(self.network, *arrays) if self._batched else self.network.run(*arrays)
        )
        return dict(zip(self._outputs, outputs, strict=True))

    def run_batch(self, batch: Sequence[Tensors]) -> Sequence[Tensors | Exception]:
        shapes = {tuple(inputs[name].shape[1:] for name in self._inputs) for inputs in batch}
        if not self._batched or len(batch) == 1 or len(shapes) > 1:
            return super().run_batch(batch)
        joined = self.run(
            {n: np.concatenate([inputs[n] for inputs in batch]) for n in self._inputs}
        )
        ends = np.cumsum([len(inputs[self._inputs[0]]) for inputs in batch])[:-1]
        parts = zip(*(np.split(array, ends) for array in joined.values()), strict=True)
        return [dict(zip(joined, arrays, strict=True)) for arrays in parts]

    def close(self) -> None:
        self.network.close()


def parse_gears(text: str) -> list[Shape]:
    """Parse shapes that are written as `1,3,224,224;4,3,224,224`."""
    try:
        gears = [tuple(map(int, gear.split(","))) for gear in text.split(";") if gear.strip()]
    except ValueError:
        gears = [()]
    if len(set(map(len, gears))) > 1 or any(min(gear, default=0) < 1 for gear in gears):
        raise SetupError(f"Gears are whole shapes, as in 1,3,224,224;4,3,224,224, not {text!r}.")
    return gears
