"""Provide weights to a step that asks for them by name.

A step does so at its start in a stock tritonserver, and later for a network that is loaded on
demand.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ocrtet.weights.registry import NetworkSpec, register_network, registered_networks
from ocrtet_server.isolated import call_isolated


def provide_weights(name: str, model_folder: Path = Path(), on_demand_as: str = "") -> Path:
    """Return a folder whose manifest lists the network. `OCRTET_*` variables say where to look.

    `on_demand_as` is the title of a built-in network for which a request is waiting.
    """
    if on_demand_as:
        from ocrtet_server.weights.on_demand import fetch_for_request

        return fetch_for_request(name, on_demand_as)
    # In another process: users' definitions may import onnx or protobuf, and a step must not.
    registered = list(registered_networks().values())
    folder: Path = call_isolated(f"{__name__}:_find", name, model_folder, registered)
    return folder


def provide_recognizers(given: Mapping[str, str]) -> dict[str, str]:
    """The parameters for further recognisers, which the launcher would have added to `given`."""
    parameters: dict[str, str] = call_isolated(f"{__name__}:_choose_recognizers", dict(given))
    return parameters


def _choose_recognizers(given: dict[str, str]) -> dict[str, str]:
    from ocrtet_server.config import WeightsConfig, from_environment
    from ocrtet_server.repository.recognizers import recognizer_parameters
    from ocrtet_server.weights.prepare import folder_for

    config, runtime = from_environment(WeightsConfig), given.get("runtime", "auto")
    return recognizer_parameters(given, config, runtime, lambda name: folder_for(name, config))


def _find(name: str, model_folder: Path, registered: list[NetworkSpec]) -> Path:
    from ocrtet_server.config import WeightsConfig, from_environment
    from ocrtet_server.weights.networks import load_definitions
    from ocrtet_server.weights.prepare import folder_for

    if (model_folder / "config.pbtxt").is_file():
        load_definitions([model_folder])
    for spec in registered:
        register_network(spec)
    return folder_for(name, from_environment(WeightsConfig))
