"""The names of networks: from the catalogue, installed packages, networks.py and --languages."""

from __future__ import annotations

import runpy
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from ocrtet.weights.registry import NetworkSpec, registered_networks
from ocrtet_client import SetupError
from ocrtet_document.text.languages import Language
from ocrtet_ocr.language.tags import find_language, unknown_language
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import NETWORKS

DEFINITIONS = "networks.py"
"""A file of `register_network` calls, beside a model's config.pbtxt."""
OCR_NETWORKS = ("detector", "recognizer")
EXTRA_RECOGNIZER = "recognizer_"
"""The prefix of the names of the networks that --languages adds."""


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


class RequestedLanguages(NamedTuple):
    everything: bool
    """Whether `all` was given, which loads every recogniser at the start."""
    nothing: bool
    """Whether `none` was given, which leaves the model by itself."""
    languages: list[Language]
    own: dict[Language, Path]
    """The languages given as TAG=PATH, each with the path of the user's recogniser."""

    @property
    def on_demand(self) -> bool:
        """Whether nothing was given, so that each recogniser is loaded when a page needs it."""
        return not any(self)


def requested_languages(config: WeightsConfig) -> RequestedLanguages:
    words, languages, own = set(), [], {}
    for item in (x.strip() for value in config.languages for x in value.split(",")):
        tag, has_path, path = item.partition("=")
        if item.lower() in ("all", "none", "auto", ""):
            words.add(item.lower())
        elif not (language := find_language(tag)):
            raise SetupError(f"--languages: {unknown_language(tag)}")
        elif has_path:
            own[language] = Path(path.strip()).expanduser().absolute()
        else:
            languages.append(language)
    if "none" in words and (languages or own or "all" in words):
        raise SetupError("--languages has both none and a language; give one or the other.")
    return RequestedLanguages("all" in words, "none" in words, languages, own)


def own_network(language: Language) -> str:
    """Name the network that is made from the user's recogniser for this language."""
    return EXTRA_RECOGNIZER + language.tag.lower().replace("-", "_")
