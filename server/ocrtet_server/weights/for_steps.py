"""Provide weights to a step that asks for them by name, as it must in a stock tritonserver."""

from __future__ import annotations

from pathlib import Path

from ocrtet.weights.registry import NetworkSpec, register_network, registered_networks
from ocrtet_server.isolated import call_isolated


def provide_weights(name: str, model_folder: Path) -> Path:
    """Return a folder whose manifest lists the network. `OCRTET_*` variables say where to look.

    Another process does the work, because a step must not import onnx or protobuf.
    """
    registered = list(registered_networks().values())
    folder: Path = call_isolated(f"{__name__}:_find", name, model_folder, registered)
    return folder


def _find(name: str, model_folder: Path, registered: list[NetworkSpec]) -> Path:
    from ocrtet_server.config import WeightsConfig, from_environment
    from ocrtet_server.weights.networks import load_definitions
    from ocrtet_server.weights.prepare import folder_for

    if (model_folder / "config.pbtxt").is_file():
        load_definitions([model_folder])
    for spec in registered:
        register_network(spec)
    return folder_for(name, from_environment(WeightsConfig))
