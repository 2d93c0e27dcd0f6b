"""The register of networks: where each one's weights come from, and how they are prepared."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ocrtet.network import Shape
from ocrtet_client.errors import SetupError


@dataclass(frozen=True, slots=True)
class HubFile:
    """A published file. With no path on either hub, it can come only from --weights-dir."""

    name: str
    """What it is called in the cache and in --weights-dir."""
    sha256: str
    modelscope: str | None = None
    hugging_face: str | None = None

    @property
    def names(self) -> list[str]:
        """Its own name, and the one that a download from Hugging Face has."""
        other = PurePosixPath(self.hugging_face or self.name).name
        return [self.name, other] if other.endswith(".onnx") else [self.name]

    def urls(self) -> list[str]:
        hubs = (
            (os.environ.get("MODELSCOPE_ENDPOINT") or "https://www.modelscope.cn", self.modelscope),
            (os.environ.get("HF_ENDPOINT") or "https://huggingface.co", self.hugging_face),
        )
        return [f"{hub.rstrip('/')}/{path}" for hub, path in hubs if path]


@dataclass(frozen=True, slots=True)
class NetworkSpec:
    """How to obtain a network. Without `build`, its first file is ONNX and is served as it is."""

    name: str
    files: Sequence[HubFile] = ()
    gears: Sequence[Shape] = ()
    """The static shapes of its first input, unless `build` sets them. An NPU needs some."""
    build: str = "ocrtet.graphs.building:as_published"
    """A `module:function` that takes a `Source` and an empty folder, writes the prepared graph
    there, and returns its manifest `Entry`. It runs once, in a process of its own."""
    role: str = ""
    """In place of `files`: the network is built from the file that has this role in --model."""


@dataclass(frozen=True)
class Source:
    """A network's published files, on this machine."""

    path: Path
    model: str
    """The name by which results and logs know these weights."""
    more: tuple[Path, ...] = ()
    """The spec's further files, such as labels."""


_registered: dict[str, NetworkSpec] = {}


def register_network(spec: NetworkSpec) -> None:
    """Make a network available to `open_named_network` and to a config's parameter `network`."""
    if not (spec.name.isascii() and spec.name.isidentifier()):
        raise SetupError(f"{spec.name!r} cannot name a network; use ASCII letters, digits and _.")
    if not (spec.files or spec.role):
        raise SetupError(f"The network {spec.name} lists no files; give it a HubFile.")
    _registered[spec.name] = spec


def registered_networks() -> Mapping[str, NetworkSpec]:
    return _registered
