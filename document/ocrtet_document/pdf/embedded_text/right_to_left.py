"""Put a line with Arabic or Hebrew from the order in which it is drawn into reading order."""

from __future__ import annotations

import unicodedata
from typing import NamedTuple

from ocrtet_document.text.bidi import mirrored, reordered

_OPENING, _CLOSING = "([{«", ")]}»"


class Piece(NamedTuple):
    """A glyph or a space, and its place along the line."""

    text: str
    start: float
    end: float
    font: int


def in_reading_order(pieces: list[Piece]) -> list[Piece]:
    pieces = _with_marks_attached(pieces)
    order = reordered([piece.text for piece in pieces])
    return _with_brackets_facing([pieces[index] for index, _ in order])


def _with_marks_attached(pieces: list[Piece]) -> list[Piece]:
    """Sort from the left, and join each vowel sign to the letter that it is drawn on."""
    marks = [piece for piece in pieces if unicodedata.combining(piece.text[0])]
    letters = sorted(set(pieces) - set(marks), key=lambda piece: piece.start + piece.end)
    if not letters:
        return pieces
    for mark in marks:
        middle = (mark.start + mark.end) / 2

        def distance(n: int, middle: float = middle) -> tuple[bool, float]:
            letter = letters[n]
            return letter.text == " ", max(letter.start - middle - 0.5, middle - letter.end + 0.5)

        index = min(range(len(letters)), key=distance)
        letters[index] = letters[index]._replace(text=letters[index].text + mark.text)
    return letters


def _with_brackets_facing(pieces: list[Piece]) -> list[Piece]:
    """Make pairs of brackets open first. Some PDFs store their shape, and others their meaning."""
    brackets = [n for n, piece in enumerate(pieces) if piece.text in _OPENING + _CLOSING]
    for first, second in zip(brackets[::2], brackets[1::2], strict=False):
        shapes = {pieces[n].text for n in (first, second)}
        if pieces[first].text in _CLOSING or len(shapes) == 1:
            opening = min(shapes | {mirrored(x) for x in shapes})
            if len(brackets) == 2 or len(shapes) == 2:
                pieces[first] = pieces[first]._replace(text=opening)
                pieces[second] = pieces[second]._replace(text=mirrored(opening))
    return pieces
