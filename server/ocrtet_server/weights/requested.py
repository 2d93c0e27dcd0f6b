"""What the flag `--languages` asks for."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ocrtet_client import SetupError
from ocrtet_ocr.language.tags import Language, find_language, unknown_language
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER


class Requested(NamedTuple):
    everything: bool
    languages: list[Language]
    own: dict[Language, Path]
    """Those that come with a recogniser of the user's."""


def requested_in(config: WeightsConfig) -> Requested:
    everything, languages, own = False, [], {}
    for item in (x.strip() for value in config.languages for x in value.split(",")):
        spelling, has_path, path = item.partition("=")
        if item.lower() in ("all", "auto", ""):
            everything |= item.lower() == "all"
        elif not (language := find_language(spelling)):
            raise SetupError(f"--languages: {unknown_language(spelling)}")
        elif has_path:
            own[language] = Path(path.strip()).expanduser().absolute()
        else:
            languages.append(language)
    return Requested(everything, languages, own)


def own_network(language: Language) -> str:
    """The name of the network that is the user's recogniser for it."""
    return EXTRA_RECOGNIZER + language.tag.lower().replace("-", "_")
