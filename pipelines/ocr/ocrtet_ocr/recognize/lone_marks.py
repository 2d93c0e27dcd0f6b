"""The pass that reads a box of a character or two together with its neighbours.

By itself a 0 could be an o, and a dash could be anything. Beside the other cells of its row, its
size and its place on the line say what it is.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.geometry import (
    directions,
    heights,
    lengths,
    rectangle,
    refined_tilt,
    rotation,
    section,
    turned,
)
from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.crops import crop_line, glyph_boxes
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.lookalikes import measured
from ocrtet_ocr.recognize.orientation import SURE
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.recognize.voting import vote
from ocrtet_ocr.views import blurred, negative

# In heights of the text around.
_SHORT = 1.6
_CONTEXT = 2  # how much of a longer neighbour is shown
_SAME_ROW = 0.35
_EM_DASH = 0.62
_NEIGHBOURS = 2  # on either side
_FEWEST_LINES = 2
_PLAIN = re.compile("[1-9]{1,2}")  # these need no help if they are read surely


@dataclass(frozen=True, slots=True)
class _Page:
    """Each line's quad in the page's direction, and its centre with the page's tilt undone."""

    draft: Draft
    tilt: float
    quads: Array
    centres: Array
    heights: Array
    is_text: Array
    """Which lines are long and sure enough to show how large the text is."""
    has_cjk: bool


class _Row(NamedTuple):
    middle: float
    """Across the page, with its tilt undone."""
    height: float


def read_in_context(draft: Draft, read: Read) -> Draft:
    is_text = np.array([_is_text(line, draft) for line in draft.lines])
    if is_text.sum() < _FEWEST_LINES:
        return draft
    quads = np.array([turned(line.quad, draft.turn) for line in draft.lines])
    tilt = refined_tilt(quads, float(directions(quads[np.argmax(is_text * lengths(quads))])))
    page = _Page(
        draft,
        tilt,
        quads,
        quads.mean(axis=1) @ rotation(tilt),
        heights(quads),
        is_text,
        draft.has_cjk,
    )
    changed, wanted = {}, {}
    for index, line in with_progress(enumerate(draft.lines)):
        if _needs_context(line, draft) and (row := _row_of(page, index)):
            own = _crop(page, index, row)
            if dash := _dash(page, own, line.reading):
                changed[index] = replace(line, turn=draft.turn).with_reading(dash)
            else:
                wanted[index] = _among_neighbours(page, index, own, row)
    views = [(), (negative,), (blurred,)]
    readings = iter(read([replace(x, filters=f) for x, _ in wanted.values() for f in views]))
    for index, (strip, (start, end)) in with_progress(wanted.items()):
        scale, line = 1 / (end - start), draft.lines[index]
        whole = [measured(next(readings), strip.image.view, draft.characters) for _ in views]
        first, *others = (x.moved(-start * scale, (1 - start) * scale).within(0, 1) for x in whole)
        if _is_better(found := Reading().of(vote(first, others)), line.reading):
            changed[index] = replace(line, turn=draft.turn).with_reading(found)
    return draft.with_lines(changed)


def _is_text(line: Line, draft: Draft) -> bool:
    reading = line.reading
    return line.turn == draft.turn and len(reading.text) > 2 and reading.confidence >= SURE


def _needs_context(line: Line, draft: Draft) -> bool:
    text = line.reading.text.replace(" ", "")
    sure = line.reading.confidence >= 0.98 and line.turn == draft.turn
    return len(text) <= 2 and not (sure and (_PLAIN.fullmatch(text) or len(text) == 2))


def _row_of(page: _Page, index: int) -> _Row | None:
    """By the nearest text, of the same row if any is. None if the box is too large to belong."""
    along, across = np.abs(page.centres - page.centres[index]).T
    nearest = np.where(page.is_text, across + along / 50, np.inf).argmin()
    height = float(page.heights[nearest])
    if max(lengths(page.quads[index]), page.heights[index]) >= _SHORT * height:
        return None
    return _Row(page.centres[nearest if across[nearest] < _SAME_ROW * height else index, 1], height)


def _crop(page: _Page, index: int, row: _Row, start: float = 0, end: float = 1) -> Array:
    """Part of a line. A short box fits its ink, so it is shown as high as its row instead."""
    quad = section(page.quads[index], start, end)
    if not page.is_text[index]:
        level = rotation(page.tilt)
        x, half = (quad.mean(axis=0) @ level)[0], max(float(lengths(quad)), 0.6 * row.height) / 2
        top = row.middle - row.height / 2
        quad = rectangle(x - half, top, x + half, top + row.height) @ level.T
    width = max(1, round(LINE_HEIGHT * float(lengths(quad) / heights(quad))))
    return crop_line(page.draft.pixels, quad, width, soften=False)


def _dash(page: _Page, crop: Array, alone: Reading) -> Reading | None:
    """One flat mark at half height. The recognisers read it as anything but a dash."""
    like_dashes = ("–", "—", "一") if page.has_cjk else ("–", "—")
    if "-" not in (page.draft.characters or "-") or (
        alone.text in like_dashes and alone.confidence >= SURE
    ):
        return None
    glyphs = glyph_boxes(crop)
    if len(glyphs) != 1:
        return None
    left, top, right, bottom = glyphs[0] / LINE_HEIGHT
    flat = bottom - top < min(0.22, (right - left) / 1.25) and 0.13 < right - left < 1
    if not (flat and 0.3 < (top + bottom) / 2 < 0.75):
        return None
    scale = LINE_HEIGHT / crop.shape[1]
    is_long = right - left > _EM_DASH and "—" in (page.draft.characters or page.draft.alphabet)
    return Reading([Character("—" if is_long else "-", SURE, left * scale, right * scale)])


def _among_neighbours(
    page: _Page, index: int, own: Array, row: _Row
) -> tuple[Strip, tuple[float, float]]:
    """The box with its row's nearest boxes drawn up close, and its own span in that strip."""
    along, across = (page.centres - page.centres[index]).T
    fits = (page.is_text | (lengths(page.quads) < _SHORT * row.height)) & (
        page.heights < 2 * row.height
    )
    others = np.flatnonzero(fits & (np.abs(across) < _SAME_ROW * row.height))
    others = others[np.argsort(along[others])]
    before, after = (
        others[along[others] < 0][-_NEIGHBOURS:],
        others[along[others] > 0][:_NEIGHBOURS],
    )
    if not (len(before) or len(after)):
        before = np.where(page.is_text, np.hypot(along, across), np.inf).argmin(keepdims=True)
    left = [_crop(page, n, row, start=_cut(page, n, from_end=True)) for n in before]
    right = [_crop(page, n, row, end=_cut(page, n, from_end=False)) for n in after]
    image = cv2.hconcat([*left, own, *right])
    width, start = image.shape[1], sum(crop.shape[1] for crop in left)
    strip = Strip(image, rectangle(0, 0, width, LINE_HEIGHT), 1, page.draft.characters)
    return strip, (start / width, (start + own.shape[1]) / width)


def _cut(page: _Page, index: int, from_end: bool) -> float:
    """Where to cut a long neighbour: between characters, since half of one reads as something."""
    reach = _CONTEXT * float(page.heights[index] / lengths(page.quads[index]))
    characters = page.draft.lines[index].reading.characters if reach < 1 else ()
    if from_end:
        return next((c.start for c in characters if 1 - reach <= c.start < 1), 0)
    return next((c.end for c in reversed(characters) if 0 < c.end <= reach), 1)


def _is_better(found: Reading, alone: Reading) -> bool:
    """Context wins unless it is unsure, or the box read surely as more, or as a CJK character."""
    if alone.confidence >= SURE and len(alone.text.replace(" ", "")) > len(found.text):
        return False
    if alone.confidence >= SURE and any(map(is_cjk, alone.text)) and found.text != "+":
        return False
    return bool(found.characters) and found.confidence >= min(alone.confidence, 0.75)
