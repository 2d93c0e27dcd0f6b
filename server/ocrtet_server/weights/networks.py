"""Find every registered network: the catalogue's, installed packages', and users' own."""

from __future__ import annotations

import runpy
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from ocrtet.weights.registry import NetworkSpec, registered_networks
from ocrtet_client import SetupError
from ocrtet_server.weights.catalogue import NETWORKS

DEFINITIONS = "networks.py"
"""A file of `register_network` calls, beside a model's config.pbtxt."""
OCR_NETWORKS = ("detector", "recognizer")
EXTRA_RECOGNIZER = "recognizer_"
"""How the names of the networks for `--languages` begin."""


def network_named(name: str) -> NetworkSpec:
    for entry_point in entry_points(group="ocrtet.networks"):
        entry_point.load()
    known = {**NETWORKS, **registered_networks()}
    if name not in known and name.startswith(EXTRA_RECOGNIZER):
        return replace(NETWORKS["recognizer"], name=name, role=name)
    if name not in known:
        raise SetupError(
            f"Unknown network {name!r}; choose from {', '.join(known)}, or register it in a "
            f"{DEFINITIONS} beside its model's config.pbtxt."
        )
    return known[name]


def load_definitions(model_folders: Iterable[Path]) -> None:
    for path in (folder / DEFINITIONS for folder in model_folders):
        if path.is_file():
            try:
                runpy.run_path(str(path))
            except Exception as error:
                raise SetupError(f"{path} fails ({type(error).__name__}: {error})") from None
