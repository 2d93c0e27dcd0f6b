"""The pass that puts back the stops, colons and brackets that the Arabic recogniser skips.

Each stands clear of the letters, with no other ink above or below it, and has a plain shape.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.coverage import ink_of
from ocrtet_ocr.recognize.draft import Draft, Line, Read

_CONFIDENCE = 0.8
# In heights of the line.
_DOT = (0.05, 0.2)
_ON_BASELINE = 0.09
_BRACKET = 0.45
_BOW = 0.05
_NEAR = 0.3


def restore_lost_marks(draft: Draft, read: Read) -> Draft:
    if not draft.profile.skips_latin:
        return draft
    return replace(
        draft, lines=[line.with_reading(_with_marks(draft, line)) for line in draft.lines]
    )


def _with_marks(draft: Draft, line: Line) -> Reading:
    characters = list(line.reading.characters)
    if sum(c.text.isalpha() and not c.text.isascii() for c in characters) < 3:
        return line.reading
    near = _NEAR / draft.strip(line, line.turn).aspect
    for mark in _marks(ink_of(draft, line)):
        close = [c for c in characters if abs(c.middle - mark.middle) < near and c.text != " "]
        under = [c for c in close if mark.start <= c.middle <= mark.end]
        # A dot beside a digit may be the Arabic zero.
        is_read = any(not c.text.isalpha() for c in close) or (mark.text in "()" and under)
        if not is_read and mark.text in (draft.characters or mark.text):
            characters = _with_mark(characters, mark)
    return line.reading.of(characters)


def _with_mark(characters: list[Character], mark: Character) -> list[Character]:
    """Joined to its own word and parted from the next, as the line is seen from the left."""
    line, space = Reading(characters), Character(" ", _CONFIDENCE, mark.middle, mark.middle)
    before, after = line.within(0, mark.middle), line.within(mark.middle + 1e-6, 1)
    return [*before, *((mark, space) if mark.text == ")" else (space, mark)), *after]


def _marks(ink: Array) -> Iterator[Character]:
    height, width = ink.shape
    baseline = int(ink.sum(axis=1).argmax())
    inked = np.flatnonzero(ink.any(axis=0))
    for run in np.split(inked, np.flatnonzero(np.diff(inked) > 1) + 1) if len(inked) else []:
        if len(run) < 0.3 * height and (text := _shape(ink[:, run], baseline)):
            yield Character(text, _CONFIDENCE, run[0] / width, (run[-1] + 1) / width)


def _shape(ink: Array, baseline: int) -> str | None:
    height = len(ink)
    blobs = cv2.connectedComponentsWithStats(np.ascontiguousarray(ink).view(np.uint8))[2][1:]
    _, top, wide, high = blobs[np.argsort(blobs[:, 1]), :4].T / height
    are_dots = np.minimum(wide, high).min() >= _DOT[0] and np.maximum(wide, high).max() <= _DOT[1]
    if are_dots and (np.maximum(wide / high, high / wide) < 1.5).all():
        if abs(top[-1] + high[-1] / 2 - baseline / height) > _ON_BASELINE:
            return None
        return "." if len(top) == 1 else ":" if len(top) == 2 and np.ptp(top) < 0.4 else None
    if len(top) > 1 or high[0] < _BRACKET or top[0] + high[0] < baseline / height + _ON_BASELINE:
        return None
    rows = ink[ink.any(axis=1)]
    path = (rows * np.arange(ink.shape[1])).sum(axis=1) / rows.sum(axis=1) / height
    first, middle, last = path[1], path[len(path) // 2], path[-2]
    if abs(first - last) > _BOW or abs(middle - (first + last) / 2) < _BOW:
        return None
    return "(" if middle < first else ")"
