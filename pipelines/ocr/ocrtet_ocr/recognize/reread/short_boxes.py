"""Read a box of one or two characters together with its neighbours.

By itself a 0 could be an o, and a dash could be anything. Beside the other cells of its row, its
size and its height on the line show what it is.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.geometry import (
    directions,
    heights,
    lengths,
    rectangle,
    refined_skew,
    rotated,
    rotation,
    slice_quad,
)
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.engine.crops import crop_line
from ocrtet_ocr.recognize.engine.reader import LineCrop
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.reread.spans import Span, Variant, reread_spans
from ocrtet_ocr.recognize.reread.voting import vote
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState
from ocrtet_ocr.views import blurred, negative

# In heights of the surrounding text.
_SHORT = 1.6
_CONTEXT = 2  # how much of a longer neighbour is shown
_SAME_ROW = 0.35
_EM_DASH = 0.62

_NEIGHBOURS = 2  # on either side
_UNAMBIGUOUS = re.compile("[1-9]|..")  # these need no context if they are nearly certain
_NEARLY_CERTAIN = 0.98
_FILTERS = [(), (negative,), (blurred,)]


def read_short_boxes_in_context(page: PageState) -> PageState:
    is_text = np.array([_is_text(page, line) for line in page.lines])
    if is_text.sum() < 2:
        return page
    rows, has_cjk = _Rows(page, is_text), page.has_cjk
    variants, dashes = {}, {}
    for whole in Span.whole_lines(page):
        if _needs_context(page, whole.line) and (row := rows.row_of(whole.index)):
            upright = whole.line.oriented(page.orientation).with_reading(whole.line.reading)
            span, own = replace(whole, line=upright), rows.crop(whole.index, *row)
            dashes[span] = _dash(page, LineInk.of(own), upright.reading, has_cjk)
            variants[span] = [] if dashes[span] else rows.variants(whole.index, own, *row)

    def more(span: Span, found: list[Reading]) -> list[Variant]:
        return [] if found and _is_settled(span, found[0]) else variants[span][len(found) :]

    def merge(span: Span, found: list[Reading]) -> Sequence[Character] | None:
        return dashes[span] or _merge(span, found)

    return reread_spans(page, {span: x[:1] for span, x in variants.items()}, merge, more)


def _is_text(page: PageState, line: LineState) -> bool:
    """Whether it is long and confident enough to show how large the text is."""
    is_read = len(line.reading.text) > 2 and line.reading.confidence >= HIGH_CONFIDENCE
    return is_read and line.orientation == page.orientation


def _needs_context(page: PageState, line: LineState) -> bool:
    text = line.reading.text.replace(" ", "")
    is_certain = line.reading.confidence >= _NEARLY_CERTAIN and line.orientation == page.orientation
    return len(text) <= 2 and not (is_certain and _UNAMBIGUOUS.fullmatch(text))


def _is_settled(whole: Span, first: Reading) -> bool:
    """Whether the first reading in context makes those in other views needless."""
    found = whole.part_of(first)
    return found.text == whole.text or found.confidence >= _NEARLY_CERTAIN


def _dash(page: PageState, ink: LineInk, alone: Reading, has_cjk: bool) -> list[Character]:
    """Recognise one flat mark at half height by its shape, as the networks seldom read it."""
    is_read = alone.confidence >= HIGH_CONFIDENCE and alone.text in ("–", "—", *"一" * has_cjk)
    if is_read or not page.allows("-") or len(ink.glyphs) != 1:
        return []
    left, top, right, bottom = ink.glyphs[0] / LINE_HEIGHT
    is_flat = bottom - top < min(0.22, (right - left) / 1.25) and 0.13 < right - left < 1
    if not (is_flat and 0.3 < (top + bottom) / 2 < 0.75):
        return []
    is_long = right - left > _EM_DASH and page.allows("—") and "—" in page.reader.letters
    start, end = map(ink.place, ink.glyphs[0, ::2])
    return [Character("—" if is_long else "-", HIGH_CONFIDENCE, start, end)]


def _merge(whole: Span, readings: list[Reading]) -> Sequence[Character] | None:
    """Context wins, unless it is in doubt, or the box alone read confidently as more or as CJK."""
    alone, found = whole.line.reading, Reading(vote(list(map(whole.part_of, readings))))
    loses_a_character = len(alone.text.replace(" ", "")) > len(found.text.strip())
    loses_an_ideograph = any(map(is_cjk, alone.text)) and found.text != "+"
    if alone.confidence >= HIGH_CONFIDENCE and (loses_a_character or loses_an_ideograph):
        return None
    is_confident = found.text.strip() and found.confidence >= min(alone.confidence, 0.75)
    return found.characters if is_confident else None


class _Rows:
    """The page's boxes in its orientation, with their centres deskewed."""

    def __init__(self, page: PageState, is_text: Array) -> None:
        self.page, self.is_text = page, is_text
        self.quads = np.array([rotated(line.quad, page.orientation) for line in page.lines])
        self.lengths, self.heights = lengths(self.quads), heights(self.quads)
        longest = self.quads[np.argmax(is_text * self.lengths)]
        self.deskew = rotation(refined_skew(self.quads, float(directions(longest))))
        self.centres = self.quads.mean(axis=1) @ self.deskew

    def row_of(self, index: int) -> tuple[float, float] | None:
        """The middle and height of the box's row, or None if the box is too large for it.

        They are those of the nearest text, of the same row if there is any.
        """
        along, across = np.abs(self.centres - self.centres[index]).T
        nearest = np.where(self.is_text, across + along / 50, np.inf).argmin()
        height = float(self.heights[nearest])
        if max(self.lengths[index], self.heights[index]) >= _SHORT * height:
            return None
        return self.centres[nearest if across[nearest] < _SAME_ROW * height else index, 1], height

    def crop(
        self, index: int, middle: float, height: float, start: float = 0, end: float = 1
    ) -> Array:
        """A short box fits its ink tightly, so it is cropped as high as its row instead."""
        quad = slice_quad(self.quads[index], start, end)
        if not self.is_text[index]:
            x, top = (quad.mean(axis=0) @ self.deskew)[0], middle - height / 2
            half = max(float(lengths(quad)), 0.6 * height) / 2
            quad = rectangle(x - half, top, x + half, top + height) @ self.deskew.T
        width = max(1, round(LINE_HEIGHT * float(lengths(quad) / heights(quad))))
        return crop_line(self.page.pixels, quad, width, soften=False)

    def variants(self, index: int, own: Array, middle: float, height: float) -> list[Variant]:
        """The box between the nearest boxes of its row, pasted close together."""
        along, across = (self.centres - self.centres[index]).T
        fits = (self.is_text | (self.lengths < _SHORT * height)) & (self.heights < 2 * height)
        row = np.flatnonzero(fits & (np.abs(across) < _SAME_ROW * height))
        row = row[np.argsort(along[row])]
        before, after = row[along[row] < 0][-_NEIGHBOURS:], row[along[row] > 0][:_NEIGHBOURS]
        if not (len(before) or len(after)):
            before = np.where(self.is_text, np.hypot(along, across), np.inf).argmin(keepdims=True)
        left = [self.crop(n, middle, height, start=self._cut(n, from_end=True)) for n in before]
        right = [self.crop(n, middle, height, end=self._cut(n, from_end=False)) for n in after]
        crop = LineCrop.of_image(cv2.hconcat([*left, own, *right]), self.page.characters)
        start = -sum(x.shape[1] for x in left) / own.shape[1]
        end = 1 + sum(x.shape[1] for x in right) / own.shape[1]
        return [Variant(self.page.reader, replace(crop, filters=x), start, end) for x in _FILTERS]

    def _cut(self, index: int, from_end: bool) -> float:
        """Cut a long neighbour between two characters, since half of one reads as something."""
        reach = _CONTEXT * float(self.heights[index] / self.lengths[index])
        characters = self.page.lines[index].reading.characters if reach < 1 else ()
        if from_end:
            return next((c.start for c in characters if 1 - reach <= c.start < 1), 0)
        return next((c.end for c in reversed(characters) if 0 < c.end <= reach), 1)
