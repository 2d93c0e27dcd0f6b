import ast
import importlib.util
import inspect
import sys

import numpy as np
import pytest

from ocrtet import Placement
from running import Running
from support.places import FAKES, need, ocrtet, tool
from support.triton import ask, infer

# Where the torch-npu wheel defines what we call.
DEFINED_IN = {
    "is_available": "npu/__init__.py",
    "set_device": "npu/utils.py",
    "set_compile_mode": "npu/npu_config.py",
    "get_npu_backend": "dynamo/torchair/npu_fx_compiler.py",
    "CompilerConfig": "dynamo/torchair/configs/compiler_config.py",
}


@pytest.fixture(autouse=True)
def torch():
    need(importlib.util.find_spec("torch"), "torch: run `make extras`")
    return importlib.import_module("torch")


@pytest.fixture
def torch_npu(torch, monkeypatch):
    for owner in (torch.Tensor, torch.nn.Module):
        monkeypatch.setattr(owner, "to", owner.to)  # so that the stand-in's changes are undone
    monkeypatch.syspath_prepend(FAKES / "torch_npu")
    yield importlib.import_module("torch_npu")
    del sys.modules["torch_npu"], sys.modules["torchair"]


def real_signature(name):
    package = tool("torch-npu") / "torch_npu"
    files = [package / DEFINED_IN[name], *package.glob("npu/*.py")]
    nodes = (node for file in files for node in ast.parse(file.read_text()).body)
    found = next(node for node in nodes if getattr(node, "name", "") == name)
    is_class = isinstance(found, ast.ClassDef)
    arguments = (
        next(n for n in found.body if getattr(n, "name", "") == "__init__").args
        if is_class
        else found.args
    )
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    signature = inspect.signature(eval(f"lambda {ast.unparse(arguments)}: None"))
    return signature.replace(parameters=list(signature.parameters.values())[is_class:])


def test_a_module_is_moved_to_its_npu_and_run_eagerly(torch, torch_npu):
    from ocrtet.runtimes.torch import TorchNetwork

    network = TorchNetwork(torch.nn.ReLU(), Placement(device=3), ())
    assert network.run(np.array([[-1, 2]], np.float32))[0].tolist() == [[0, 2]]
    assert torch_npu.moved_to == {"npu:3"} and not torch_npu.compiled


@pytest.mark.slow
def test_torchair_compiles_each_gear_once_with_calls_that_the_wheel_accepts(torch, torch_npu):
    from ocrtet import run_in_gears
    from ocrtet.runtimes.torch import TorchNetwork

    module, gears = torch.nn.Sequential(torch.nn.Linear(3, 2)), [(1, 3), (2, 3), (8, 3)]
    network = TorchNetwork(module, Placement(device=11, settings={"torch_mode": "torchair"}), gears)
    assert len(torch_npu.compiled) == 3 and torch_npu.moved_to == {"npu:11"}
    for rows in range(1, 12):
        batch = np.random.default_rng(rows).random((3, rows), np.float32).T
        assert np.allclose(
            run_in_gears(network, batch)[0], module(torch.tensor(batch)).detach(), atol=1e-6
        )
    assert len(torch_npu.compiled) == 3
    assert {name for name, _, _ in torch_npu.calls} == set(DEFINED_IN)
    for name, arguments, keywords in torch_npu.calls:
        real_signature(name).bind(*arguments, **keywords)


@pytest.mark.slow
def test_the_torch_models_run_on_the_cpu_only_when_told(server, resnet):
    models = ["resnet50TorchNpu", "resnet50TorchAir"]
    refused = ocrtet("read", __file__, "--load", models[0])
    assert refused.returncode == 1 and "--torch-on-cpu" in refused.stderr
    batch = np.random.default_rng(0).random((3, 3, 224, 224), np.float32)
    expected = infer(server, "resnet50", {"INPUT": batch}).as_numpy("OUTPUT")
    with Running(
        "serve", "--no-gateway", "--torch-on-cpu", *(f"--load={m}" for m in models)
    ) as other:
        for model in models:
            assert (
                np.abs(infer(other, model, {"INPUT": batch}).as_numpy("OUTPUT") - expected).max()
                < 0.01
            )
            config = ask(other, f"models/{model}/config")
            assert (config["max_batch_size"], config["instance_group"][0]["count"]) == (8, 2)
