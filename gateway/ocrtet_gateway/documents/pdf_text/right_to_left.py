"""A line with Arabic or Hebrew, from the order in which it is drawn to that in which it is read."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

_OPENING, _CLOSING = "([{«", ")]}»"
_MIRRORED = str.maketrans(_OPENING + _CLOSING, _CLOSING + _OPENING)
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "ES": ".", "CS": ".", "ET": "%"}
_NUMBER = r"%*9+(?:\.9+)*%*"
_LEFT_TO_RIGHT = re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[L9]%*)?|{_NUMBER}")


class Piece(NamedTuple):
    """A glyph or a space, and its place along the line."""

    text: str
    start: float
    end: float
    font: int


def in_reading_order(pieces: list[Piece]) -> list[Piece]:
    pieces = _with_marks_attached(pieces)
    kinds = "".join(_KINDS.get(unicodedata.bidirectional(x.text[0]), " ") for x in pieces)
    if kinds.count("R") < kinds.count("L") and re.fullmatch("[^R]*L.*", kinds):
        for run in re.finditer("R(?:[^L]*R)?", kinds):  # a quotation in a left-to-right line
            own = slice(*run.span())
            pieces[own] = _reversed(pieces[own], kinds[own])
        return pieces
    return _with_brackets_facing(_reversed(pieces, kinds))


def _with_marks_attached(pieces: list[Piece]) -> list[Piece]:
    """From the left, with each vowel sign joined to the letter that it is drawn on."""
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


def _reversed(pieces: list[Piece], kinds: str) -> list[Piece]:
    """Numbers and Latin words run from the left even here."""
    pieces = list(pieces)
    for run in _LEFT_TO_RIGHT.finditer(kinds):
        pieces[slice(*run.span())] = pieces[slice(*run.span())][::-1]
    return pieces[::-1]


def _with_brackets_facing(pieces: list[Piece]) -> list[Piece]:
    """Some PDFs give a bracket's shape and others its meaning. A pair shows which."""
    brackets = [n for n, piece in enumerate(pieces) if piece.text in _OPENING + _CLOSING]
    for first, second in zip(brackets[::2], brackets[1::2], strict=False):
        shapes = {pieces[n].text for n in (first, second)}
        if pieces[first].text in _CLOSING or len(shapes) == 1:
            opening = min(shapes | {x.translate(_MIRRORED) for x in shapes})
            if len(brackets) == 2 or len(shapes) == 2:
                pieces[first] = pieces[first]._replace(text=opening)
                pieces[second] = pieces[second]._replace(text=opening.translate(_MIRRORED))
    return pieces
