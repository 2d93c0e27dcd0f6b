"""Runs a `Step` as a model of Triton's Python backend. No other module uses `pb_utils`."""

from __future__ import annotations

import contextlib
import io
import json
import locale
import math
import os
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ocrtet.step import Step, StepContext
from ocrtet.system.metering import network_cpu_seconds
from ocrtet.system.watchdog import watching
from ocrtet.tensors import Tensors
from ocrtet.turns import Turns
from ocrtet.unanswered import UnansweredRequests
from ocrtet_client.errors import BadInput, OcrError, SetupError, TimedOut, Unavailable

# A step that takes turns asks Triton for the next batch when it has room or after this long, even
# if the present one is unfinished, unless it would then hold over this many unanswered requests.
_BATCH_WAIT_SECONDS = 1.0
_MAX_UNANSWERED = 16
_CHECK_SECONDS = 0.05


def triton_model(step: type[Step]) -> type:
    """The class that a `model.py` must define: `TritonPythonModel = triton_model(MyStep)`."""
    adapter = _TurnTakingAdapter if vars(step).get("takes_turns") else _Adapter
    return type("TritonPythonModel", (adapter,), {"step_class": step})


def answer_each(step: Step, batch: Sequence[Tensors]) -> list[Tensors | Exception]:
    """Run a batch. If it raises, run each request alone, so that only the faulty one fails."""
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


@dataclass(eq=False, slots=True)
class _Call:
    """A Triton request, unpacked so that it can still be used after `execute` has returned."""

    id: str
    inputs: Tensors
    outputs: Sequence[str]
    deadline: float
    request: Any
    """Kept because it owns the shared memory that `inputs` point into."""

    @classmethod
    def of(cls, request: Any) -> _Call:
        inputs = {tensor.name(): tensor.as_numpy() for tensor in request.inputs()}
        outputs = request.requested_output_names()
        return cls(request.request_id(), inputs, outputs, _deadline_of(request), request)

    def copy_out_of_shared_memory(self) -> None:
        self.inputs = {name: array.copy() for name, array in self.inputs.items()}
        self.request = None


class _Adapter:
    step_class: ClassVar[type[Step]]

    def initialize(self, args: dict[str, str]) -> None:
        import triton_python_backend_utils

        self._triton = triton_python_backend_utils
        self._name = args["model_name"]
        _switch_to_utf8()
        try:
            if not np.__version__.startswith("1."):
                raise SetupError(f"Triton 2.51 cannot use NumPy {np.__version__}; install numpy<2.")
            context = _context(args)
            self._step_timeout = float(context.parameters.get("step_timeout", 0))
            self._open(context)
        except OcrError as error:
            raise self._triton.TritonModelException(error.tagged()) from None
        self._counted_seconds, self._cpu_counter = network_cpu_seconds(), None
        self._counter_lock = threading.Lock()
        with contextlib.suppress(self._triton.TritonModelException):  # if metrics are switched off
            self._family = self._triton.MetricFamily(
                name="ocrtet_network_cpu_seconds",
                description="CPU time spent inside the networks",
                kind=self._triton.MetricFamily.COUNTER,
            )
            self._cpu_counter = self._family.Metric(labels={"model": self._name})

    def execute(self, requests: list[Any]) -> list[Any]:
        with watching(self._step_timeout):
            answers = self._answer(calls := list(map(_Call.of, requests)))
        return list(map(self._respond, calls, answers))

    def finalize(self) -> None:
        self._step.close()

    def _open(self, context: StepContext) -> None:
        self._step = self.step_class(context)
        # Triton lets a model call another only while it serves a request.
        if context.placement.runtime != "triton":
            self._step.warm_up()

    def _answer(self, calls: Sequence[_Call]) -> list[Tensors | Exception]:
        live = [call for call in calls if call.deadline > time.time()]
        answers = iter(answer_each(self._step, [call.inputs for call in live]) if live else [])
        with self._counter_lock:
            if self._cpu_counter and (spent := network_cpu_seconds()) > self._counted_seconds:
                self._cpu_counter.increment(spent - self._counted_seconds)
                self._counted_seconds = spent
        late = TimedOut(f"The request's deadline passed before {self._name} could start on it.")
        return [next(answers) if call in live else late for call in calls]

    def _respond(self, call: _Call, answer: Tensors | Exception) -> Any:
        if isinstance(answer, Exception):
            return self._fail(call, answer)
        try:
            if missing := set(call.outputs) - set(answer):
                raise ValueError(f"The step returned {sorted(answer)}, without {sorted(missing)}.")
            tensors = [
                self._triton.Tensor(name, np.ascontiguousarray(array))
                for name, array in answer.items()
            ]
            return self._triton.InferenceResponse(output_tensors=tensors)
        except Exception as error:
            return self._fail(call, error)

    def _fail(self, call: _Call, error: Exception) -> Any:
        if not isinstance(error, OcrError):
            trace = "".join(traceback.format_exception(error))
            self._triton.Logger.log_error(f"{self._name} failed on request {call.id!r}:\n{trace}")
            error = OcrError(f"Step {self._name} failed; the server's log has the cause.")
        codes = self._triton.TritonError
        if isinstance(error, BadInput):
            status = codes.INVALID_ARG
        else:
            status = codes.UNAVAILABLE if isinstance(error, Unavailable) else codes.INTERNAL
        return self._triton.InferenceResponse(error=codes(error.tagged(), status))


class _TurnTakingAdapter(_Adapter):
    """For a step that sets `takes_turns`, in which long requests must not block short ones.

    Triton sends no new batch until `execute` returns. So `execute` returns without the requests
    that take long, and each of those is answered later through its response sender. As long as a
    request gets exactly one response, the model need not be decoupled for that.
    """

    def execute(self, requests: list[Any]) -> list[Any]:
        calls = {_Call.of(request): request for request in requests}
        if self._unanswered.count:  # shared memory never shrinks, so keep a backlog out of it
            for call in calls:
                call.copy_out_of_shared_memory()
        work = {
            self._turns.start(partial(self._answer, group), max(x.deadline for x in group)): group
            for group in self._groups(calls)
        }
        latest = time.monotonic() + _BATCH_WAIT_SECONDS
        while True:
            done, unfinished = wait(work, _CHECK_SECONDS)
            backlog = self._unanswered.count + sum(len(work[future]) for future in unfinished)
            wants_more = self._turns.has_room or time.monotonic() > latest
            if not unfinished or (wants_more and backlog <= _MAX_UNANSWERED):
                break
        responses = {
            call: self._respond(call, answer)
            for future in done
            for call, answer in zip(work[future], future.result(), strict=True)
        }
        for future in unfinished:
            senders = {call: calls[call].get_response_sender() for call in work[future]}
            self._unanswered.add(len(senders))
            future.add_done_callback(partial(self._send, senders))
        return [responses.get(call) for call in calls]

    def finalize(self) -> None:
        self._turns.close()
        self._unanswered.close()
        super().finalize()

    def _open(self, context: StepContext) -> None:
        self._unanswered = UnansweredRequests(context.parameters.get("run_folder"), self._name)
        super()._open(context)
        self._turns = Turns(self._step_timeout, at_once=self._step.requests_at_once)

    def _groups(self, calls: Iterable[_Call]) -> list[list[_Call]]:
        groups: dict[Hashable, list[_Call]] = defaultdict(list)
        for call in calls:
            key = None
            with contextlib.suppress(Exception):  # a faulty request is run alone, and fails there
                key = self._step.batch_key(call.inputs)
            groups[call if key is None else key].append(call)
        return list(groups.values())

    def _send(self, senders: dict[_Call, Any], work: Future[list[Tensors | Exception]]) -> None:
        final = self._triton.TRITONSERVER_RESPONSE_COMPLETE_FINAL
        try:
            for (call, sender), answer in zip(senders.items(), work.result(), strict=True):
                sender.send(self._respond(call, answer), final)
        except BaseException:
            # The callers would wait for ever. If the step exits, the launcher restarts Triton.
            traceback.print_exc()
            os._exit(1)
        self._unanswered.add(-len(senders))
        senders.clear()  # a traceback may still refer to them, and they keep the model loaded


def _deadline_of(request: Any) -> float:
    """Triton does not cancel the steps of an ensemble, so callers send a deadline parameter."""
    try:
        deadline = json.loads(request.parameters())["deadline_ms"]
    except (ValueError, KeyError):  # a caller's odd parameters must not fail the whole batch
        return math.inf
    return deadline / 1000 if isinstance(deadline, int) else math.inf


def instance_number(name: str, groups: Sequence[Mapping[str, Any]]) -> int:
    """The instance's position, from 0, among the instances of all the model's groups.

    Triton names an instance after its group, and adds `_N` if the group has several.
    """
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


def _switch_to_utf8() -> None:
    """Triton starts Python with an ASCII locale, whatever the environment says."""
    with contextlib.suppress(locale.Error):
        locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
