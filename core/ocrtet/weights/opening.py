"""How a step finds and opens a network by its name."""

from __future__ import annotations

import dataclasses
from pathlib import Path

from ocrtet.network import Network, Placement
from ocrtet.providers import provider
from ocrtet.runtimes import ONNX_RUNTIMES, fastest_on_cpu, open_network
from ocrtet.runtimes.precision import settle_precision
from ocrtet.step import StepContext
from ocrtet.tensors import Array
from ocrtet.weights.manifest import Entry, Manifest
from ocrtet_client.errors import SetupError


def open_named_network(
    context: StepContext, streams: int = 1, *, name: str | None = None
) -> tuple[Network, Entry]:
    """Open a registered network, downloading and preparing it if necessary, and return it with its
    manifest entry.

    By default it is the one that the config's `network` parameter names.
    """
    name = name or _network_parameter(context)
    path, entry = find_entry(context, name)
    settings = {"triton_model": f"{name}_ge", **context.parameters}
    placement = dataclasses.replace(context.placement, streams=streams, settings=settings)
    return open_entry(path, entry, placement), entry


def open_entry(path: Path, entry: Entry, placement: Placement) -> Network:
    """Open the entry's file at `path`, or the variant beside it that the runtime needs."""
    settings = {**entry.runtime_settings(), **placement.settings}
    if placement.runtime == "cuda":
        entry = entry.for_accelerator()
        path = path.with_name(Path(entry.file).name)
    if placement.runtime in ONNX_RUNTIMES:
        path = path.with_suffix(".onnx")  # a converted folder keeps the graph beside each OM file
    if (fastest_on_cpu() if placement.runtime == "auto" else placement.runtime) == "openvino":
        settings["precision"] = settle_precision(settings.get("precision"), bool(entry.int8_file))
        if entry.int8_file and settings["precision"] == "int8":
            path = path.with_name(entry.int8_file)
    network = open_network(path, dataclasses.replace(placement, settings=settings), entry.gears)
    return _FloatInput(network) if entry.float_input else network


class _FloatInput:
    """Lets callers give uint8 to a network that `ocrtet convert --float-input` has built."""

    def __init__(self, network: Network) -> None:
        self._network, self.gears = network, network.gears

    def run(self, *inputs: Array) -> list[Array]:
        return self._network.run(
            *(x.astype("float32") if x.dtype == "uint8" else x for x in inputs)
        )

    def close(self) -> None:
        self._network.close()


def find_entry(context: StepContext, name: str | None = None) -> tuple[Path, Entry]:
    """The network's file and manifest entry."""
    name = name or _network_parameter(context)
    # Under a stock tritonserver no parameter names the folder, and the provider finds it.
    given = context.parameters.get(weights_parameter(context, name))
    folder = Path(given or provider("weights")(name, context.folder.parent))
    entry = Manifest.read(folder).networks.get(name)
    if entry is None:
        raise SetupError(f"The manifest in {folder} lists no {name}; run `ocrtet convert` for it.")
    return folder / entry.file, entry


def weights_parameter(context: StepContext, name: str) -> str:
    """The parameter in which the launcher gives this network's folder."""
    return "weights" if name == context.parameters.get("network") else f"{name}_weights"


def _network_parameter(context: StepContext) -> str:
    if "network" not in context.parameters:
        raise SetupError("The step names no network; set the parameter `network` in its config.")
    return context.parameters["network"]
