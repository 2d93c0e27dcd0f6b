"""The only module that knows Triton's `pb_utils`."""

from __future__ import annotations

import contextlib
import io
import json
import locale
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ocrtet.metering import network_cpu_seconds
from ocrtet.step import Step, StepContext
from ocrtet.tensors import Tensors
from ocrtet.watchdog import watching
from ocrtet_client.errors import BadInput, OcrError, SetupError, TimedOut, Unavailable


def triton_model(step: type[Step]) -> type:
    """The class that a `model.py` must define: `TritonPythonModel = triton_model(MyStep)`."""
    return type("TritonPythonModel", (_Adapter,), {"step_class": step})


def answer_each(step: Step, batch: Sequence[Tensors]) -> list[Tensors | Exception]:
    """Run a batch so that no request fails for another's fault."""
    try:
        answers = list(step.run_batch(batch))
        if len(answers) != len(batch):
            raise ValueError(f"run_batch gave {len(answers)} answers to {len(batch)} requests.")
        return answers
    except Exception as error:
        if len(batch) == 1:
            return [error]
    return [answer_each(step, [inputs])[0] for inputs in batch]


def call_model(name: str, inputs: Tensors, outputs: Sequence[str]) -> Tensors:
    """From inside a step, run another model of the same Triton."""
    import triton_python_backend_utils as triton

    response = triton.InferenceRequest(
        model_name=name,
        inputs=[triton.Tensor(key, np.ascontiguousarray(array)) for key, array in inputs.items()],
        requested_output_names=list(outputs),
    ).exec()
    if response.has_error():
        raise RuntimeError(f"Model {name} failed: {response.error().message()}")
    return {tensor.name(): tensor.as_numpy().copy() for tensor in response.output_tensors()}


class _Adapter:
    step_class: ClassVar[type[Step]]

    def initialize(self, args: dict[str, str]) -> None:
        import triton_python_backend_utils

        self._triton = triton_python_backend_utils
        self._name = args["model_name"]
        _speak_utf8()
        try:
            if not np.__version__.startswith("1."):
                raise SetupError(f"Triton 2.51 cannot use NumPy {np.__version__}; install numpy<2.")
            self._step = self.step_class(_context(args))
            # Triton lets a model call another only while it serves a request.
            if self._step.context.placement.runtime != "triton":
                self._step.warm_up()
        except OcrError as error:
            raise self._triton.TritonModelException(error.tagged()) from None
        self._metered, self._meter = network_cpu_seconds(), None
        with contextlib.suppress(self._triton.TritonModelException):  # if metrics are switched off
            self._family = self._triton.MetricFamily(
                name="ocrtet_network_cpu_seconds",
                description="CPU time spent inside the networks",
                kind=self._triton.MetricFamily.COUNTER,
            )
            self._meter = self._family.Metric(labels={"model": self._name})

    def execute(self, requests: list[Any]) -> list[Any]:
        live = [request for request in requests if not _has_expired(request)]
        batch = [{t.name(): t.as_numpy() for t in request.inputs()} for request in live]
        with watching(float(self._step.context.parameters.get("step_timeout", 0))):
            answers = iter(answer_each(self._step, batch) if batch else [])
        if self._meter and (spent := network_cpu_seconds()) > self._metered:
            self._meter.increment(spent - self._metered)
            self._metered = spent
        late = TimedOut(f"The request's deadline passed before {self._name} could start on it.")
        return [self._respond(r, next(answers) if r in live else late) for r in requests]

    def finalize(self) -> None:
        self._step.close()

    def _respond(self, request: Any, answer: Tensors | Exception) -> Any:
        if isinstance(answer, Exception):
            return self._fail(request, answer)
        try:
            if missing := set(request.requested_output_names()) - set(answer):
                raise ValueError(f"The step returned {sorted(answer)}, without {sorted(missing)}.")
            tensors = [
                self._triton.Tensor(name, np.ascontiguousarray(array))
                for name, array in answer.items()
            ]
            return self._triton.InferenceResponse(output_tensors=tensors)
        except Exception as error:
            return self._fail(request, error)

    def _fail(self, request: Any, error: Exception) -> Any:
        if not isinstance(error, OcrError):
            trace = "".join(traceback.format_exception(error))
            self._triton.Logger.log_error(
                f"{self._name} failed on request {request.request_id()!r}:\n{trace}"
            )
            error = OcrError(f"Step {self._name} failed; the server's log has the cause.")
        codes = self._triton.TritonError
        if isinstance(error, BadInput):
            status = codes.INVALID_ARG
        else:
            status = codes.UNAVAILABLE if isinstance(error, Unavailable) else codes.INTERNAL
        return self._triton.InferenceResponse(error=codes(error.tagged(), status))


def _has_expired(request: Any) -> bool:
    """Triton's cancellation stops at an ensemble's edge, so the deadline travels as a parameter."""
    try:
        deadline = json.loads(request.parameters())["deadline_ms"]
    except (ValueError, KeyError):  # a caller's odd parameters must not fail the whole batch
        return False
    return isinstance(deadline, int) and deadline < time.time() * 1000


def instance_number(name: str, groups: Sequence[Mapping[str, Any]]) -> int:
    """Triton names an instance after its group, with `_N` added where the group has several."""
    names = [
        f"{group['name']}_{index}" for group in groups for index in range(group.get("count", 1))
    ]
    return next((names.index(known) for known in (f"{name}_0", name) if known in names), 0)


def _context(args: dict[str, str]) -> StepContext:
    config = json.loads(args["model_config"])
    return StepContext(
        parameters={k: v["string_value"] for k, v in config.get("parameters", {}).items()},
        folder=Path(args["model_repository"], args["model_version"]),
        instance=instance_number(args["model_instance_name"], config.get("instance_group", [])),
    )


def _speak_utf8() -> None:
    """Triton starts Python isolated and in ASCII, whatever the environment says."""
    with contextlib.suppress(locale.Error):
        locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
