"""What a caller or an operator can do about a script or a letter that was not read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ocrtet_document.text.languages import LANGUAGES, Language
from ocrtet_ocr.language.tags import how_to_load, is_automatic
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.state import ForeignLine, PageState

_SCRIPTS = {
    "ru": "Cyrillic", "el": "Greek", "ar": "Arabic", "hi": "Devanagari", "th": "Thai",
    "ja": "Japanese", "ko": "Korean", "ta": "Tamil", "te": "Telugu",
}  # fmt: skip
ACCENTED = LANGUAGES["de"]
"""A recogniser that reads this language has the accents and currency signs of the others too."""


def remedy_for_script(
    page: PageState, foreign: Sequence[ForeignLine], loaded: Sequence[Reader]
) -> str:
    """`foreign` are the lines in question, as far as they showed signs of another script."""
    return " ".join(_sentences_for_script(page, foreign, loaded))


def remedy_for_letters(language: Language | None, loaded: Sequence[Reader]) -> str:
    """For those that a page's recogniser lacks."""
    reader = next((x for x in loaded if x.reads(language or ACCENTED)), None)
    if not reader:
        return how_to_load(language or ACCENTED)
    if not reader.is_available():
        return reader.problem
    return f"Pass language={(language or ACCENTED).tag} for a recogniser that has them."


def _sentences_for_script(
    page: PageState, foreign: Sequence[ForeignLine], loaded: Sequence[Reader]
) -> Iterator[str]:
    is_any = not foreign or not all(line.scripts for line in foreign)
    suspected = {script for line in foreign for script in line.scripts}
    if len(loaded) > 1 and not is_automatic(page.options.language):
        yield "Pass language=auto to try the other recognisers."
    elif len(loaded) > 1 and not foreign:
        yield "If you know their language, name it in the option language."
    if unavailable := list(dict.fromkeys(x for line in foreign for x in line.unavailable)):
        yield unavailable[0].problem
    if rest := ", ".join(reader.model for reader in unavailable[1:]):
        yield f"These could not be had either: {rest}."
    absent = [
        f"{tag} for {name}"
        for tag, name in _SCRIPTS.items()
        if (is_any or LANGUAGES[tag].script in suspected)
        and not any(reader.reads(LANGUAGES[tag]) for reader in loaded)
    ]
    if absent:
        yield f"Start the server without --languages, or add to its list: {', '.join(absent)}."
    if is_any:
        yield "A script that no PP-OCR model reads, such as Hebrew, needs a recogniser of your own."
