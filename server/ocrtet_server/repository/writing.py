"""Edit configs, and write them in a form that is easy to read and to edit by hand."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from google.protobuf import text_format

from ocrtet_client import SetupError
from ocrtet_server.repository.models import MODEL_NAME

if TYPE_CHECKING:
    from ocrtet_server.repository.signatures import Signature

_ONE_LINE = re.compile(
    r"^( *)((?:input|output|input_map|output_map|parameters|instance_group|dynamic_batching) \{)"
    r"\n(.*?)^\1\}",
    re.MULTILINE | re.DOTALL,
)


def config_text(config: Any) -> str:
    """Protobuf's text format, with each tensor, mapping and parameter on a line of its own."""
    text = text_format.MessageToString(config, as_utf8=True, use_short_repeated_primitives=True)
    return _ONE_LINE.sub(
        lambda m: m[1] + " ".join([m[2], *map(str.strip, m[3].split("\n")[:-1]), "}"]), text
    )


def set_parameters(config: Any, parameters: Mapping[str, str]) -> None:
    for name, value in parameters.items():
        config.parameters[name].string_value = value


def declare_tensors(config: Any, signature: Signature, max_batch_size: int) -> None:
    """A model that batches leaves the batch axis out of its dims."""
    config.max_batch_size = max_batch_size
    for tensors, specs in ((config.input, signature.inputs), (config.output, signature.outputs)):
        for spec in specs:
            dims = spec.shape[1:] if max_batch_size else spec.shape
            tensors.add(name=spec.name, data_type=spec.data_type, dims=dims)
    if max_batch_size:
        config.dynamic_batching.SetInParent()


def rename_tensor(mapping: Any, old: str, new: str) -> None:
    """In a step's input_map or output_map, whose values are the ensemble's tensor names."""
    mapping.update({own: new for own, shared in mapping.items() if shared == old})


def model_py(module: str, step: str) -> str:
    return (
        f"from ocrtet import triton_model\nfrom {module} import {step}\n\n"
        f"TritonPythonModel = triton_model({step})\n"
    )


def check_name(name: str) -> None:
    if not MODEL_NAME.fullmatch(name):
        raise SetupError(f"{name!r} cannot name a model; use ASCII letters, digits, _ . and -.")


def check_free(repository: Path, name: str) -> None:
    check_name(name)
    if (repository / name).exists():
        raise SetupError(f"{repository / name} exists already; choose another name.")


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> list[Path]:
    (folder / "1").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]
