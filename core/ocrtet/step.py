"""One step of an ensemble: a class that maps arrays to arrays, and runs without a server too."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ocrtet.network import Placement
from ocrtet.system.cores import usable_cores
from ocrtet.tensors import Tensors


@dataclass(frozen=True, slots=True)
class StepContext:
    """Where and how one instance of a step runs."""

    parameters: Mapping[str, str] = field(default_factory=dict)
    """The `parameters` of the model's config.pbtxt."""
    folder: Path = Path()
    """The model's version folder, where its own files lie."""
    instance: int = 0
    """This instance's number among the model's instances, from 0."""

    @property
    def placement(self) -> Placement:
        """Where this instance's networks run, from the parameters `runtime`, `threads` and
        `devices`. The instances are spread over the devices round-robin."""
        devices = [int(d) for d in self.parameters.get("devices", "").split(",") if d.strip()]
        return Placement(
            runtime=self.parameters.get("runtime", "auto"),
            threads=int(self.parameters.get("threads", 0)) or usable_cores(),
            device=devices[self.instance % len(devices)] if devices else None,
            settings=self.parameters,
        )


class Step:
    """Override `run`, or `run_batch` where requests gain from being handled together.

    Raise `BadInput` for a request that is the caller's fault. Any other exception also fails only
    its own request; the traceback goes to the server's log and not to the caller.
    """

    takes_turns: ClassVar[bool] = False
    """Set it so that a long request does not keep later ones waiting.

    Requests then run in threads, and may be paused for one another at `report_progress` and at
    every call of `run_in_gears`. So `run` must be thread-safe, and must not keep a request's state
    in `self`. The setting is not inherited: a subclass that is thread-safe too must set it again.
    """
    requests_at_once: int = 1
    """With `takes_turns`: how many run side by side. `load` may set it.

    Two keep several cores busy, if most of a request's time is spent in networks.
    """

    def __init__(self, context: StepContext | None = None) -> None:
        self.context = context or StepContext()
        self.load()

    def load(self) -> None:
        """Open the weights, and anything else that the step keeps between requests."""

    def warm_up(self) -> None:
        """Do the slow first run. Triton reports the step ready only after this."""

    def run(self, inputs: Tensors) -> Tensors:
        """Answer one request. The input arrays are only valid during the call."""
        raise NotImplementedError(f"{type(self).__name__} must define run or run_batch.")

    def run_batch(self, batch: Sequence[Tensors]) -> Sequence[Tensors | Exception]:
        """Answer each request with its outputs or its error, in order.

        If this raises, the requests are run again one at a time, so that only the faulty one fails.
        """
        answers: list[Tensors | Exception] = []
        for inputs in batch:
            try:
                answers.append(self.run(inputs))
            except Exception as error:
                answers.append(error)
        return answers

    def batch_key(self, inputs: Tensors) -> Hashable | None:
        """With `takes_turns`: requests with equal keys may share a call of `run_batch`.

        They are answered together, so they should be of similar size. With `None` it runs alone.
        """
        return None

    def close(self) -> None:
        """Release what `load` opened."""
