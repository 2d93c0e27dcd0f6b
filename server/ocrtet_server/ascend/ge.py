"""Models for Triton's npu_ge backend, which compiles an ONNX or TensorFlow graph as it loads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from tritonclient.grpc.model_config_pb2 import ModelConfig, ModelInstanceGroup

from ocrtet import Shape
from ocrtet_client import SetupError
from ocrtet_server.ascend.atc import gear_table
from ocrtet_server.ascend.axis_names import name_axes
from ocrtet_server.repository.models import CONFIG
from ocrtet_server.repository.signatures import Signature, load_onnx, onnx_signature
from ocrtet_server.repository.writing import (
    config_text,
    declare_tensors,
    set_parameters,
    write_files,
)

PRECISION = "session.ge.exec.precision_mode_v2"


def write_model(
    folder: Path,
    file: Path,
    signature: Signature,
    max_batch_size: int,
    gears: Sequence[Shape],
    settings: Mapping[str, str],
) -> list[Path]:
    config = ModelConfig(name=folder.name, backend="npu_ge")
    declare_tensors(config, signature, max_batch_size)
    if any(-1 in tensor.dims for tensor in config.input):  # it can batch only fixed shapes
        config.ClearField("dynamic_batching")
    # The backend's documented default precision is not what its source sets, so we state one.
    parameters = {"device_ids": "0", PRECISION: "fp16"}
    if not any(-1 in spec.shape for spec in signature.inputs):
        parameters["static_model"] = "1"
    elif gears:
        parameters |= _gear_parameters(signature, max_batch_size, gears)
    parameters |= settings
    set_parameters(config, parameters)
    cards = len(parameters["device_ids"].split(","))
    config.instance_group.add(count=cards, kind=ModelInstanceGroup.KIND_CPU)
    data = _graph(file, signature) if file.suffix == ".onnx" else file.read_bytes()
    return write_files(folder, {CONFIG: config_text(config), f"1/model{file.suffix}": data})


def _gear_parameters(signature: Signature, batch: int, gears: Sequence[Shape]) -> dict[str, str]:
    if len(set(gears)) < 2:
        raise SetupError("npu_ge takes two gears or more; for one shape, fix it with --input.")
    if missing := sorted(set(range(1, batch + 1)) - {gear[0] for gear in gears}):
        raise SetupError(
            f"npu_ge pads nothing, and batches of {missing} have no gear; add them, "
            "or pass --max-batch-size 0."
        )
    shapes, rows = gear_table(signature.inputs, gears)
    return {
        "graph.ge.inputShape": shapes,
        "graph.ge.dynamicDims": ";".join(rows),
        "graph.ge.dynamicNodeType": "1",
    }


def _graph(file: Path, signature: Signature) -> bytes:
    model = load_onnx(file)
    own = onnx_signature(model)
    if [s.name for s in own.inputs + own.outputs] != [
        s.name for s in signature.inputs + signature.outputs
    ]:
        raise SetupError(f"npu_ge needs the tensor names that {file.name} has; do not rename them.")
    name_axes(model, signature.inputs)
    return bytes(model.SerializeToString())
