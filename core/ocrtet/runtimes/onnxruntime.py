"""ONNX Runtime on the CPU: runs everywhere, and is the reference for the other runtimes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ocrtet.network import Placement, Shape
from ocrtet.tensors import Array

# The library reads this once, when imported. Without it, recent builds report usage to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as onnxruntime


class OnnxRuntimeNetwork:
    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self.gears = gears
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, placement.threads // placement.streams)
        # Spinning threads would take the cores from the other steps.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Otherwise it keeps a memory plan for every shape that it has ever seen.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            path.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        self._names = [tensor.name for tensor in self._session.get_inputs()]

    def run(self, *inputs: Array) -> list[Array]:
        return list(self._session.run(None, dict(zip(self._names, inputs, strict=True))))

    def close(self) -> None:
        del self._session


load = OnnxRuntimeNetwork
