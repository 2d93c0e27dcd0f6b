"""Write raised digits as such, so that 10⁷ is not 107 and a footnote's mark joins no amount.

A digit's ink is measured against the characters just before it, so a skewed line does no harm.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, LineState, PageState

_RAISED = dict(zip("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", strict=True))
# The characters that stand on the baseline, with their heights as fractions of a capital's.
_HEIGHTS = {
    **dict.fromkeys("ABCDEFGHIKLMNOPRSTUVWXYZbdhkl0123456789", 1.0),
    **dict.fromkeys("acemnorsuvwxzмсеаонк", 0.72),
    "t": 0.88,
}
_NEIGHBOURS = 3
_REACH = 7  # characters, within which those neighbours must be
# In heights of a capital.
_STEP = 0.12  # between the feet of two characters, under which they are level
_SIZES = (0.4, 0.88)
_LEAST_RISE = 0.3
_OLD_STYLE_RISE = 0.42  # an old-style 0, 1 or 2 ends up to this far above a 3, 4, 5, 7 or 9
_LEAST_TOP = 0.92
_LEVEL_TOP = 1.07
_UNEVEN = 0.15  # the baseline of handwriting varies by more
_WIDEST_GAP = 0.6

_FAINT_INK = 0.25  # darkness
_SIGN = re.compile("[-+−](?=[⁰¹²³⁴-⁹])")
_INSIDE_A_NUMBER = re.compile("(?<=[0-9])[⁰¹²]+(?=[0-9])")
_CENTS = re.compile(r"(?<=[0-9][.,])[⁰¹²³⁴-⁹]{2}(?![\w,)])")


class _Place(NamedTuple):
    """A glyph's edges above the baseline, in heights of a capital."""

    bottom: float
    top: float


def raise_digits(page: PageState) -> PageState:
    if page.options.characters:  # the caller has named the only characters to return
        return page
    return page.with_lines(x if x.vertical else _raised(page, x) for x in with_progress(page.lines))


def _raised(page: PageState, line: LineState) -> LineState:
    reading, text = line.reading, line.reading.text
    if reading.confidence < LOW_CONFIDENCE or not re.search(".[0-9⁰¹²³⁴-⁹]", text):
        return line
    ink = page.ink(line)
    if len(ink.glyphs) < 2:
        return line
    glyphs, characters = _glyph_of_each(ink, reading), list(reading.characters)
    places: dict[int, _Place] = {}
    for index in _stepped_digits(text, glyphs):
        neighbours = _neighbours(characters, index)
        place = _place_of(index, neighbours, text, glyphs) if neighbours else None
        if not (place and _is_raised(place, text[index], [text[x] for x in neighbours])):
            continue
        if _has_paper_below(ink, glyphs[index], glyphs[neighbours[0]]):
            characters[index] = characters[index]._replace(text=_RAISED[text[index]])
            places[index] = place
    for index in sorted(places, reverse=True):
        if not _steps_down(characters, index, glyphs):
            characters[index] = reading.characters[index]
    # A number goes on after an old-style 0, 1 or 2, and never after a power or a footnote's mark.
    for inside in _INSIDE_A_NUMBER.finditer(Reading(characters).text):
        characters[slice(*inside.span())] = reading.characters[slice(*inside.span())]
    so_far = Reading(characters).text
    for index in (sign.start() for sign in _SIGN.finditer(so_far)):
        if glyphs[index, 3] < glyphs[index + 1, 3]:
            characters[index] = characters[index]._replace(text=_RAISED[text[index]])
    # Small cents after a decimal mark are level with the top of their price, and a footnote's mark
    # stands above it. With no such mark they stay raised, as 12⁹⁹ must not become 1299.
    for cents in (range(*found.span()) for found in _CENTS.finditer(so_far)):
        if all(x in places and places[x].top < _LEVEL_TOP for x in cents):
            characters[cents.start : cents.stop] = reading.characters[cents.start : cents.stop]
    return line.with_reading(Reading(characters, reading.length))


def _glyph_of_each(ink: LineInk, reading: Reading) -> Array:
    """int [N, 4]: for each character, the tallest glyph under its middle, or else the nearest."""
    left, top, right, bottom = ink.glyphs.T
    middles = np.array([c.middle for c in reading.characters])[:, None] * ink.grey.shape[1]
    near = np.clip(np.searchsorted(left, middles) + np.arange(-3, 2), 0, len(left) - 1)
    distances = np.maximum(0, np.maximum(left[near] - middles, middles - right[near]))
    chosen = (distances - (bottom - top)[near] / 100).argmin(axis=1)
    return np.asarray(ink.glyphs[near[np.arange(len(near)), chosen]])


def _stepped_digits(text: str, glyphs: Array) -> list[int]:
    """The digits worth measuring. Most stand level with the letter or digit before them."""
    indices = [index for index, character in enumerate(text) if character in _HEIGHTS]
    edges = glyphs[indices]
    steps = -np.diff(edges[:, 3]) >= _STEP * (edges[1:, 3] - edges[1:, 1])
    stepped: set[int] = set()
    for before, index, is_step in zip(indices, indices[1:], steps, strict=False):
        if text[index].isdigit() and (is_step or before in stepped):
            stepped.add(index)
    return sorted(stepped)


def _neighbours(characters: Sequence[Character], index: int) -> list[int]:
    """The nearest before it that stand on the baseline."""
    before = range(index - 1, max(-1, index - 1 - _REACH), -1)
    return [x for x in before if characters[x].text in _HEIGHTS][:_NEIGHBOURS]


def _place_of(index: int, neighbours: list[int], text: str, glyphs: Array) -> _Place | None:
    """None unless it is small, and close behind characters that are in line with each other."""
    lefts, tops, rights, bottoms = glyphs[neighbours].T
    sizes = np.array([_HEIGHTS[text[x]] for x in neighbours])
    capital = float(np.median((bottoms - tops) / sizes))
    left, top, right, bottom = glyphs[index]
    previous = max(x for x in range(index) if text[x].isalnum())
    gap = (left - glyphs[previous, 2]) / capital / (index - previous)
    is_own = left >= rights[0] - _UNEVEN * capital
    if not (_SIZES[0] < (bottom - top) / capital < _SIZES[1] and gap < _WIDEST_GAP and is_own):
        return None
    # A raised mark tilts the box of a short line. Feet and tops must both show such a slope.
    offsets = (lefts + rights - left - right) / 2
    edges = (bottoms, tops + sizes * capital)
    slopes = [np.polyfit(offsets, x, 1)[0] for x in edges] if np.ptp(offsets) else []
    baselines = bottoms - np.median([0, *slopes]) * offsets
    if np.ptp(baselines) > _UNEVEN * capital:
        return None
    baseline = float(np.median(baselines))
    return _Place((baseline - bottom) / capital, (baseline - top) / capital)


def _is_raised(place: _Place, digit: str, neighbours: list[str]) -> bool:
    may_be_old_style = digit in "012" and all(x in "34579" for x in neighbours)
    if may_be_old_style and place.bottom < _OLD_STYLE_RISE and place.top < _LEVEL_TOP:
        return False
    return place.bottom > _LEAST_RISE and place.top > _LEAST_TOP


def _steps_down(characters: Sequence[Character], index: int, glyphs: Array) -> bool:
    """Whether the text after it, if there is any, stands lower.

    Letters that touch a descender give too low a baseline, and a whole digit then looks raised.
    """
    after = range(index + 1, min(len(characters), index + 1 + _NEIGHBOURS))
    following = next((x for x in after if characters[x].text in _HEIGHTS), None)
    _, top, _, bottom = glyphs[index]
    return following is None or bool(glyphs[following, 3] - bottom > _LEAST_RISE * (bottom - top))


def _has_paper_below(ink: LineInk, glyph: Array, neighbour: Array) -> bool:
    """Worn print leaves traces where the rest of a whole digit would be."""
    left, _, right, bottom = glyph
    inset = (right - left) // 4
    below = ink.darkness[bottom + 2 : neighbour[3] - 1, left + inset : right - inset]
    return not below.size or bool(below.max() < _FAINT_INK)
