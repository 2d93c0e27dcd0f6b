"""PyTorch on the CPU, on an NPU through torch_npu, or as a TorchAir graph.

The two NPU modes have not yet run on a real card.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ocrtet.network import Placement, Shape
from ocrtet.runtimes.devices.ascend import access_fault
from ocrtet.tensors import Array
from ocrtet_client.errors import SetupError

_MODES = ("cpu", "npu", "torchair")


class TorchNetwork:
    """`torch_mode` is `cpu`, `npu` or `torchair`. By default it is `npu` if there is a device."""

    def __init__(self, module: Any, placement: Placement, gears: Sequence[Shape]) -> None:
        mode = placement.settings.get("torch_mode", "cpu" if placement.device is None else "npu")
        if mode not in _MODES:
            raise SetupError(f"Unknown torch_mode {mode!r}; choose from {', '.join(_MODES)}.")
        self.gears = gears
        self._lock = threading.Lock()
        torch.set_num_threads(placement.threads)
        self._device = "cpu" if mode == "cpu" else _select_npu(placement.device or 0)
        self._module = module.to(self._device).eval()
        self._graph_mode = mode == "torchair"
        if self._graph_mode:
            self._module = _compiled(self._module, gears)
            for gear in gears:  # compile each now, so that no request waits for it
                self.run(torch.zeros(gear).numpy())

    def run(self, *inputs: Array) -> list[Array]:
        if self._graph_mode and inputs[0].shape not in self.gears:
            raise ValueError(f"{inputs[0].shape} is none of the gears {list(self.gears)}.")
        with self._lock, torch.no_grad():
            # A fresh tensor has contiguous strides, which a compiled graph relies on.
            tensors = [torch.tensor(array.ravel()).reshape(array.shape) for array in inputs]
            result = self._module(*(tensor.to(self._device) for tensor in tensors))
        return [tensor.cpu().numpy() for tensor in _flatten(result)]

    def close(self) -> None:
        del self._module


def _flatten(result: Any) -> list[Any]:
    """A module's tensors in order, whether it returns one, a tuple or a dictionary."""
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, (list, tuple)):
        return [tensor for part in result for tensor in _flatten(part)]
    return [result]


def _select_npu(number: int) -> str:
    try:
        import torch_npu
    except ImportError as error:
        raise SetupError(
            f"This model wants an NPU, and torch_npu does not load ({error}). Install the "
            "torch_npu that matches torch and CANN, or pass --torch-on-cpu to use the CPU."
        ) from None
    if not torch_npu.npu.is_available():
        remedy = access_fault() or "run `ocrtet doctor`, or pass --torch-on-cpu"
        raise SetupError(f"torch_npu sees no NPU; {remedy}.")
    device = f"npu:{number}"
    torch_npu.npu.set_device(device)
    # On a 310P the default compiles operators again for every batch size.
    torch_npu.npu.set_compile_mode(jit_compile=False)
    return device


def _compiled(module: Any, gears: Sequence[Shape]) -> Any:
    """Compile one static graph per gear. TorchAir's `set_dim_gears` excludes a batch of one."""
    if not gears or isinstance(module, torch.jit.ScriptModule):
        raise SetupError("TorchAir needs gears and an nn.Module; for TorchScript use the mode npu.")
    import torchair  # torch_npu registers it

    limits = torch._dynamo.config
    limits.cache_size_limit = max(limits.cache_size_limit, len(gears))
    backend = torchair.get_npu_backend(compiler_config=torchair.CompilerConfig())
    return torch.compile(module, backend=backend, dynamic=False, fullgraph=True)


def load(path: Path, placement: Placement, gears: Sequence[Shape]) -> TorchNetwork:
    with path.open("rb") as file:
        return TorchNetwork(torch.jit.load(file, map_location="cpu"), placement, gears)
