"""How a built-in step finds the network that its config names."""

from __future__ import annotations

import dataclasses
import os
import subprocess
from pathlib import Path

from ocrtet.manifest import Entry, Manifest
from ocrtet.network import Network
from ocrtet.runtimes import CPU_RUNTIMES, open_network
from ocrtet.step import StepContext
from ocrtet_client.errors import SetupError


def find_entry(context: StepContext) -> tuple[Path, Entry]:
    """The file and manifest entry for the step's `network` parameter."""
    name = context.parameters["network"]
    folder = Path(context.parameters.get("weights") or _prepare(name))
    entry = Manifest.read(folder).networks.get(name)
    if entry is None:
        raise SetupError(f"The manifest in {folder} lists no {name}; run `ocrtet convert` for it.")
    return folder / entry.file, entry


def open_named_network(context: StepContext, streams: int = 1) -> tuple[Network, Entry]:
    path, entry = find_entry(context)
    settings = {
        "triton_model": f"{context.parameters['network']}_ge",
        **entry.runtime_settings(),
        **context.parameters,
    }
    if context.placement.runtime in CPU_RUNTIMES:
        path = path.with_suffix(".onnx")  # a converted folder keeps the graph beside each OM file
    placement = dataclasses.replace(context.placement, streams=streams, settings=settings)
    return open_network(path, placement, entry.gears), entry


def _prepare(name: str) -> str:
    """Under a stock tritonserver no launcher has set `weights`, so ask the command line.

    It has to be another process: preparing imports onnx, whose protobuf clashes with CANN's.
    """
    try:
        done = subprocess.run(["ocrtet", "prepare", name], stdout=subprocess.PIPE, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(
            f"No weights for {name} ({error}); run `ocrtet prepare {name}` and set the folder "
            "that it prints as this model's `weights` parameter."
        ) from None
    return os.fsdecode(done.stdout.strip())
