"""Restore the full stops, colons and brackets that a recogniser with `skips_latin` leaves out.

Each stands clear of the letters, with no other ink above or below it, and has a simple shape.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.state import LineState, PageState

_CONFIDENCE = 0.8  # of a restored mark
# In heights of the line.
_WIDEST_MARK = 0.3
_DOT_SIZES = (0.05, 0.2)
_TALLEST_COLON = 0.4
_ON_BASELINE = 0.09
_SHORTEST_BRACKET = 0.45
_BOW = 0.05  # how far a bracket's middle stands out from its ends
_NEAR = 0.3


def restore_punctuation(page: PageState) -> PageState:
    if not page.profile.skips_latin:
        return page
    return page.with_lines(line.with_reading(_with_marks(page, line)) for line in page.lines)


def _with_marks(page: PageState, line: LineState) -> Reading:
    characters = list(line.reading.characters)
    if sum(c.text.isalpha() and not c.text.isascii() for c in characters) < 3:
        return line.reading
    near = _NEAR / page.crop(line).aspect
    for mark in _marks(page.ink(line)):
        close = [c for c in characters if abs(c.middle - mark.middle) < near and c.text != " "]
        under = [c for c in close if mark.start <= c.middle <= mark.end]
        # A dot beside a digit may be the Arabic zero.
        is_read = any(not c.text.isalpha() for c in close) or (mark.text in "()" and under)
        if not is_read and page.allows(mark.text):
            # In visual order, the mark joins its own word, and a space separates it from the next.
            so_far, space = (
                Reading(characters),
                Character(" ", _CONFIDENCE, mark.middle, mark.middle),
            )
            before, after = so_far.within(0, mark.middle), so_far.within(mark.middle + 1e-6, 1)
            characters = [*before, *((mark, space) if mark.text == ")" else (space, mark)), *after]
    return line.reading.with_characters(characters)


def _marks(ink: LineInk) -> Iterator[Character]:
    baseline = ink.mask.sum(axis=1).argmax() / LINE_HEIGHT  # where joined letters run
    for run in ink.runs():
        is_narrow = run.stop - run.start < _WIDEST_MARK * LINE_HEIGHT
        if is_narrow and (text := _mark_in(ink, run, float(baseline))):
            yield Character(text, _CONFIDENCE, ink.place(run.start), ink.place(run.stop))


def _mark_in(ink: LineInk, run: slice, baseline: float) -> str | None:
    pieces = ink.components[slice(*np.searchsorted(ink.components[:, 0], (run.start, run.stop)))]
    left, top, right, bottom = pieces[np.argsort(pieces[:, 1])].T / LINE_HEIGHT
    short, long = np.sort([right - left, bottom - top], axis=0)
    if ((short >= _DOT_SIZES[0]) & (long <= _DOT_SIZES[1]) & (long < 1.5 * short)).all():
        if abs((top[-1] + bottom[-1]) / 2 - baseline) > _ON_BASELINE:
            return None
        return (
            "."
            if len(top) == 1
            else ":"
            if len(top) == 2 and np.ptp(top) < _TALLEST_COLON
            else None
        )
    if (
        len(top) > 1
        or bottom[0] - top[0] < _SHORTEST_BRACKET
        or bottom[0] < baseline + _ON_BASELINE
    ):
        return None
    rows = ink.mask[:, run][ink.mask[:, run].any(axis=1)]
    path = (rows * np.arange(rows.shape[1])).sum(axis=1) / rows.sum(axis=1) / LINE_HEIGHT
    first, middle, last = path[1], path[len(path) // 2], path[-2]
    if abs(first - last) > _BOW or abs(middle - (first + last) / 2) < _BOW:
        return None
    return "(" if middle < first else ")"
