"""Write a model folder that serves a user's file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tritonclient.grpc.model_config_pb2 import ModelConfig

from ocrtet.model_step import parse_gears
from ocrtet_classify.classify import Recipe, read_labels
from ocrtet_client import SetupError
from ocrtet_server.ascend import ge
from ocrtet_server.repository.models import CONFIG, EXTRA, read_model, suggestion
from ocrtet_server.repository.signatures import Signature, load_onnx, read_signature
from ocrtet_server.repository.writing import (
    check_free,
    config_text,
    declare_tensors,
    model_py,
    set_parameters,
    write_files,
)

_SUFFIXES = {"python": (".onnx", ".pt", ".pth", ".om"), "npu_ge": (".onnx", ".pb")}
_DEFAULT_BATCH_SIZE = 8
_RUNTIME_SETTINGS = (
    "runtime",
    "precision",
    "threads",
    "devices",
    "om_mode",
    "om_output_bytes",
    "torch_mode",
)


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """The arguments of `ocrtet add-model`."""

    file: Path
    name: str | None = None
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    max_batch_size: int | None = None
    gears: str = ""
    labels: Path | None = None
    settings: Sequence[str] = ()
    backend: str = "python"


def write_model(request: ModelRequest, repository: Path) -> list[Path]:
    file = request.file
    if file.suffix not in _SUFFIXES[request.backend]:
        kinds = ", ".join(_SUFFIXES[request.backend])
        raise SetupError(f"The {request.backend} backend takes {kinds} files, and not {file.name}.")
    # In a Triton repository every file is called model.*, and its folder has the name.
    name = request.name or (
        file.absolute().parts[-3] if file.parent.name.isdecimal() else file.stem
    )
    check_free(repository, name)
    if not all("=" in setting for setting in request.settings):
        raise SetupError("--set takes KEY=VALUE, as in --set size=256.")
    settings = dict(setting.split("=", 1) for setting in request.settings)
    gears = parse_gears(request.gears)
    if request.labels and request.backend == "python":
        return _write_classifier(name, request, request.labels, settings, repository)
    if request.labels:
        raise SetupError("--labels goes with the python backend; leave one of them out.")
    signature = read_signature(file, request.inputs, request.outputs)
    batch = _batch_size(signature, request)
    if request.backend == "npu_ge":
        return ge.write_model(repository / name, file, signature, batch, gears, settings)
    config = ModelConfig(name=name, backend="python")
    declare_tensors(config, signature, batch)
    names = {
        "inputs": ",".join(spec.name for spec in signature.inputs),
        "outputs": ",".join(spec.name for spec in signature.outputs),
    }
    set_parameters(config, names | ({"batched": "true"} if batch else {}) | settings)
    return _write(config, request, model_py("ocrtet.model_step", "ModelStep"), {}, repository)


def _batch_size(signature: Signature, request: ModelRequest) -> int:
    specs = [*signature.inputs, *signature.outputs]
    can_batch = all(len(spec.shape) > 1 and spec.shape[0] == -1 for spec in specs)
    if request.max_batch_size and not can_batch:
        raise SetupError(
            "Batching needs -1 as every tensor's first axis; export it so, or omit it."
        )
    if request.max_batch_size is not None:
        return request.max_batch_size
    sizes = [gear[0] for gear in parse_gears(request.gears)] or [_DEFAULT_BATCH_SIZE]
    return max(sizes) if can_batch else 0


def _write_classifier(
    name: str, request: ModelRequest, labels_file: Path, settings: dict[str, str], repository: Path
) -> list[Path]:
    """Write a step NAME_page from PAGE to CLASSES, and the ensemble NAME for POST /classify."""
    known = [*Recipe.model_fields, *_RUNTIME_SETTINGS]
    for key in settings.keys() - known:
        raise SetupError(f"A classifier has no parameter {key!r}. {suggestion(key, known)}")
    step, ensemble = (read_model(EXTRA / base).config for base in ("classify_page", "classify"))
    ensemble.name, step.name = name, f"{name}_page"
    check_free(repository, step.name)
    labels = read_labels(labels_file)
    if request.file.suffix == ".onnx" or request.inputs:
        signature = read_signature(request.file, request.inputs, request.outputs)
        classes = signature.outputs[0].shape[-1]
        if classes not in (-1, 1, len(labels)):
            raise SetupError(
                f"{request.file.name} has {classes} classes and {labels_file} has {len(labels)} "
                "labels; list one label a line, in the order of the classes, with no heading."
            )
        settings = _shape_settings(signature) | settings
    Recipe.of(settings)
    ensemble.ensemble_scheduling.step[-1].model_name = step.name
    step.ClearField("parameters")
    set_parameters(step, settings)
    files = {"1/labels.txt": "\n".join(labels) + "\n"}
    written = _write(step, request, model_py("ocrtet_classify", "Classify"), files, repository)
    return written + write_files(repository / name, {CONFIG: config_text(ensemble)})


def _shape_settings(signature: Signature) -> dict[str, str]:
    shape = signature.inputs[0].shape
    channels_last = len(shape) == 4 and shape[3] == 3
    if len(signature.inputs) > 1 or len(shape) != 4 or not (channels_last or shape[1] == 3):
        raise SetupError(f"A classifier takes one batch of colour images, not {list(shape)}.")
    settings = {"layout": "nhwc" if channels_last else "nchw"}
    if shape[2] > 0:
        settings["size"] = str(shape[2])
    if min(shape) > 0:
        settings["gears"] = ",".join(map(str, shape))
    return settings


def _write(
    config: Any, request: ModelRequest, code: str, more: dict[str, str], repository: Path
) -> list[Path]:
    file = request.file
    stored = f"model{file.suffix}"
    set_parameters(config, {"file": stored} | ({"gears": request.gears} if request.gears else {}))
    data = load_onnx(file).SerializeToString() if file.suffix == ".onnx" else file.read_bytes()
    files: dict[str, str | bytes] = {CONFIG: config_text(config), "1/model.py": code}
    return write_files(repository / config.name, {**files, f"1/{stored}": data, **more})
