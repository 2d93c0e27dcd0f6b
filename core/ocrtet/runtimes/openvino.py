"""OpenVINO on the CPU. With the setting `precision` at `bf16`, in that if the CPU has it."""

from __future__ import annotations

import queue
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ocrtet.network import Placement, Shape
from ocrtet.tensors import Array

# Importing OpenVINO imports its model converter, which sends telemetry as it loads. We need no
# converter, and OpenVINO carries on without it when that import fails.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino

_first_call, _has_run = threading.Lock(), threading.Event()


class OpenVinoNetwork:
    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self.gears = gears
        core = openvino.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        bf16 = has_bf16 and placement.settings.get("precision") == "bf16"
        config = {
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "INFERENCE_NUM_THREADS": placement.threads,
            "NUM_STREAMS": placement.streams,
            # Every step's process would pin its threads to the same first cores.
            "ENABLE_CPU_PINNING": False,
        }
        model = core.compile_model(core.read_model(path.read_bytes()), "CPU", config)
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


load = OpenVinoNetwork
