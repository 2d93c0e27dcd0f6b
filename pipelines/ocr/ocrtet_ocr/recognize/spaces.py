"""Where a line has spaces, from the recogniser's hints and from the paper itself."""

from __future__ import annotations

import math
from itertools import pairwise
from statistics import fmean, median

from ocrtet import Array
from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.readings import Peak

# PP-OCRv4 saw little spaced text in training: between words it mostly prefers the blank, but
# gives the space a share that it gives it nowhere else.
_SPACE_HINT = 0.04
_SPACE_HINT_IN_NUMBER = 0.15
_FAINT_HINT = 0.004
"""Enough, where the paper shows a gap far wider than those between the line's letters."""
_WEAK_HINT = 0.015
"""Enough before a j, whose hook reaches back under the space and hides the gap."""
_SURE_SPACE = 0.95
_NARROW = frozenset("1Iijl")
_NUMERIC = frozenset("0123456789.,:/-")


def find_spaces(peaks: list[Peak], columns: Array, height: float, infer: bool) -> list[bool]:
    """For each peak but the last, whether a space follows it.

    Without `infer`, only where the network itself finds a space likeliest.
    """
    space, pairs = columns["latin"][:, -1].tolist(), list(pairwise(peaks))
    hints = [max(space[a.last + 1 : b.first], default=0.0) for a, b in pairs]
    if not infer:
        return [
            _is_space(*pair, hint, False, height) and hint > 0.5
            for pair, hint in zip(pairs, hints, strict=True)
        ]
    wide_gap = _wide_gaps(pairs, columns["gap"].tolist(), height)
    return [
        _is_space(*pair, hint, gap, height) and not (in_step and hint < _SURE_SPACE)
        for pair, hint, gap, in_step in zip(
            pairs, hints, wide_gap, _digits_in_step(pairs, hints), strict=True
        )
    ]


def _wide_gaps(pairs: list[tuple[Peak, Peak]], paper: list[float], height: float) -> list[bool]:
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


def _digits_in_step(pairs: list[tuple[Peak, Peak]], hints: list[float]) -> list[bool]:
    """Which neighbours are a 1 and a digit, about as close as those within the line's numbers.

    Digits have one width, so a 1 leaves blank paper that can pass for a space. A real one
    adds half a digit to the step.
    """
    steps = [b.centre - a.centre if (a.text + b.text).isdigit() else math.inf for a, b in pairs]
    joined = [
        s for s, hint in zip(steps, hints, strict=True) if s < math.inf and hint < _SPACE_HINT
    ]
    pitch = fmean(joined) if joined else 0
    return [
        step < 1.25 * pitch and "1" in (a.text, b.text)
        for (a, b), step in zip(pairs, steps, strict=True)
    ]


def _is_space(before: Peak, after: Peak, hint: float, wide_gap: bool, height: float) -> bool:
    wide = is_cjk(before.text), is_cjk(after.text)
    if all(wide):  # only a gap that could hold another character
        return hint > 0.5 and after.centre - before.centre > 1.5 * height
    if any(wide):
        return hint > 0.5
    in_number = before.text in _NUMERIC and after.text in _NUMERIC
    if in_number:
        return hint > _SPACE_HINT_IN_NUMBER
    if wide_gap and before.text.isdigit() and after.text.islower():
        return hint > _FAINT_HINT / 20  # after a number, v4 hardly ever expects a space
    # A comma is followed by a space far more often than not, so its gap counts as a letter's does.
    ends_word = before.text.isalnum() or (before.text in ",;" and after.text.isalpha())
    if wide_gap and ends_word and after.text.isalnum():
        return hint > _FAINT_HINT
    return hint > (_WEAK_HINT if ends_word and after.text == "j" else _SPACE_HINT)
