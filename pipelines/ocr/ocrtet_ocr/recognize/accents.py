"""Find accents in the ink above letters that were read as plain ones."""

from __future__ import annotations

import re

import numpy as np

from ocrtet_document.text.english import commonness
from ocrtet_ocr.geometry import padded
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState

_PADDING = 0.25  # a tight box cuts through the accents
_WORD = re.compile(r"[^\W\d_]{3,}")
_COMMON = 4  # a word this common in English is taken to be English
_MAY_HAVE_AN_ACCENT = frozenset("aeounszcrgyAEIOUNSZCRG")
_HAS_A_DOT = frozenset("ij!?:;'\"%")
_ACCENT_SIZES = (0.1, 0.9)  # in x-heights


def count_lost_accents(page: PageState) -> int:
    """How many different words that are not English have an accent that was not read."""
    lines = (line for line in page.lines if line.reading.confidence >= HIGH_CONFIDENCE)
    words = {word[0] for line in lines for word in words_with_lost_accents(page, line)}
    return sum(word.isascii() and not commonness(word) for word in words)


def words_with_lost_accents(page: PageState, line: LineState) -> list[re.Match[str]]:
    characters = line.reading.characters
    rare = [x for x in _WORD.finditer(line.reading.text) if commonness(x[0]) < _COMMON]
    places = (
        accent_places(page, line)
        if any(_MAY_HAVE_AN_ACCENT.intersection(x[0]) for x in rare)
        else []
    )
    return [
        word
        for word in rare
        if any(
            characters[word.start()].start <= x <= characters[word.end() - 1].end for x in places
        )
    ]


def accent_places(page: PageState, line: LineState) -> list[float]:
    crop, characters = page.crop(line), line.reading.characters
    ink = page.page_ink.of_line(padded(crop.quad, _PADDING))
    left, top, right, bottom = ink.components.T
    rows = ink.mask.sum(axis=1)
    x_line, baseline = np.flatnonzero(rows >= rows.max() / 2)[[0, -1]]
    size = np.maximum(right - left, bottom - top) / (baseline - x_line + 1)
    is_above = (top > max(0, 2 * x_line - baseline)) & (bottom <= x_line + 1)
    is_accent = is_above & (size > _ACCENT_SIZES[0]) & (size < _ACCENT_SIZES[1])
    middles = np.array([c.middle for c in characters])
    places = []
    for place in map(ink.place, (left + right)[is_accent] / 2):
        distances = np.abs(middles - place) * crop.aspect
        near = {characters[n].text for n in np.flatnonzero(distances < 0.2)}
        if characters[distances.argmin()].text in _MAY_HAVE_AN_ACCENT and not near & _HAS_A_DOT:
            places.append(place)
    return places
