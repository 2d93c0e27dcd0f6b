"""Where a line has spaces, from the recogniser's probabilities and from gaps in the ink."""

from __future__ import annotations

import math
import re
from itertools import pairwise
from statistics import fmean, median

from ocrtet import Array
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.readings import Token

# The probability of a space that it takes to make one.
_SPACE = 0.2
_INSIDE_FIELD = 0.7
"""Where it would split an amount, an address or a file name."""
_BESIDE_CJK = 0.5
_UNLIKELY = 0.98
# PP-OCRv4 saw little spaced text in training. Between words it mostly prefers the blank, but gives
# the space a probability that it gives it nowhere else. These apply with `infer_spaces`.
_HINT = 0.04
_HINT_BEFORE_J = 0.015  # its hook reaches back under the space, and hides the gap
_HINT_AT_GAP = 0.004

_PLAIN_GAP = 0.45
"""Of the line's height. Any model may miss the space between two cells that share a box."""

_NARROW = frozenset("1Iijl")
_TWO_DECIMAL_MARKS = re.compile(r"\d([.,])(?=(\d+)\1(\d+))")


def find_spaces(tokens: list[Token], columns: Array, height: float, infer: bool) -> list[float]:
    """For each token but the last, the confidence of a space after it, or 0 for none.

    `height` is in columns.
    """
    space, pairs = columns["latin"][:, -1].tolist(), list(pairwise(tokens))
    hints = [max(space[a.last + 1 : b.first], default=0.0) for a, b in pairs]
    paper = columns["gap"].tolist()
    gaps, numbers = _wide_gaps(pairs, paper, height), _digits_in_step(pairs, hints)
    seams = _between_amounts("".join(token.text for token in tokens))
    spaces = []
    for index, (before, after) in enumerate(pairs):
        if is_cjk(before.text) and is_cjk(after.text):  # only where a character would fit
            needed = _BESIDE_CJK if after.centre - before.centre > 1.5 * height else 1.0
        elif is_cjk(before.text) or is_cjk(after.text):
            needed = _BESIDE_CJK
        elif numbers[index] or (before.text in "@_" and after.text.islower() and not gaps[index]):
            needed = _UNLIKELY
        elif index in seams and gaps[index]:
            needed = _HINT_AT_GAP
        elif _is_inside_field(before.text, after.text, gaps[index]):
            needed = _INSIDE_FIELD
        elif infer:
            needed = _inferred(before.text, after.text, gaps[index])
        elif gaps[index] and max(paper[before.last : after.first + 1]) > _PLAIN_GAP * height:
            needed = _HINT_AT_GAP
        else:
            needed = _SPACE
        hint = hints[index]
        spaces.append(0.0 if hint <= needed else 1.0 if hint > _HINT else 0.5)
    return spaces


def _between_amounts(text: str) -> set[int]:
    """Where a number would end, if two with equally many decimals have been read as one."""
    found = _TWO_DECIMAL_MARKS.finditer(text)
    return {x.end() + len(x[3]) - 1 for x in found if len(x[2]) > len(x[3])}


def _is_inside_field(before: str, after: str, wide_gap: bool) -> bool:
    """Signs that join the parts of a field leave blank paper, which can pass for a space."""
    if before in "_@" or after in "_@.,;%" or (before in ".," and after.isdigit()):
        return True
    return not wide_gap and ("/" in (before, after) or (before == "." and after.islower()))


def _inferred(before: str, after: str, wide_gap: bool) -> float:
    if before in "0123456789:/-" and after in "0123456789:/-":
        return _SPACE if not wide_gap else 3 * _HINT
    if wide_gap and (before.isalnum() or before in ",;") and (after.isalnum() or after in "-($"):
        return _HINT_AT_GAP
    return _HINT_BEFORE_J if after == "j" else _HINT


def _wide_gaps(pairs: list[tuple[Token, Token]], paper: list[float], height: float) -> list[bool]:
    """Which neighbours stand unusually far apart, by both their ink and their tokens.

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


def _digits_in_step(pairs: list[tuple[Token, Token]], hints: list[float]) -> list[bool]:
    """Which neighbours are a 1 and a digit, about as close as those within the line's numbers.

    Digits have one width, so a 1 leaves blank paper that can pass for a space. A real one
    adds half a digit to the step.
    """
    steps = [b.centre - a.centre if (a.text + b.text).isdigit() else math.inf for a, b in pairs]
    joined = [s for s, hint in zip(steps, hints, strict=True) if s < math.inf and hint < _HINT]
    pitch = fmean(joined) if joined else 0
    return [
        step < 1.25 * pitch and "1" in (a.text, b.text)
        for (a, b), step in zip(pairs, steps, strict=True)
    ]
