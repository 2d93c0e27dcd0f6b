"""A line's words as its `text` has them, for filling regions and cells."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ocrtet_client import Box, Line
from ocrtet_document.text.scripts import runs_right_to_left as runs_right_to_left


class PlacedWord(NamedTuple):
    text: str
    box: Box
    spaced: bool
    """Whether a space comes before it in its line."""


def words_of(line: Line) -> list[PlacedWord]:
    """A user's step may have changed the text and not the words. What it hid stays hidden."""
    placed, end = [], 0
    for word in line.words:
        start = line.text.find(word.text, end)
        if start < 0 or line.text[end:start].strip():
            break
        placed.append(PlacedWord(word.text, word.box, start > end))
        end = start + len(word.text)
    if len(placed) == len(line.words) and not line.text[end:].strip():
        return placed
    found = list(re.finditer(r"\S+", line.text))
    if len(found) == len(line.words):
        return [
            PlacedWord(m[0], x.box, m.start() > 0) for m, x in zip(found, line.words, strict=True)
        ]
    count, from_right = len(line.text), runs_right_to_left(line.text)
    spans = [(count - m.end(), count - m.start()) if from_right else m.span() for m in found]
    return [
        PlacedWord(m[0], _part(line.box, start / count, end / count), m.start() > 0)
        for m, (start, end) in zip(found, spans, strict=True)
    ]


def cell_text(words: Iterable[tuple[int, int, PlacedWord]]) -> str:
    """Of words in reading order, each with its line and its place in that."""
    text, last = "", None
    for line, place, word in words:
        if last and (line, place - 1) == last[:2]:
            text += " " * word.spaced
        elif last:
            text += " " if on_one_row(last[2].box, word.box) else "\n"
        text, last = text + word.text, (line, place, word)
    return text


def on_one_row(first: Box, second: Box) -> bool:
    (x0, y0), (x1, y1) = first[0], first[3]
    down, (x, y) = (x1 - x0, y1 - y0), (centre(second)[n] - centre(first)[n] for n in (0, 1))
    return abs(x * down[0] + y * down[1]) <= 0.45 * (down[0] ** 2 + down[1] ** 2)


def centre(box: Box) -> tuple[float, float]:
    return sum(x for x, _ in box) / 4, sum(y for _, y in box) / 4


def _part(box: Box, start: float, end: float) -> Box:
    def between(a: tuple[int, int], b: tuple[int, int], share: float) -> tuple[int, int]:
        return round(a[0] + share * (b[0] - a[0])), round(a[1] + share * (b[1] - a[1]))

    a, b, c, d = box
    return between(a, b, start), between(a, b, end), between(d, c, end), between(d, c, start)
