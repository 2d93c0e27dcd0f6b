"""The runtimes that can run a `Network`. Each imports its library only when chosen."""

from __future__ import annotations

import importlib
import importlib.util
import platform
from collections.abc import Sequence
from pathlib import Path

from ocrtet.network import Network, Placement, Shape
from ocrtet.runtimes.devices import ascend, nvidia
from ocrtet_client.errors import SetupError

CPU_RUNTIMES = ("openvino", "onnxruntime")
ONNX_RUNTIMES = (*CPU_RUNTIMES, "cuda")
RUNTIMES = (*ONNX_RUNTIMES, "om", "torch", "triton")
_MISSING_FOR = {"om": ascend.missing_for_om, "cuda": nvidia.missing_for_cuda}
_BY_SUFFIX = {".om": "om", ".pt": "torch", ".pth": "torch"}


def fastest_on_cpu() -> str:
    # On Arm OpenVINO computes in fp16, whose accuracy we have not measured there.
    fast = platform.machine() == "x86_64" and importlib.util.find_spec("openvino")
    return "openvino" if fast else "onnxruntime"


def choose_runtime(name: str) -> str:
    """Resolve `auto` to a runtime, and refuse one that this machine cannot run."""
    if name == "auto":
        name = "om" if ascend.device_count() else fastest_on_cpu()
    if name not in RUNTIMES:
        raise SetupError(f"Unknown runtime {name!r}; choose from auto, {', '.join(RUNTIMES)}.")
    if name in _MISSING_FOR and (missing := _MISSING_FOR[name]()):
        raise SetupError(
            f"The {name} runtime cannot run here:\n"
            + "".join(f"  - {fault}\n" for fault in missing)
            + f"`ocrtet doctor` checks the rest. For the CPU, pass --runtime {fastest_on_cpu()}."
        )
    if name in (*CPU_RUNTIMES, "torch") and not importlib.util.find_spec(name):
        raise SetupError(f"The {name} runtime is not installed; run: pip install {name}")
    return name


def open_network(
    path: Path, placement: Placement | None = None, gears: Sequence[Shape] = ()
) -> Network:
    """Load an ONNX, TorchScript or OM file. `gears` lists the shapes of its first input.

    With the runtime `auto`, the file's suffix decides which one is used.
    """
    placement = placement or Placement()
    if not path.is_file():
        raise SetupError(f"The model file {path} does not exist.")
    name, needed = placement.runtime, _BY_SUFFIX.get(path.suffix)
    if name == "auto":
        name = needed or fastest_on_cpu()
    if name not in ("triton", *([needed] if needed else ONNX_RUNTIMES)):
        raise SetupError(f"The {name} runtime cannot run {path.name}; set the runtime to auto.")
    runtime = importlib.import_module(f"{__name__}.{choose_runtime(name)}")
    network: Network = runtime.load(path, placement, tuple(gears))
    return network
