"""Struck-out text inside a document's parts.

Each struck character is followed by Unicode's combining stroke. The mark thus travels with its
text through all joining, and a struck figure matches no pattern for a number.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ocrtet_document.text.words import PlacedWord

STROKE = "\u0336"
_RUN = re.compile(f"(\\S{STROKE}(?: ?\\S{STROKE})*)")


def with_strokes(word: PlacedWord) -> PlacedWord:
    if not word.struck_out:
        return word
    return word._replace(text="".join(c + STROKE for c in without_strokes(word.text)))


def without_strokes(text: str) -> str:
    return text.replace(STROKE, "")


def runs_of(text: str) -> Iterator[tuple[str, bool]]:
    """The pieces of the text without their strokes, each with whether it is struck out."""
    for number, piece in enumerate(_RUN.split(text) if STROKE in text else [text]):
        if piece := without_strokes(piece):
            yield piece, bool(number % 2)


def with_tildes(text: str) -> str:
    """For where no markup is understood: `~~24~~`, as Markdown would have it."""
    return "".join(f"~~{piece}~~" if is_struck else piece for piece, is_struck in runs_of(text))
