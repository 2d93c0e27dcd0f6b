"""OpenVINO on the CPU. With `precision` at `bf16` or `auto`, in bf16 if the CPU has it."""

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
from ocrtet.runtimes.precision import cpu_flags
from ocrtet.system.files import write_atomically
from ocrtet.tensors import Array

# Importing OpenVINO imports its model converter, which sends telemetry as it loads. We need no
# converter, and OpenVINO carries on without it when that import fails.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino

_DIGEST_SIZE = 32
_first_call, _has_run = threading.Lock(), threading.Event()


class OpenVinoNetwork:
    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self.gears = gears
        core = openvino.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        bf16 = has_bf16 and placement.settings.get("precision") in ("bf16", "auto")
        config = {
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "INFERENCE_NUM_THREADS": placement.threads,
            "NUM_STREAMS": placement.streams,
            # Every step's process would pin its threads to the same first cores.
            "ENABLE_CPU_PINNING": False,
        }
        model = _compiled(core, path.read_bytes(), config, placement.settings.get("compiled_dir"))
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


def _compiled(core: Any, graph: bytes, config: dict[str, Any], folder: str | None) -> Any:
    """Kept in `folder` for the next start.

    OpenVINO's own cache has no checksum, and damaged weights would read as confident nonsense.
    """
    if not folder:
        return core.compile_model(core.read_model(graph), "CPU", config)
    facts = repr([openvino.get_version(), sorted(cpu_flags()), config]).encode()
    path = Path(folder, hashlib.sha256(graph + facts).hexdigest())
    with suppress(OSError, RuntimeError):
        stored = path.read_bytes()
        digest, blob = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        if hashlib.sha256(blob).digest() == digest:
            return core.import_model(io.BytesIO(blob), "CPU", config)
    model = _compiled(core, graph, config, None)
    with suppress(OSError):  # a read-only or full disk only makes the next start slower
        blob = model.export_model().getvalue()
        write_atomically(path, hashlib.sha256(blob).digest() + blob)
    return model


load = OpenVinoNetwork
