"""A stand-in for torch_npu and TorchAir: an "NPU" that is the CPU, and a backend that counts.

tests/ascend/test_torch.py checks the calls recorded here against the real wheel's signatures.
"""

import sys
from types import ModuleType, SimpleNamespace

import torch

calls, compiled, moved_to = [], [], set()


def _recorded(name, result=None):
    def call(*arguments, **keywords):
        calls.append((name, arguments, keywords))
        return result

    return call


def _staying_on_cpu(move):
    def to(self, device, *more, **keywords):
        if str(device).startswith("npu"):
            moved_to.add(device)
            return self
        return move(self, device, *more, **keywords)

    return to


def _backend(graph, example_inputs):
    compiled.append(graph)
    return graph.forward


torch.Tensor.to = _staying_on_cpu(torch.Tensor.to)
torch.nn.Module.to = _staying_on_cpu(torch.nn.Module.to)
npu = SimpleNamespace(
    is_available=_recorded("is_available", True),
    set_device=_recorded("set_device"),
    set_compile_mode=_recorded("set_compile_mode"),
)
torchair = sys.modules["torchair"] = ModuleType("torchair")
torchair.CompilerConfig = _recorded("CompilerConfig", object())
torchair.get_npu_backend = _recorded("get_npu_backend", _backend)
