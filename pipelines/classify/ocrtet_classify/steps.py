"""Classifiers as Triton models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import Network, Step, StepContext, Tensors, json_tensor, open_network, run_in_gears
from ocrtet.model_step import ModelStep, parse_gears
from ocrtet.weights.opening import find_entry, open_named_network
from ocrtet_classify.classify import Recipe, network_input, read_labels, top_classes
from ocrtet_classify.resnet import read_resnet


def _open_classifier(context: StepContext) -> tuple[Network, list[str]]:
    """Open the catalogue's `network`, or the user's `file` and `labels` in the version folder."""
    parameters = context.parameters
    if "network" not in parameters:
        labels = read_labels(context.folder / parameters.get("labels", "labels.txt"))
        path = context.folder / parameters.get("file", "model.onnx")
        gears = parse_gears(parameters.get("gears", ""))
        return open_network(path, context.placement, gears), labels
    if context.placement.runtime != "torch":
        network, entry = open_named_network(context)
        return network, entry.labels
    from ocrtet.runtimes.torch import TorchNetwork
    from ocrtet_classify.torch_module import resnet_module

    path, entry = find_entry(context)
    module = resnet_module(read_resnet(path.with_suffix(".safetensors")))
    return TorchNetwork(module, context.placement, entry.gears), entry.labels


class Classify(Step):
    """Takes PAGE, and gives CLASSES and their numbers in CLASS_IDS. `Recipe` has the parameters."""

    def load(self) -> None:
        self._recipe = Recipe.of(self.context.parameters)
        self._network, self._labels = _open_classifier(self.context)

    def warm_up(self) -> None:
        self.run({"PAGE": np.zeros((1, 8, 8, 3), np.uint8)})

    def run(self, inputs: Tensors) -> Tensors:
        return self.run_batch([inputs])[0]

    def run_batch(self, batch: Sequence[Tensors]) -> Sequence[Tensors]:
        rows = np.stack([network_input(inputs["PAGE"][0], self._recipe) for inputs in batch])
        scores = run_in_gears(self._network, rows)[0]
        return [
            {
                "CLASSES": json_tensor([label.model_dump() for label in top.values()]),
                "CLASS_IDS": np.array([list(top)], np.int32),
            }
            for top in (top_classes(row, self._labels, self._recipe) for row in scores)
        ]

    def close(self) -> None:
        self._network.close()


class ResNet50(ModelStep):
    """The bare network, from normalised pixels to logits, on the runtime that its config names."""

    def open(self) -> Network:
        return _open_classifier(self.context)[0]

    def warm_up(self) -> None:
        self.network.run(np.zeros(self.network.gears[0], np.float32))
