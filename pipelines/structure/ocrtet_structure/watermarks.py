"""Find watermarks and stamps: lines that lie across the page's text and are no part of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np
from rapidfuzz.fuzz import partial_ratio

from ocrtet import Array, report_progress
from ocrtet.system.watchdog import with_progress
from ocrtet_document.grouping import clusters
from ocrtet_structure.text import TextLine, Word, median_font_size

_PALE = 0.4  # of the usual contrast of the page's text
_ALIKE = 60  # percent
_MOST_TEXTS = 20  # of a page's watermarks, with which a scrap is compared
# In degrees.
_SLANTED = 14  # from both axes. Handwriting, and the rows of a curled page, slant less
_SAME_SLANT = 5
# In multiples of the page's font size.
_RISE = 1.5  # a slanted line that climbs less stays within one row
_LARGE = 2.5
_HEADING = 1.25  # the largest that a column's slanted heading can be


def watermark_lines(lines: Sequence[TextLine], image: Array) -> list[TextLine]:
    """In the page's order. `image` is the deskewed page."""
    horizontal = [line for line in lines if line.is_horizontal]
    if not horizontal:
        return []
    size = median_font_size(horizontal)
    text = _Text([word for x in horizontal if x.style.size < _LARGE * size for word in x.words])
    slanted = [line for line in lines if _SLANTED < _slant(line) % 90 < 90 - _SLANTED]
    found = {
        line
        for line in lines
        if (_is_large(line, size) or not line.is_horizontal) and text.is_under(line)
    }
    # OCR finds a tiled watermark in pieces, so short ones follow the others of their slant.
    for group in clusters(slanted, _slant, _SAME_SLANT):
        is_steep = any(abs(x.quad[1, 1] - x.quad[0, 1]) > _RISE * size for x in group)
        is_apart = found.isdisjoint(group)
        if is_steep and not (is_apart and _are_headings(group, size)):
            is_repeated = len({line.text for line in group}) < len(group)
            if is_repeated or not is_apart or any(map(text.is_beside, group)):
                found.update(group)
    if found:
        found.update(_scraps(lines, found, image))
    return [line for line in lines if line in found]


def _scraps(lines: Sequence[TextLine], watermarks: set[TextLine], image: Array) -> list[TextLine]:
    """A few letters of a pale watermark that OCR took for a horizontal line."""
    others = [line for line in lines if line not in watermarks and not line.style.from_pdf]
    contrasts = [_contrast(line.crop(image)) for line in with_progress(others)]
    limit = _PALE * median(contrasts or [0])
    texts = sorted({line.text for line in watermarks}, key=len)[-_MOST_TEXTS:]

    def is_a_part(scrap: str) -> bool:
        if any(map(str.isdigit, scrap)):
            return any(len(scrap) > 2 and scrap in text for text in texts)
        return len(scrap) < 3 or any(
            len(scrap) <= len(text) and partial_ratio(scrap, text) >= _ALIKE for text in texts
        )

    return [
        x for x, own in zip(others, contrasts, strict=True) if own < limit and is_a_part(x.text)
    ]


def _contrast(crop: Array) -> float:
    """Of its darkest ink, leaving out any rules that run through it."""
    if not crop.size:
        return 0
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    contrast = np.abs(grey - np.median(grey))
    is_dark = contrast > contrast.max() / 4
    rest = contrast[is_dark.mean(axis=1) < 0.9][:, is_dark.mean(axis=0) < 0.9]
    return float(np.percentile(rest if rest.size else contrast, 98))


class _Text:
    """The centres of the page's horizontal words."""

    def __init__(self, words: list[Word]) -> None:
        words = sorted(words, key=lambda word: word.y)
        self._centres = np.array([(word.x, word.y) for word in words]).reshape(-1, 2)
        self._size = median_font_size(words)

    def is_under(self, line: TextLine) -> bool:
        """Whether the line covers words of several rows."""
        report_progress()
        centres, sides = self._between(line.top, line.bottom), line.quad[[1, 3]] - line.quad[0]
        along = (centres - line.quad[0]) @ sides.T / np.maximum((sides**2).sum(axis=1), 1)
        # A box has a margin, into which its neighbours may reach.
        covered = centres[(np.abs(along - 0.5) < (0.48, 0.35)).all(axis=1)]
        return len(covered) > 1 and bool(np.ptp(covered[:, 1]) > 0.8 * self._size)

    def is_beside(self, line: TextLine) -> bool:
        """Whether several rows pass it on both sides, as in the gap between a table's columns."""
        x, y = self._between(line.top, line.bottom).T
        return all(len(z) and np.ptp(z) > 0.8 * self._size for z in (y[x < line.x], y[x > line.x]))

    def _between(self, top: float, bottom: float) -> Array:
        return self._centres[slice(*np.searchsorted(self._centres[:, 1], (top, bottom)))]


def _is_large(line: TextLine, size: float) -> bool:
    """In all its letters. A word that begins with a drop capital is tall, but too short."""
    length, height = np.linalg.norm(line.quad[[1, 3]] - line.quad[0], axis=1)
    is_long = len(line.text) > 3 and length > len(line.text) * height / 3
    return bool(line.style.size >= _LARGE * size and is_long)


def _slant(line: TextLine) -> float:
    """From 0 to 180 degrees, since a line may have been read upside down."""
    across, down = line.quad[1] - line.quad[0]
    return math.degrees(math.atan2(down, across)) % 180


def _are_headings(group: list[TextLine], size: float) -> bool:
    """Whether they are different texts that stand in rows, over columns or under a chart."""
    if median(line.style.size for line in group) > _HEADING * size:
        return False
    in_rows = {
        line
        for edge in (lambda line: line.top, lambda line: line.bottom)
        for row in clusters(group, edge, size)
        for line in (row if len({x.text for x in row}) > max(1, len(row) / 3) else ())
    }
    return 2 * len(in_rows) > len(group)
