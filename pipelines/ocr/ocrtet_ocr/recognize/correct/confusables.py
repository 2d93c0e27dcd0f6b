"""Tell apart characters that differ only in size or position, by measuring their ink.

In small print the recogniser confuses a comma with a point, which changes an amount a
thousandfold, an o with a 0, and a capital with its lower case. The neighbouring characters give
exact lines to measure against.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState

_CERTAIN = 0.995  # a character of more confidence than this is not measured
# Ink below the baseline, as a fraction of the digits' own darkness.
_FAINT_TAIL = 0.06
_CLEAR_TAIL = 0.2
_ROUND = 0.8  # width over height; a capital O is wider than this, and a zero is narrower
_SPACE = 0.1  # in heights of the line
_MIDDLE_ROWS = np.s_[LINE_HEIGHT // 4 : -LINE_HEIGHT // 4]
_NUMBER = re.compile(r"[\d.,]+\d")
_WELL_FORMED = re.compile(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(\.\d{3})+,\d+")
_X_HEIGHT_LETTERS = frozenset("acemnorsuvwxz")
_TALL_LETTERS = frozenset("bdhkBDEFGHKMNPR2345689")


class Confusable(NamedTuple):
    pattern: re.Pattern[str]
    """Matches each character that may have been confused."""
    measure: Callable[[LineInk, Reading, int], str | None]
    """Gives the right character for that index, or None to leave it."""


def measure_confusables(page: PageState) -> PageState:
    return page.with_lines(
        x if x.vertical else _measured(page, x) for x in with_progress(page.lines)
    )


def _measured(page: PageState, line: LineState) -> LineState:
    reading, characters = line.reading, list(line.reading.characters)
    # A recogniser for another script is certain even of the 0 that it reads for its own O.
    certain = _CERTAIN if page.reader.is_multilingual else 1
    for pattern, measure in CONFUSABLES:
        for index in (found.start() for found in pattern.finditer(reading.text)):
            if characters[index].confidence <= certain:
                text = measure(page.ink(line), reading, index)
                if text and page.allows(text):
                    characters[index] = characters[index]._replace(text=text)
    return line.with_reading(Reading(characters, reading.length))


def _comma(ink: LineInk, reading: Reading, index: int) -> str | None:
    """Only a comma hangs below the digits beside it."""
    characters, text = reading.characters, reading.text
    number = next(x for x in _NUMBER.finditer(text) if x.start() < index < x.end())
    if _WELL_FORMED.fullmatch(number[0]):
        return None
    first, last = max(index - 3, number.start()), min(index + 3, number.end() - 1)
    ink = ink.part(characters[first].start, characters[last].end)
    darkness = ink.darkness
    digits = np.percentile(darkness, 80, axis=1)
    rows = np.flatnonzero(digits > digits.max() / 2)
    if not len(rows) or rows[-1] + 1 == LINE_HEIGHT:
        return None
    top, bottom = rows[0], rows[-1]
    baseline = bottom + (digits[bottom] - digits.max() / 2) / (digits[bottom] - digits[bottom + 1])
    below = baseline + (bottom - top + 1) * np.linspace(0.08, 0.2, 5)

    def under_baseline(profile: Array) -> float:
        return float(np.interp(below, np.arange(LINE_HEIGHT), profile).mean())

    def tail(start: float, end: float) -> float:
        darkest = darkness[:, ink.columns(start, end)].max(axis=1)
        return under_baseline(darkest) - under_baseline(digits)

    before, after = characters[index - 1].middle, characters[index + 1].middle
    # Old-style digits hang below the baseline too, and then the ink proves nothing.
    if max(tail(before, before), tail(after, after)) > _FAINT_TAIL:
        return None
    needed = _FAINT_TAIL if characters[index].confidence < HIGH_CONFIDENCE else _CLEAR_TAIL
    return "," if tail(before, after) > needed else None


def _capital(ink: LineInk, reading: Reading, index: int) -> str | None:
    """For a letter whose two cases have one shape: a capital rises above the x-height."""
    own, near = reading.characters[index], _near(reading, index)
    reach, ink = 3 / ink.grey.shape[1], ink.part(near[0].start, near[-1].end)
    is_dark = ink.darkness > 0.4  # a serif S has a pale hairline at its top

    def top(start: float, end: float) -> int:
        """Ink that begins at the upper edge, or ends near it, belongs to the line above."""
        rows = is_dark[:, ink.columns(start, end)].any(axis=1)
        tops, bottoms = np.flatnonzero(np.diff(np.r_[0, rows, 0])).reshape(-1, 2).T
        return int(tops[(tops > 0) & (bottoms > LINE_HEIGHT / 5)].min(initial=LINE_HEIGHT))

    small = [c.middle for c in near if c.text in _X_HEIGHT_LETTERS and c is not own]
    if len(small) < 2:
        return None
    x_line = float(np.median([top(middle - reach, middle + reach) for middle in small]))
    tall = [top(c.start, c.end) for c in near if c.text in _TALL_LETTERS]
    ascent = x_line - float(np.median(tall)) if tall else LINE_HEIGHT / 8
    # Only the letter's first half counts, since the next letter may be an l or have a dot.
    lefts = [ink.place(run.start) for run in ink.runs(_SPACE, _MIDDLE_ROWS)]
    left = min(lefts, key=lambda place: abs(place - own.start), default=own.start)
    own_top = top(left, left + max(3 * reach, (own.end - own.start) / 2))
    return own.text.upper() if ascent >= 3 and own_top < x_line - 0.6 * ascent else None


def _small_o(ink: LineInk, reading: Reading, index: int) -> str | None:
    """An o is lower than the digits. So is an old-style zero, so some view must have read an o."""
    own = reading.characters[index]
    digits = [c for c in _near(reading, index) if c.text in "23456789"]
    was_read = any(other.text == "o" for other in own.alternatives)
    if not (was_read and any(map(str.islower, _word_at(reading, index))) and digits):
        return None
    heights = _sizes(ink, [own, *digits])[:, 1]
    return "o" if len(heights) and 0.6 < heights[0] / np.median(heights[1:]) < 0.85 else None


def _capital_o(ink: LineInk, reading: Reading, index: int) -> str | None:
    """An O is rounder than a zero. Only a word of capitals, with no number near, can have one."""
    word, near = _word_at(reading, index), Reading(_near(reading, index)).text
    if len(word) < 2 or not all(x == "0" or x.isupper() for x in word) or re.search("[1-9]", near):
        return None
    sizes = _sizes(ink, [reading.characters[index]])
    return "O" if len(sizes) and _ROUND < sizes[0, 0] / sizes[0, 1] < 1.1 else None


def _near(reading: Reading, index: int) -> Sequence[Character]:
    return reading.characters[max(0, index - 6) : index + 8]


def _word_at(reading: Reading, index: int) -> str:
    return reading.text[:index].rpartition(" ")[2] + reading.text[index:].partition(" ")[0]


def _sizes(ink: LineInk, characters: Sequence[Character]) -> Array:
    """[N, 2]: the width and height of the glyph nearest to each character, if there are glyphs."""
    middles = ink.glyphs[:, ::2].mean(axis=1) / ink.grey.shape[1]
    nearest = [np.abs(middles - c.middle).argmin() for c in characters if len(middles)]
    return np.asarray(ink.glyphs[nearest, 2:] - ink.glyphs[nearest, :2])


CONFUSABLES = [
    Confusable(re.compile(r"(?<=[0-9])\.(?=[0-9])"), _comma),
    Confusable(re.compile(r"(?<!\S)[cosvwz](?=[a-z]{2,}(?!\S))"), _capital),
    Confusable(re.compile(r"(?<=\d)0|0(?=\d)"), _small_o),
    Confusable(re.compile("0"), _capital_o),
]
