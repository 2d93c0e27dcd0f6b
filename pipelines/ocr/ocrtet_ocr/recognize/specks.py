"""Tell the boxes that the detector drew around specks of dirt from those around text.

A few specks side by side can read as a confident digit, so one box proves nothing. There must be
two signs: the box looks like dirt, and most of the page's boxes that look so read as nothing.
Numbers on a dirty scan or a shaded row fail the second test, and handwriting or an unknown script
fails the first.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ocrtet import Array, report_progress
from ocrtet_ocr.geometry import thicknesses
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, LineState

_FEWEST = 30  # boxes that read as nothing
_REACH = 2  # thicknesses of a box, in which the paper around it is looked at
_LEAST_REACH, _MOST_REACH = 40, 160  # pixels
_MANY_MARKS = 8  # marks
_CONTRAST = 60  # grey levels
_SQUARE, _SOLID = 1.4, 0.7  # a dot's longest side over its shortest, and the fraction it fills
_MOSTLY_DOTS = 0.6
_WORD_SCORE = 2.0  # the score of four certain letters or digits
_WORD_CONFIDENCE, _NUMBER_CONFIDENCE, _CHARACTER_CONFIDENCE = 0.85, 0.99, 0.999


def specks_among(lines: Sequence[LineState], pixels: Array) -> set[LineState]:
    """The lines have had their first reading. One that plainly reads as text is never a speck."""
    if (unread := _count_unread(lines)) < _FEWEST:
        return set()
    boxed = np.zeros(pixels.shape[:2], np.uint8)
    for line in lines:
        cv2.fillConvexPoly(boxed, line.quad.round().astype(np.int32), [1])
    among_marks, dotted = [], []
    for line in lines:
        report_progress()
        dark, covered = _surroundings(line.quad, pixels, boxed)
        if _count_unboxed_marks(dark, covered) >= _MANY_MARKS:
            among_marks.append(line)
        elif _is_mostly_dots(dark):
            dotted.append(line)
    # Bullets and full stops are dots too, but they do not outnumber the lines of text.
    dirty = among_marks + dotted * (len(among_marks) + len(dotted) > 2 * sum(map(_is_text, lines)))
    # Dirt must be why the page reads badly. An unknown script has stray dots and marks as well.
    if _count_unread(dirty) < max(_FEWEST, len(dirty) / 2, unread / 2):
        return set()
    return _with_their_neighbours({line for line in dirty if not _is_text(line)}, lines)


def _with_their_neighbours(specks: set[LineState], lines: Sequence[LineState]) -> set[LineState]:
    """Specks that touch lose their shape, but the boxes around them are still specks."""
    centres = np.array([line.quad.mean(axis=0) for line in lines])
    is_speck, found = np.array([line in specks for line in lines]), set(specks)
    for line, centre in zip(lines, centres, strict=True):
        if line not in specks and not _is_text(line):
            report_progress()
            near = is_speck[np.abs(centres - centre).max(axis=1) < _MOST_REACH]
            if near.sum() >= _MANY_MARKS and near.mean() > 0.5:
                found.add(line)
    return found


def _count_unread(lines: Sequence[LineState]) -> int:
    return sum(line.reading.confidence < LOW_CONFIDENCE for line in lines)


def _surroundings(quad: Array, pixels: Array, boxed: Array) -> tuple[Array, Array]:
    """Masks of the dark pixels in and around a box, and of those that any box covers."""
    reach = np.clip(_REACH * thicknesses(quad), _LEAST_REACH, _MOST_REACH)
    corners = np.array([quad.min(axis=0) - reach, quad.max(axis=0) + reach])
    (left, top), (right, bottom) = corners.clip(0, pixels.shape[1::-1]).astype(int)
    grey = np.ascontiguousarray(pixels[top:bottom, left:right, 1])
    if not grey.size or np.ptp(grey) < _CONTRAST:
        return np.zeros((1, 1), np.uint8), boxed[:1, :1]
    dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    return dark, boxed[top:bottom, left:right]


def _count_unboxed_marks(dark: Array, covered: Array) -> int:
    # Holes are listed too, so light specks on a dark ground count as well.
    outlines, _ = cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return sum(not covered[outline[0, 0, 1], outline[0, 0, 0]] for outline in outlines)


def _is_mostly_dots(dark: Array) -> bool:
    """Where specks lie far apart, the detector gives nearly every one of them a box."""
    width, height, area = cv2.connectedComponentsWithStats(dark)[2][1:, 2:].T
    is_square = np.maximum(width, height) <= _SQUARE * np.minimum(width, height)
    dots = is_square & (area >= _SOLID * width * height)
    return bool(area[dots].sum() > _MOSTLY_DOTS * area.sum())


def _is_text(line: LineState) -> bool:
    reading = line.reading
    if reading.score >= _WORD_SCORE:
        return reading.confidence >= _WORD_CONFIDENCE or reading.score >= 2 * _WORD_SCORE
    count = sum(map(str.isalnum, reading.text))
    return count > 0 and reading.confidence >= (
        _NUMBER_CONFIDENCE if count > 1 else _CHARACTER_CONFIDENCE
    )
