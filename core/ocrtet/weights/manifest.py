"""A folder of networks that are ready to serve, described by its `manifest.json`.

The cache of prepared ONNX graphs and the output of `ocrtet convert` both have this form.
Users keep such folders, so every released `format` must stay readable.
"""

from __future__ import annotations

import codecs
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ocrtet.system.files import write_atomically
from ocrtet_client.errors import SetupError, describe_invalid

FILE_NAME = "manifest.json"
FORMAT = 1


class Entry(BaseModel):
    """One network's files, shapes and labels."""

    file: str
    gears: list[tuple[int, ...]]
    """The static shapes that its first input may have."""
    npu_gears: list[tuple[int, ...]] = []
    """The gears for an NPU or a GPU, if they differ."""
    accelerator_file: str | None = None
    """The graph for an NPU or a GPU, if it differs."""
    float_input: bool = False
    """Whether it takes as float32 the values that callers give as uint8."""
    int8_file: str | None = None
    """The same graph with its costly layers in 8-bit integers, for OpenVINO."""
    profile: dict[str, Any] = {}
    """Facts about the model that only the pipeline that runs it understands."""
    inputs: list[str] = []
    outputs: list[str] = []
    labels: list[str] = []
    """The names of its output classes."""
    model: str = ""
    """The catalogue name of the weights, or the name in their export."""
    source_sha256: str = ""
    soc: str | None = None
    """The Ascend chip that an OM file was compiled for."""
    om_mode: str | None = None
    """How ais_bench is to set its gears."""
    recipe: str = ""
    """A digest of everything that went into the file, to tell when it needs rebuilding."""

    def for_accelerator(self) -> Entry:
        """A copy with the graph and the gears that an NPU or a GPU is to run."""
        own = {"file": self.accelerator_file or self.file, "gears": self.npu_gears or self.gears}
        others: dict[str, Any] = {"npu_gears": [], "accelerator_file": None, "int8_file": None}
        return self.model_copy(update=own | others)

    def runtime_settings(self) -> dict[str, str]:
        tensors = {"triton_inputs": ",".join(self.inputs), "triton_outputs": ",".join(self.outputs)}
        return tensors | ({"om_mode": self.om_mode} if self.om_mode else {})


class Manifest(BaseModel):
    format: int = FORMAT
    networks: dict[str, Entry] = {}

    @property
    def socs(self) -> set[str]:
        """The Ascend chips that its OM files were compiled for."""
        return {entry.soc for entry in self.networks.values() if entry.soc}

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / FILE_NAME
        try:
            data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
            version = _Header.model_validate_json(data).format
            if version > FORMAT:
                raise SetupError(f"{path} has format {version}, from a newer ocrtet; upgrade.")
            return cls.model_validate_json(data)
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
        except ValidationError as error:
            raise SetupError(
                f"{path} is damaged ({describe_invalid(error)}); "
                "delete it and build the folder again."
            ) from None

    def write(self, folder: Path) -> None:
        write_atomically(folder / FILE_NAME, self.model_dump_json().encode())


class _Header(BaseModel):
    format: int
