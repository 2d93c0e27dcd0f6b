"""The recogniser's columns to characters, each with its place along the line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from ocrtet import Array
from ocrtet_ocr.scripts import is_cjk

BLANK = 0
LETTERS = ascii_letters
COLUMN = np.dtype(
    [
        ("best", np.int32),
        ("confidence", np.float32),
        ("latin", np.float32, len(LETTERS) + 2),
        ("gap", np.float32),
    ]
)
"""The network's three outputs, and the width in columns of the blank paper centred there."""

# PP-OCRv4 saw little spaced text in training: between words it mostly prefers the blank, but
# gives the space a share that it gives it nowhere else.
_SPACE_HINT = 0.04
_SPACE_HINT_IN_NUMBER = 0.15
_FAINT_HINT = 0.004
"""Enough, where the paper shows a gap far wider than those between the line's letters."""
_NARROW = frozenset("1Iijl")
_NUMERIC = frozenset("0123456789.,:/-")


class Character(NamedTuple):
    text: str
    confidence: float
    start: float
    """With `end`, in fractions of the line's length."""
    end: float


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    characters: Sequence[Character] = ()
    columns: Array = field(default_factory=lambda: np.empty(0, COLUMN))
    """What it was decoded from."""
    length: float = 0
    """The line's, in columns."""

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @property
    def confidence(self) -> float:
        inked = [c.confidence for c in self.characters if c.text != " "]
        return fmean(inked) if inked else 0.0

    @property
    def evidence(self) -> float:
        """How much was read, and how surely: a few confident characters count for little."""
        return sum(max(0.0, c.confidence - 0.5) for c in self.characters if c.text != " ")


class _Peak(NamedTuple):
    text: str
    confidence: float
    first: int
    last: int

    @property
    def centre(self) -> float:
        return (self.first + self.last + 1) / 2


def decode(columns: Array, alphabet: Sequence[str], length: float, height: float) -> Reading:
    """Greedy CTC. `length` and `height` are the line's, measured in columns.

    Class 0 is the blank, then comes the alphabet, and the last class is the space.
    """
    peaks = _peaks(columns, alphabet)
    if not peaks:
        return Reading()
    space, pairs = columns["latin"][:, -1].tolist(), list(pairwise(peaks))
    spaced = [
        _is_space(a, b, max(space[a.last + 1 : b.first], default=0.0), gaping, height)
        for (a, b), gaping in zip(
            pairs, _gaping(pairs, columns["gap"].tolist(), height), strict=True
        )
    ]
    spans = np.clip(_spans(peaks, spaced, height) / length, 0, 1).tolist()
    characters: list[Character] = []
    for peak, after_space, (start, end) in zip(peaks, [False, *spaced], spans, strict=True):
        if after_space:
            characters.append(Character(" ", 1.0, characters[-1].end, start))
        characters += [Character(letter, peak.confidence, start, end) for letter in peak.text]
    return Reading(characters, columns, length)


def _peaks(columns: Array, alphabet: Sequence[str]) -> list[_Peak]:
    best = columns["best"]
    firsts = np.flatnonzero(np.diff(best, prepend=-1))
    lasts = np.append(firsts[1:], len(best)) - 1
    confidences = np.maximum.reduceat(columns["confidence"], firsts)
    runs = zip(*(a.tolist() for a in (best[firsts], confidences, firsts, lasts)), strict=True)
    return [
        _Peak(alphabet[label - 1], min(confidence, 1.0), first, last)
        for label, confidence, first, last in runs
        if BLANK < label <= len(alphabet) and not alphabet[label - 1].isspace()
    ]


def _gaping(pairs: list[tuple[_Peak, _Peak]], paper: list[float], height: float) -> list[bool]:
    """Which neighbours stand unusually far apart, by both their ink and their peaks.

    In typewritten text a narrow letter leaves a wide gap too, but it keeps to the pitch.
    """
    gaps = [max(paper[a.last : b.first + 1]) for a, b in pairs]
    steps = [b.centre - a.centre for a, b in pairs]
    if len(pairs) < 5:
        return [False] * len(pairs)
    wide, far = max(1.8 * median(gaps) + 0.04 * height, 0.14 * height), 1.3 * median(steps)
    return [
        gap > wide and (step > far or gap > 1.8 * wide or not {a.text, b.text} & _NARROW)
        for (a, b), gap, step in zip(pairs, gaps, steps, strict=True)
    ]


def _is_space(before: _Peak, after: _Peak, hint: float, gaping: bool, height: float) -> bool:
    wide = is_cjk(before.text), is_cjk(after.text)
    if all(wide):  # only a gap that could hold another character
        return hint > 0.5 and after.centre - before.centre > 1.5 * height
    if any(wide):
        return hint > 0.5
    in_number = before.text in _NUMERIC and after.text in _NUMERIC
    if in_number:
        return hint > _SPACE_HINT_IN_NUMBER
    if gaping and before.text.isdigit() and after.text.islower():
        return hint > _FAINT_HINT / 20  # after a number, v4 hardly ever expects a space
    in_word = before.text.isalnum() and after.text.isalnum()
    return hint > (_FAINT_HINT if gaping and in_word else _SPACE_HINT)


def _spans(peaks: list[_Peak], spaced: list[bool], height: float) -> Array:
    """A character reaches half a pitch from its peak, and never past halfway to a neighbour."""
    centres = np.array([peak.centre for peak in peaks])
    wide = np.array([is_cjk(peak.text) for peak in peaks])
    steps, joined = np.diff(centres), ~np.array(spaced, bool)

    def pitch(among: Array, usual: float) -> float:
        seen = steps[joined & among[1:] & among[:-1]].tolist()
        return min(median(seen), 1.5 * usual) if seen else usual

    reach = np.where(wide, 0.5 * pitch(wide, 0.8 * height), 0.65 * pitch(~wide, 0.45 * height))
    middles = (centres[1:] + centres[:-1]) / 2
    starts = np.maximum(centres - reach, np.append(-np.inf, middles))
    ends = np.minimum(centres + reach, np.append(middles, np.inf))
    return np.stack([starts, ends], axis=1)
