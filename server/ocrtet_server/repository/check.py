"""Find mistakes in configs before Triton starts, and report each with its likely fix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError
from itertools import filterfalse
from pathlib import Path

from tritonclient.grpc.model_config_pb2 import TYPE_STRING, ModelInstanceGroup

from ocrtet.weights.manifest import FILE_NAME
from ocrtet_client import SetupError
from ocrtet_server.config import RepositoryConfig
from ocrtet_server.repository.models import (
    CONFIG,
    MODEL_NAME,
    Model,
    in_dependency_order,
    model_folders,
    select_models,
)
from ocrtet_server.repository.redactions import add_redaction_steps
from ocrtet_server.repository.wiring import wiring_faults


def checked_models(config: RepositoryConfig) -> dict[str, Model]:
    """The models to serve, with redaction wired in. Raises a `SetupError` that lists all faults."""
    _refuse_duplicate_names(config.repository)
    models = select_models(config.repository, config.load)
    faults = [
        f"{model.path}: {fault}"
        for model in models.values()
        for fault in _faults(model, models, bundled=config.triton_binary is None)
    ]
    try:
        in_dependency_order(models)
    except CycleError as error:
        names = error.args[1]
        faults.append(f"{models[names[0]].path}: {' -> '.join(names)} is a cycle; remove a step.")
    if faults:
        raise SetupError("\n".join(dict.fromkeys(faults)))
    add_redaction_steps(models)
    return models


def _refuse_duplicate_names(repositories: Sequence[Path]) -> None:
    """One model would silently replace the other, which could drop a masking step."""
    seen: dict[str, Path] = {}
    # The repository in a converted folder is ours, and so may be replaced like a built-in one.
    for repository in filterfalse(_is_converted, repositories):
        for name, folder in model_folders([repository]).items():
            if not (other := seen.setdefault(name, folder)).samefile(folder):
                raise SetupError(
                    f"{other} and {folder} both define the model {name}, and only one can be "
                    "served. To combine two ensembles, copy the steps and outputs that one adds "
                    f"into the other's {CONFIG}, and delete its folder. To serve both, give one "
                    f"another name, as its folder and in its {CONFIG}; callers choose an ensemble "
                    "with ?pipeline=NAME."
                )


def _is_converted(repository: Path) -> bool:
    return repository.name == "repository" and (repository.parent / FILE_NAME).exists()


def _faults(model: Model, models: Mapping[str, Model], bundled: bool) -> Iterator[str]:
    config = model.config
    if not MODEL_NAME.fullmatch(model.name):
        yield "Triton needs a folder name of ASCII letters, digits, _ . and -; rename it."
    if config.name and config.name != model.name:
        yield f'name is "{config.name}" and its folder is {model.name}; make them the same.'
    if not model.path.exists() and (near := next(model.folder.glob(f"{CONFIG}*"), None)):
        yield f"there is only {near.name}; rename it to {CONFIG}."
    if (model.parameter("redacts") or "true").lower() not in ("true", "false"):
        yield 'the parameter redacts must be "true" or "false".'
    for tensor in (*config.input, *config.output):
        if not (tensor.name and tensor.data_type and tensor.dims):
            yield f"tensor {tensor.name!r} needs a name, a data_type and dims."
    if model.steps or config.platform == "ensemble":
        if config.platform != "ensemble" or not model.steps:
            yield 'an ensemble needs both platform: "ensemble" and steps in ensemble_scheduling.'
        if config.model_warmup or config.instance_group:
            yield "an ensemble takes no model_warmup or instance_group; put them in its steps."
        yield from wiring_faults(model, models)
    else:
        yield from _file_faults(model)
        if bundled:
            yield from _unsupported_by_bundled_triton(model)


def _file_faults(model: Model) -> Iterator[str]:
    config = model.config
    if not model.versions:
        yield f"there is no version folder; put the model's files in {model.folder / '1'}."
    present = {int(path.name) for path in model.versions}
    for version in set(config.version_policy.specific.versions) - present:
        yield f"version_policy names version {version}, which has no folder."
    if config.backend == "python":
        for version in model.versions:
            if not (version / (config.default_model_filename or "model.py")).is_file():
                yield f"{version} has no model.py; add it, or remove the folder."
    types = {tensor.name: tensor.data_type for tensor in config.input}
    for name, given in (pair for warmup in config.model_warmup for pair in warmup.inputs.items()):
        file = model.folder / "warmup" / given.input_data_file
        if given.input_data_file and types.get(name) == TYPE_STRING and file.is_file():
            data = file.read_bytes()
            if int.from_bytes(data[:4], "little") > len(data) - 4:  # this crashes Triton
                yield f"{file} must begin with its value's length, as four little-endian bytes."


def _unsupported_by_bundled_triton(model: Model) -> Iterator[str]:
    backend = model.config.backend or model.config.platform
    if not backend and not any((version / "model.py").is_file() for version in model.versions):
        backend = "the one that its files call for"
    if backend not in ("", "python"):
        yield (
            f"the bundled Triton has only the Python backend, not {backend}; serve the file "
            "with `ocrtet add-model`, or pass a Triton that has it as --triton-binary."
        )
    if any(group.kind == ModelInstanceGroup.KIND_GPU for group in model.config.instance_group):
        yield (
            "KIND_GPU needs NVIDIA's Triton, as --triton-binary; "
            "for CPUs, NPUs and --runtime cuda use KIND_CPU."
        )
