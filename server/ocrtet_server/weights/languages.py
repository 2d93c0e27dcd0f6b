"""Choose the recognisers that read beside the model's own, and when each is loaded."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable

from ocrtet.weights.manifest import Entry, Manifest
from ocrtet_client import SetupError
from ocrtet_document.text.languages import LANGUAGES, Language
from ocrtet_ocr.networks.profiles import profile_of
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import (
    MODELS,
    RECOGNIZERS,
    SECOND,
    TABLE_NETWORKS,
    recognizer_for,
)
from ocrtet_server.weights.download import DownloadFailed
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER, own_network, requested_languages
from ocrtet_server.weights.prepare import converted_in, folder_for
from ocrtet_server.weights.sources import ocr_networks

log = logging.getLogger("ocrtet")


def has_second_reader(config: WeightsConfig) -> bool:
    """Whether v6 is to check the model's recogniser.

    That is so only for the published PP-OCRv4: a fine-tuned one knows its documents better.
    """
    if requested_languages(config).nothing:
        return False
    entry, stock = _entry("recognizer", config), "ppocr-v4"
    return entry.model == stock and entry.source_sha256 == MODELS[stock].recognizer.sha256


def extra_recognizers(config: WeightsConfig) -> list[str]:
    """Prepare the recognisers that are loaded at the start, and return their names.

    Those are the ones that --languages lists. Without a list, they are the user's own ones in a
    converted folder.
    """
    requested = requested_languages(config)
    if requested.nothing:
        return []
    converted = converted_in(config).networks
    names = [*map(own_network, requested.own)] + [
        name
        for name, entry in converted.items()
        if name.startswith(EXTRA_RECOGNIZER) and name not in RECOGNIZERS
        if requested.on_demand
        or requested.everything
        or any(_can_read(entry, language) for language in requested.languages)
    ]
    if requested.on_demand:
        return names
    entries = {name: _entry(name, config) for name in ["recognizer", *names]}
    for language, path in requested.own.items():
        if not _can_read(entries[own_network(language)], language):
            raise SetupError(
                f"{path} cannot spell {language.name}: its alphabet lacks some of "
                f"{language.letters}. Check the tag before the = in --languages."
            )
    for language in requested.languages:
        if not any(_can_read(entry, language) for entry in entries.values()):
            name = recognizer_for(language)
            if not name:
                raise SetupError(
                    f"No recogniser in the catalogue reads {language.name}. If you have one, pass "
                    f"--languages {language.tag}=PATH."
                )
            entries[name] = _entry(name, config)
    others = _missing_from(entries.values()) if requested.everything else []
    return [*list(entries)[1:], *_obtainable([x for x in others if x not in entries], config)]


def on_demand_recognizers(config: WeightsConfig, loaded: Collection[str]) -> list[str]:
    """Name those that may be loaded later, given the extra ones that are `loaded` at the start."""
    requested = requested_languages(config)
    if not (requested.on_demand or requested.everything):
        return []
    entries = [_entry(name, config) for name in ("recognizer", *loaded)]
    return [name for name in _missing_from(entries) if name not in loaded]


def every_network(config: WeightsConfig) -> list[str]:
    """Prepare all that a server with these settings could need, and return the names.

    One that the server can do without is left out, with a warning, if it cannot be had.
    """
    listed = extra_recognizers(config)
    second = [SECOND] if has_second_reader(config) and SECOND not in listed else []
    scripts = on_demand_recognizers(config, listed) if requested_languages(config).on_demand else []
    optional = dict.fromkeys([*second, "layout", *TABLE_NETWORKS, *scripts])
    return [*ocr_networks(config), *listed, *_obtainable(optional, config)]


def _missing_from(entries: Collection[Entry]) -> list[str]:
    """The catalogue's recognisers for the languages that none of these can spell."""
    alphabets = [(profile_of(entry).scripts, frozenset(entry.labels)) for entry in entries]
    unread = (x for x in LANGUAGES.values() if not any(x.is_read_with(*a) for a in alphabets))
    needed = set(map(recognizer_for, unread))
    return [name for name in RECOGNIZERS if name in needed]


def _obtainable(names: Iterable[str], config: WeightsConfig) -> list[str]:
    found = []
    for name in names:
        try:
            folder_for(name, config)
            found.append(name)
        except (SetupError, OSError) as error:
            cause = (
                f"Cannot download {error.causes}." if isinstance(error, DownloadFailed) else error
            )
            log.warning("Going on without %s. %s", _purpose(name), cause)
    return found


def _purpose(name: str) -> str:
    if name == SECOND:
        return "PP-OCRv6, which reads accents, currency signs and Japanese"
    if languages := [x.name for x in LANGUAGES.values() if recognizer_for(x) == name]:
        return f"the recogniser for {', '.join(languages)}"
    if name in TABLE_NETWORKS:
        return f"the network {name}, which makes tables more exact"
    return "the layout network, which Markdown and tables need"


def _entry(name: str, config: WeightsConfig) -> Entry:
    return Manifest.read(folder_for(name, config)).networks[name]


def _can_read(entry: Entry, language: Language) -> bool:
    return language.is_read_with(profile_of(entry).scripts, entry.labels)
