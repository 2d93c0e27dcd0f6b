"""Boxes for the words of a corrected line."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Box, Cell, Line, Word
from ocrtet_document.text.scripts import is_unspaced, runs_right_to_left

# Of a run's natural width: with less room it shares its neighbours', and it takes no more.
_TIGHTEST, _LOOSEST = 0.7, 1.3


class TypedWord(NamedTuple):
    text: str
    spaced: bool
    """Whether a space comes before it."""
    old: Word | None = None
    """The word that it stands for."""
    keeps_box: bool = False
    cell: Cell | None = None


class Frame:
    """Coordinates in which a line is read along the first axis, whatever its direction."""

    def __init__(self, line: Line) -> None:
        along = complex(*np.subtract(line.box[1], line.box[0])) or 1
        self._upright = along / abs(along)
        (x0, y0), (x1, y1) = self._turned(line.box).min(axis=0), self._turned(line.box).max(axis=0)
        is_vertical = y1 - y0 > 2 * (x1 - x0) and any(map(is_unspaced, line.text))
        forward = -1 if runs_right_to_left(line.text) else 1
        self._axes = np.array([[0, 1], [1, 0]] if is_vertical else [[forward, 0], [0, 1]])

    def extents(self, boxes: Sequence[Box]) -> Array:
        """[N, 4]: each box's start, top, end and bottom."""
        corners = self._turned(boxes).reshape(-1, 4, 2) @ self._axes
        return np.hstack([corners.min(axis=1), corners.max(axis=1)])

    def box(self, start: float, top: float, end: float, bottom: float) -> Box:
        (x0, y0), (x1, y1) = np.sort(np.array([(start, top), (end, bottom)]) @ self._axes, axis=0)
        corners = (complex(*x) * self._upright for x in ((x0, y0), (x1, y0), (x1, y1), (x0, y1)))
        a, b, c, d = ((round(z.real), round(z.imag)) for z in corners)
        return a, b, c, d

    def _turned(self, points: object) -> Array:
        turned = np.reshape(np.asarray(points, float), (-1, 2)) @ [1, 1j] / self._upright
        return np.column_stack([turned.real, turned.imag])


def width_of(text: str) -> int:
    """In Latin letters."""
    return len(text) + sum(map(is_unspaced, text))


def word_boxes(line: Line, typed: Sequence[TypedWord]) -> list[Box]:
    """`line` has its new text, and still its old words.

    Words that do not keep their boxes go into the gap between those that do. Where that is too
    narrow, they share it with their neighbours, since PDF viewers drop squeezed letters.
    """
    frame = Frame(line)
    (whole,) = frame.extents([line.box])
    old = frame.extents([word.box for word in line.words] or [line.box])
    spans = frame.extents([x.old.box if x.old else line.box for x in typed])[:, ::2]
    ends = list(accumulate(x.spaced + width_of(x.text) for x in typed))
    starts = [end - width_of(x.text) for end, x in zip(ends, typed, strict=True)]
    letters = sum(width_of(word.text) for word in line.words)
    letter = (old[:, 2] - old[:, 0]).sum() / letters if letters else 0
    keeps = [x.keeps_box for x in typed]

    def room(first: int, last: int) -> tuple[float, float]:
        space = letter / 2
        return (
            spans[first - 1, 1] + space * typed[first].spaced if first else whole[0],
            spans[last + 1, 0] - space * typed[last + 1].spaced if last < final else whole[2],
        )

    last, final = -1, len(typed) - 1
    for first in range(len(typed)):
        if first <= last or keeps[first]:
            continue
        last, step = first, 1
        while True:
            while last < final and not keeps[last + 1]:
                last += 1
            (start, end), needed = room(first, last), letter * (ends[last] - starts[first])
            if end - start >= _TIGHTEST * needed or (first, last) == (0, final):
                break
            first, last, step = max(0, first - step), min(final, last + step), 2 * step
        if end - start > _LOOSEST * needed > 0:
            wanted = _wanted_start(typed, spans, first, last, end - needed)
            start = min(max(start, wanted), end - needed)
            end = start + needed
        places = np.transpose([starts[first : last + 1], ends[first : last + 1]])
        spans[first : last + 1] = np.interp(places, (starts[first], ends[last]), (start, end))
        keeps[first : last + 1] = [False] * (last + 1 - first)
    # The old words give the height at each place, so new ones follow a line that bends.
    old = old[np.argsort(old[:, 0])]
    middles = old[:, ::2].mean(axis=1)
    tops, bottoms = (np.interp(spans.mean(axis=1), middles, old[:, n]) for n in (1, 3))
    return [
        x.old.box
        if x.old and keeps[n]
        else frame.box(spans[n, 0], tops[n], spans[n, 1], bottoms[n])
        for n, x in enumerate(typed)
    ]


def _wanted_start(
    typed: Sequence[TypedWord], spans: Array, first: int, last: int, latest: float
) -> float:
    """Where the old words began, or else beside the neighbour in the same cell."""
    if replaced := [spans[n, 0] for n in range(first, last + 1) if typed[n].old]:
        return float(min(replaced))
    return -np.inf if first and typed[first - 1].cell is typed[first].cell else latest
