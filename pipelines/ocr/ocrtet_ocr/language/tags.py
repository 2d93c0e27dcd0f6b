"""Find a language by any of its names, and say how to load its recogniser."""

from __future__ import annotations

import re

from ocrtet_client import InvalidOptions
from ocrtet_document.text.languages import LANGUAGES, Language

WITHOUT_RECOGNIZER = ("he", "vi")
"""No PP-OCR model has all their letters."""

_BY_SPELLING = {
    spelling.lower(): language
    for language in LANGUAGES.values()
    for spelling in (language.tag, language.name, *language.aliases.split())
}


def find_language(spelling: str) -> Language | None:
    """In any case. A region, as in `pt-BR`, changes nothing; a script must be the language's."""
    parts = spelling.strip().lower().replace("_", "-").split("-")
    for count in range(len(parts), 0, -1):
        if language := _BY_SPELLING.get("-".join(parts[:count])):
            scripts = {x.title() for x in parts[count:] if len(x) == 4 and x.isalpha()}
            return language if scripts <= {language.script} else None
    return None


def unknown_language(spelling: str) -> str:
    """The message for one that `find_language` does not know."""
    known = ", ".join(f"{language.tag} ({language.name})" for language in LANGUAGES.values())
    return f"Unknown language {spelling[:40]!r}; choose from {known}."


def is_automatic(option: str) -> bool:
    return option.strip().lower() == "auto"


def languages_in(option: str) -> list[Language]:
    """Those that the option `language` names: none for `auto`."""
    languages = []
    for spelling in [] if is_automatic(option) else re.split("[,+]", option.strip(" ,")):
        if not (language := find_language(spelling)):
            raise InvalidOptions(f"Option 'language': {unknown_language(spelling)}")
        languages.append(language)
    return languages


def how_to_load(language: Language) -> str:
    if language.tag in WITHOUT_RECOGNIZER:
        return (
            f"No PP-OCR model reads {language.name}; if you have a recogniser for it, start the "
            f"server with --languages {language.tag}=PATH."
        )
    return f"Start the server with --languages {language.tag}, or without that flag."
