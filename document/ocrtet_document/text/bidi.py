"""Convert Arabic and Hebrew from the order on the page (visual) to reading order (logical).

Unicode's algorithm goes from logical to visual order, and has no exact inverse. Here a date, a
phone number or an amount always stays as it is printed from the left.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

_OPENING, _CLOSING = "([{«‹<", ")]}»›>"
_MIRRORED = str.maketrans(_OPENING + _CLOSING, _CLOSING + _OPENING)
# The patterns below match a string that has one symbol for each glyph's bidirectional class.
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "ES": "-", "CS": ".", "ET": "$"}
_OWN_KINDS = dict.fromkeys("%٪", "%") | dict.fromkeys("([{", "(") | dict.fromkeys(")]}", ")")
_NUMBER = r"(?:(?<![^ (])-)?\$*9+(?:[.-]9+)*[$%]*"
_LATIN = r"L(?:[^R()]*(?:[L9]|\([^R()]*\)))*[$%]*(?:(?<=L)--)?"
_LEFT_TO_RIGHT = re.compile(rf"(?:{_NUMBER}[.-]?)?{_LATIN}|{_NUMBER}")
_RIGHT_TO_LEFT = re.compile("R(?:[^L]*R)?")


def is_read_from_right(text: str) -> bool:
    """Whether text in reading order begins with a right-to-left letter, or has mostly those."""
    letters = "" if text.isascii() else re.sub("[^LR]", "", _kinds(text))
    return letters.startswith("R") or 2 * letters.count("R") > len(letters)


def reordered(glyphs: Sequence[str], on_right_to_left_page: bool = False) -> list[tuple[int, str]]:
    """Take glyphs from left to right, and return each one's index and text in reading order.

    In right-to-left text a bracket means the mirror image of its shape, so it is mirrored.
    """
    kinds, items = _kinds(glyphs), list(enumerate(glyphs))
    if "R" not in kinds:
        return items
    starts_at_right = kinds.rfind("R") > kinds.rfind("L")
    if kinds.count("R") >= kinds.count("L") or (starts_at_right and on_right_to_left_page):
        return _reversed(items, kinds)
    for run in _RIGHT_TO_LEFT.finditer(kinds):
        span = slice(*run.span())
        items[span] = _reversed(items[span], kinds[span])
    return items


def mirrored(text: str) -> str:
    return text.translate(_MIRRORED)


def _kinds(glyphs: Sequence[str]) -> str:
    return "".join(_kind(glyph[0]) for glyph in glyphs)


def _kind(character: str) -> str:
    kind = unicodedata.bidirectional(character)
    if kind == "NSM":  # a vowel sign goes with its script
        return "R" if "\u0591" <= character <= "\u08ff" else "L"
    return _OWN_KINDS.get(character) or _KINDS.get(kind, " ")


def _reversed(items: list[tuple[int, str]], kinds: str) -> list[tuple[int, str]]:
    """Reverse all but numbers and Latin words, which always run from the left."""
    result = [(index, mirrored(glyph)) for index, glyph in items]
    for run in _LEFT_TO_RIGHT.finditer(kinds):
        result[slice(*run.span())] = items[slice(*run.span())][::-1]
    return result[::-1]
