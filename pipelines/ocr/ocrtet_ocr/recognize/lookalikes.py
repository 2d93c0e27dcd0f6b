"""The pass that measures the ink of characters that differ only in size or place.

In small print the recogniser confuses a comma with a point, which changes an amount a
thousandfold, and an o with a 0, and a capital with its small twin. Their neighbours give exact
lines to measure against. Only a character that the network doubted can change.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.crops import crop_line, glyph_boxes
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.orientation import SURE

_DOUBTED = 0.995
# Ink below the baseline, as a share of the digits' own darkness.
_FAINT_TAIL = 0.06
_CLEAR_TAIL = 0.2
_NUMBER = re.compile(r"[\d.,]+\d")
_WELL_FORMED = re.compile(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(\.\d{3})+,\d+")
_WIDEST = 30_000
_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_INITIAL = re.compile(r"(?<!\S)[cosvwz](?=[a-z]{2,}(?!\S))")
_ZERO = re.compile(r"(?<=\d)0|0(?=\d)")
_SMALL = frozenset("acemnorsuvwxz")
_TALL = frozenset("bdhkBDEFGHKMNPR2345689")


def tell_lookalikes_apart(draft: Draft, read: Read) -> Draft:
    def measure(line: Line) -> Line:
        crop = cache(lambda: _crop(draft, line))
        return line.with_reading(measured(line.reading, crop, draft.characters))

    return replace(
        draft,
        lines=[line if line.vertical else measure(line) for line in with_progress(draft.lines)],
    )


def measured(reading: Reading, crop: Callable[[], Array], allowed: str | None) -> Reading:
    """`crop` gives the pixels that were read, at their natural width."""
    characters = list(reading.characters)
    for pattern, choose in ((_POINT, _comma), (_INITIAL, _capital), (_ZERO, _small_o)):
        for index in (found.start() for found in pattern.finditer(reading.text)):
            if characters[index].confidence < _DOUBTED:
                text = choose(crop(), reading, index)
                if text and text in (allowed or text):
                    characters[index] = characters[index]._replace(text=text)
    return Reading(characters, reading.length)


def _crop(draft: Draft, line: Line) -> Array:
    strip = draft.strip(line, line.turn)
    return crop_line(strip.image, strip.quad, min(strip.natural_width, _WIDEST), soften=False)


def _comma(crop: Array, reading: Reading, index: int) -> str | None:
    """Only a comma hangs below the digits beside it."""
    characters, text = reading.characters, reading.text
    if any(
        x.start() < index < x.end() and _WELL_FORMED.fullmatch(x[0]) for x in _NUMBER.finditer(text)
    ):
        return None
    first = max(index - 3, len(text[:index].rstrip("0123456789.,")))
    last = min(index + 3, len(text) - len(text[index:].lstrip("0123456789.,")) - 1)
    ink = _ink(crop, characters[first].start, characters[last].end)
    digits = np.percentile(_part(ink, characters[first].start, characters[last].end), 80, axis=1)
    rows = np.flatnonzero(digits > digits.max() / 2)
    if not len(rows) or rows[-1] + 1 == LINE_HEIGHT:
        return None
    top, bottom = rows[0], rows[-1]
    baseline = bottom + (digits[bottom] - digits.max() / 2) / (digits[bottom] - digits[bottom + 1])
    below = baseline + (bottom - top + 1) * np.linspace(0.08, 0.2, 5)

    def hanging(start: float, end: float) -> float:
        return float(np.interp(below, np.arange(LINE_HEIGHT), _part(ink, start, end).max(1)).mean())

    before, after = characters[index - 1], characters[index + 1]
    usual = float(np.interp(below, np.arange(LINE_HEIGHT), digits).mean())
    # Old-style digits hang below the baseline too, and then the ink proves nothing.
    if max(hanging(x.middle, x.middle) for x in (before, after)) > usual + _FAINT_TAIL:
        return None
    needed = _FAINT_TAIL if characters[index].confidence < SURE else _CLEAR_TAIL
    return "," if hanging(before.middle, after.middle) > usual + needed else None


def _capital(crop: Array, reading: Reading, index: int) -> str | None:
    """A letter whose two cases have one shape, by how high it reaches among the letters after."""
    near = reading.characters[max(0, index - 6) : index + 8]
    ink = _ink(crop, near[0].start, near[-1].end)

    def top(middle: float) -> float:
        reach = 3 / ink.shape[1]
        return float(np.argmax(_part(ink, middle - reach, middle + reach).max(axis=1) > 0.5))

    small = [top(c.middle) for c in near if c.text in _SMALL and c is not reading.characters[index]]
    tall = [
        np.argmax(_part(ink, c.start, c.end).max(axis=1) > 0.5) for c in near if c.text in _TALL
    ]
    if len(small) < 2:
        return None
    x_height = float(np.median(small))
    rise = x_height - float(np.median(tall)) if tall else LINE_HEIGHT / 8
    own = reading.characters[index]
    quarter = (own.end - own.start) / 4
    risen = x_height - np.argmax(_part(ink, own.start, own.middle + quarter).max(axis=1) > 0.5)
    return own.text.upper() if rise >= 3 and risen > 0.6 * rise else None


def _small_o(crop: Array, reading: Reading, index: int) -> str | None:
    """Only in a code that has letters, where some view read an o: old-style zeros are low too."""
    word = reading.text[:index].rpartition(" ")[2] + reading.text[index:].partition(" ")[0]
    doubted = any(other == "o" for other, _ in reading.characters[index].alternatives)
    if not (doubted and any(map(str.islower, word))):
        return None
    glyphs, near = glyph_boxes(crop), reading.characters[max(0, index - 8) : index + 9]
    middles = glyphs[:, ::2].mean(axis=1) / crop.shape[1]

    def height_of(character: Character) -> float:
        _, top, _, bottom = glyphs[np.abs(middles - character.middle).argmin()]
        return float(bottom - top)

    digits = [character for character in near if character.text in "23456789"]
    if not (digits and len(glyphs)):
        return None
    share = height_of(reading.characters[index]) / np.median(list(map(height_of, digits)))
    return "o" if 0.6 < share < 0.85 else None


def _ink(crop: Array, start: float, end: float) -> Array:
    """0 for paper and about 1 for ink, by the levels between these places."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    ink = np.abs(grey - np.median(_part(grey, start, end)))
    return np.asarray(ink / max(1.0, float(np.percentile(_part(ink, start, end), 99))))


def _part(image: Array, start: float, end: float) -> Array:
    left = min(max(0, int(start * image.shape[1])), image.shape[1] - 1)
    return image[:, left : max(left, int(end * image.shape[1])) + 1]
