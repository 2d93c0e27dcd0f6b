"""Check that an ensemble's tensors lead from its inputs, through its steps, to its outputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from tritonclient.grpc.model_config_pb2 import DataType

from ocrtet_server.repository.models import Model, suggestion


@dataclass(frozen=True, slots=True)
class _Declaration:
    """A tensor as one model declares it."""

    model: Model
    tensor: Any

    @property
    def shape(self) -> list[int]:
        return [-1] * bool(self.model.config.max_batch_size) + list(self.tensor.dims)

    def fits(self, other: _Declaration) -> bool:
        shapes = (self.shape, other.shape), (self.tensor.dims, other.tensor.dims)
        return self.tensor.data_type == other.tensor.data_type and any(
            len(ours) == len(theirs)
            and all(a == b or -1 in (a, b) for a, b in zip(ours, theirs, strict=True))
            for ours, theirs in shapes
        )

    def __str__(self) -> str:
        return f"{DataType.Name(self.tensor.data_type)} {list(self.tensor.dims)}"


def wiring_faults(ensemble: Model, models: Mapping[str, Model]) -> Iterator[str]:
    declarations = defaultdict(list)
    producers: dict[str, list[int]] = defaultdict(list)  # by step index; -1 is the request
    for tensor in ensemble.config.input:
        declarations[tensor.name].append(_Declaration(ensemble, tensor))
        producers[tensor.name].append(-1)
    for side in ("output", "input"):  # so that a tensor's first declaration is its producer's
        for index, step in enumerate(ensemble.steps):
            for own, shared in getattr(step, f"{side}_map").items():
                if side == "output":
                    producers[shared].append(index)
                model = models.get(step.model_name)
                declared = getattr(model.config, side) if model else []
                declarations[shared] += [
                    _Declaration(model, t) for t in declared if model and t.name == own
                ]
    for tensor in ensemble.config.output:
        declarations[tensor.name].append(_Declaration(ensemble, tensor))

    for step in ensemble.steps:
        yield from _step_faults(step, ensemble, models)
    used = {name for step in ensemble.steps for name in step.input_map.values()}
    for name in sorted((used | {t.name for t in ensemble.config.output}) - producers.keys()):
        yield f"no input or step makes the tensor {name}. {suggestion(name, producers)}"
    for name in sorted({t.name for t in ensemble.config.input} - used):
        yield f"no step uses the input {name}; map it or remove it."
    for name, indices in producers.items():
        if len(indices) > 1:
            yield f"the tensor {name} is made twice; give one of them another name in output_map."
    for name, found in declarations.items():
        for other in found[1:]:
            if not found[0].fits(other):
                yield (
                    f"the tensor {name} is {found[0]} in {found[0].model.name} but {other} in "
                    f"{other.model.name}; make {other.model.path} agree."
                )
    yield from _cycle(ensemble, producers)


def _step_faults(step: Any, ensemble: Model, models: Mapping[str, Model]) -> Iterator[str]:
    name, model = step.model_name, models.get(step.model_name)
    if model is None:
        yield f"there is no model {name!r}. {suggestion(name, models)}"
        return
    if step.model_version != -1 and str(step.model_version) not in [v.name for v in model.versions]:
        yield f"{name} has no version {step.model_version}; model_version: -1 takes the newest."
    if 0 < model.config.max_batch_size < ensemble.config.max_batch_size:
        yield f"max_batch_size is above {name}'s; set it to 1, and the steps will still batch."
    for side in ("input", "output"):
        declared = [tensor.name for tensor in getattr(model.config, side)]
        for own in getattr(step, f"{side}_map"):
            if declared and own not in declared:
                hint = suggestion(own, declared)
                yield f"{name} has no {side} {own}, which its {side}_map names. {hint}"
    for tensor in model.config.input:
        if not tensor.optional and tensor.name not in step.input_map:
            yield f"{name} needs the input {tensor.name}; add it to that step's input_map."


def _cycle(ensemble: Model, producers: Mapping[str, list[int]]) -> Iterator[str]:
    needs = {
        index: [
            producer for name in step.input_map.values() for producer in producers.get(name, [])
        ]
        for index, step in enumerate(ensemble.steps)
    }
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        names = " -> ".join(ensemble.steps[index].model_name for index in error.args[1])
        yield f"{names} is a cycle; a step that changes a tensor must give it a new name."
