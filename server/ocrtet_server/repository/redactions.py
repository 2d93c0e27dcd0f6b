"""Wire `ocr_redactions` into each ensemble in which users' steps change the page or its text.

That step compares a tensor before and after the users' steps, and adds the boxes of whatever they
masked to the result. It is added once for each tensor that they change.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from ocrtet_client.formats import REDACTIONS
from ocrtet_server.repository.models import EXTRA, Model, read_model
from ocrtet_server.repository.writing import rename_tensor

# The tensors through which the page and its text reach each of our steps.
_CONTENT_INPUTS = {
    "ocr_preprocess": ("IMAGE",),
    "ocr_detect": ("PAGE",),
    "ocr_recognize": ("PAGE", "QUADS"),
    "ocr_postprocess": ("LINES",),
}


class _Change(NamedTuple):
    """The input and the output of one or more users' steps in a row, by the ensemble's names."""

    before: str
    after: str
    may_redact: bool


def add_redaction_steps(models: dict[str, Model]) -> None:
    ensembles = [
        _Ensemble(x, models) for x in models.values() if _reads_pages(x) and not x.built_in
    ]
    if any(ensemble.may_redact for ensemble in ensembles):
        models.setdefault(REDACTIONS, read_model(EXTRA / REDACTIONS))
        for ensemble in ensembles:
            ensemble.add_comparisons()


def _reads_pages(model: Model) -> bool:
    inputs, outputs = ([x.name for x in side] for side in (model.config.input, model.config.output))
    return bool(model.steps) and "IMAGE" in inputs and "RESULT" in outputs


class _Ensemble:
    def __init__(self, model: Model, models: Mapping[str, Model]) -> None:
        self._steps, self._models = model.config.ensemble_scheduling.step, models
        self._to_result = self._changes("RESULT", "RESULT")
        self._before_result = {
            (kind, change): None
            for step in self._steps
            for kind in self._kinds_read_by(step)
            if kind in step.input_map
            for change in self._changes(step.input_map[kind], kind)
            if change.may_redact
        }
        self.may_redact = bool(self._before_result) or any(x.may_redact for x in self._to_result)

    def add_comparisons(self) -> None:
        first = self._to_result[0].before if self._to_result else "RESULT"
        for kind, (before, after, _) in self._before_result:
            self._compare(first, {f"{kind}_BEFORE": before, f"{kind}_AFTER": after})
        for before, after, may_redact in self._to_result:
            self._compare(after, {"RESULT_BEFORE" if may_redact else "EARLIER_RESULT": before})

    def _compare(self, result: str, inputs: Mapping[str, str]) -> None:
        """Insert a comparison between the producer of the tensor `result` and its consumers."""
        unchecked = f"{result}_UNCHECKED_{len(self._steps)}"
        rename_tensor(self._producer(result).output_map, result, unchecked)
        self._steps.add(
            model_name=REDACTIONS,
            model_version=-1,
            input_map={"RESULT": unchecked, **inputs},
            output_map={"NEW_RESULT": result},
        )

    def _kinds_read_by(self, step: Any) -> tuple[str, ...]:
        """The inputs through which one of our steps, or a nested ensemble, gets the content."""
        is_nested = _reads_pages(self._models[step.model_name])
        return ("IMAGE",) if is_nested else _CONTENT_INPUTS.get(step.model_name, ())

    def _producer(self, tensor: str) -> Any:
        return next((step for step in self._steps if tensor in step.output_map.values()), None)

    def _changes(self, tensor: str, kind: str) -> list[_Change]:
        """The users' changes that lead to `tensor`, in order. `kind` is PAGE, LINES or the like.

        Consecutive steps count as one change, since what passes between them may have any form.
        """
        each = list(self._changes_backwards(tensor, kind))[::-1]
        runs = [list(run) for _, run in groupby(each, lambda change: change.may_redact)]
        return [run[0]._replace(after=run[-1].after) for run in runs]

    def _changes_backwards(self, tensor: str, kind: str) -> Iterator[_Change]:
        while before := self._earlier_form(tensor, kind):
            model = self._models[self._producer(tensor).model_name]
            yield _Change(before, tensor, model.may_redact)
            tensor = before

    def _earlier_form(self, tensor: str, kind: str) -> str | None:
        """If a user's step made this tensor from an input of the same kind, that input."""
        if not (step := self._producer(tensor)) or self._kinds_read_by(step):
            return None
        if kind in step.input_map:
            return str(step.input_map[kind])
        inputs = sorted(step.input_map.values())
        return next((x for x in inputs if self._descends_from_ours(x, kind)), None)

    def _descends_from_ours(self, tensor: str, kind: str) -> bool:
        """Whether it is our own tensor of that kind, or users' steps made it from that."""
        if not (step := self._producer(tensor)):
            return tensor == kind
        if not self._kinds_read_by(step):
            return self._earlier_form(tensor, kind) is not None
        return bool(step.output_map.get(kind) == tensor)
