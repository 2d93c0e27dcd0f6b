"""Choose the recognisers that --languages needs in addition to the model's own."""

from __future__ import annotations

import logging

from ocrtet.weights.manifest import Entry, Manifest
from ocrtet_client import SetupError
from ocrtet_ocr.language.tags import LANGUAGES, Language
from ocrtet_ocr.networks.profiles import profile_of
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import MODELS, recognizer_for
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER, own_network, requested_languages
from ocrtet_server.weights.prepare import converted_in, folder_for

log = logging.getLogger("ocrtet")


def has_second_reader(config: WeightsConfig) -> bool:
    """Whether v6 is to check the model's recogniser.

    That is so only for the published PP-OCRv4: a fine-tuned one knows its documents better.
    """
    if requested_languages(config).nothing:
        return False
    return _entry("recognizer", config).source_sha256 == MODELS["ppocr-v4"].recognizer.sha256


def extra_recognizers(config: WeightsConfig) -> list[str]:
    """Prepare these networks and return their names. All those in a converted folder are used."""
    requested = requested_languages(config)
    if requested.nothing:
        return []
    converted = converted_in(config).networks
    names = [
        *map(own_network, requested.own),
        *(x for x in converted if x.startswith(EXTRA_RECOGNIZER)),
    ]
    if not (names or requested.languages or requested.everything):
        return []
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
    if requested.everything:
        _add_all_others(entries, config)
    return list(entries)[1:]


def _add_all_others(entries: dict[str, Entry], config: WeightsConfig) -> None:
    """For --languages all. A failed download gives a warning, and does not stop the server."""
    unread = [x for x in LANGUAGES.values() if not any(_can_read(e, x) for e in entries.values())]
    for name in filter(None, dict.fromkeys(map(recognizer_for, unread))):
        try:
            entries[name] = _entry(name, config)
        except SetupError as error:
            lost = ", ".join(x.name for x in unread if recognizer_for(x) == name)
            log.warning("%s will not be read. %s", lost, error)


def _entry(name: str, config: WeightsConfig) -> Entry:
    return Manifest.read(folder_for(name, config)).networks[name]


def _can_read(entry: Entry, language: Language) -> bool:
    return language.is_read_with(profile_of(entry).scripts, entry.labels)
