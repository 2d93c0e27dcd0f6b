"""OpenVINO on the CPU, in float32 unless the setting `precision` asks for bf16 or auto."""

from __future__ import annotations

import hashlib
import io
import queue
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ocrtet.network import Placement, Shape
from ocrtet.runtimes.precision import cpu_flags, settle_precision
from ocrtet.system.files import write_atomically
from ocrtet.tensors import Array

# Importing OpenVINO imports its model converter, which sends telemetry as it loads. We need no
# converter, and OpenVINO carries on without it when that import fails.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino

_DIGEST_SIZE = hashlib.sha256().digest_size
_first_call, _has_run = threading.Lock(), threading.Event()


class OpenVinoNetwork:
    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self.gears = gears
        # int8 is a property of the graph, whose other layers then run in float32.
        precision = settle_precision(placement.settings.get("precision"), has_int8=False)
        config = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": placement.threads,
            "NUM_STREAMS": placement.streams,
            # Every step's process would pin its threads to the same first cores.
            "ENABLE_CPU_PINNING": False,
        }
        model = _compile(path.read_bytes(), config, placement.settings.get("compiled_dir"))
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(placement.streams):
            self._idle.put(model.create_infer_request())

    def run(self, *inputs: Array) -> list[Array]:
        # OpenVINO's bindings can deadlock if two threads make a process's first call at once.
        if not _has_run.is_set():
            with _first_call:
                outputs = self._infer(inputs)
                _has_run.set()
            return outputs
        return self._infer(inputs)

    def _infer(self, inputs: Sequence[Array]) -> list[Array]:
        request = self._idle.get()
        try:
            return list(request.infer(list(inputs)).to_tuple())
        finally:
            self._idle.put(request)

    def close(self) -> None:
        del self._idle


def _compile(graph: bytes, config: dict[str, Any], folder: str | None) -> Any:
    """Compile the graph, and cache the result in `folder` for the next start.

    OpenVINO's own cache has no checksum, and damaged weights would silently give wrong answers.
    """
    core = openvino.Core()
    if not folder:
        return core.compile_model(core.read_model(graph), "CPU", config)
    facts = repr([openvino.get_version(), sorted(cpu_flags()), config]).encode()
    path = Path(folder, hashlib.sha256(graph + facts).hexdigest())
    with suppress(OSError, RuntimeError):
        stored = path.read_bytes()
        digest, blob = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        if hashlib.sha256(blob).digest() == digest:
            return core.import_model(io.BytesIO(blob), "CPU", config)
    model = core.compile_model(core.read_model(graph), "CPU", config)
    with suppress(OSError):  # a read-only or full disk only makes the next start slower
        blob = model.export_model().getvalue()
        write_atomically(path, hashlib.sha256(blob).digest() + blob)
    return model


load = OpenVinoNetwork
