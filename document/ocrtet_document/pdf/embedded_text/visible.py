"""Keep only the words that a reader can see.

The page is rendered twice: `shown` has its text, and `behind` has none.
"""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet.tensors import Array
from ocrtet_document.pdf.embedded_text.glyphs import Glyph
from ocrtet_document.pdf.embedded_text.words import Word

_CONTRAST = 20  # grey levels
_MIN_INK = 0.04  # the fraction of a glyph's box that must differ between the two renderings
_MIN_FONT_SIZE = 2.5  # pixels; smaller text shows only as specks
_BLUR = 2  # pixels by which ink may reach beyond its glyph's box
_ROWS = 1024  # of pixels that are compared at a time, to save memory


def visible_words(words: list[Word], shown: Array, behind: Array) -> list[Word]:
    """A word that is partly hidden, or lies on another, is left to OCR."""
    changed = np.empty(shown.shape[:2], bool)
    for top in range(0, len(shown), _ROWS):
        rows = np.s_[top : top + _ROWS]
        difference = cv2.absdiff(shown[rows], behind[rows])
        changed[rows] = cv2.inRange(difference, np.zeros(3), np.full(3, float(_CONTRAST))) == 0
    visible = [
        word
        for word in words
        if word.style.size >= _MIN_FONT_SIZE
        and all(_is_painted(glyph, changed) for glyph in word.glyphs)
        and _contrasts_with_paper(word, changed, behind)
    ]
    return _without_overlaps(visible)


def erase_only(words: list[Word], shown: Array, behind: Array) -> Array:
    """The page without these words, but with all other text. This overwrites `behind`."""
    others = np.ones(shown.shape[:2], np.uint8)
    for word in words:
        blur = _BLUR + round(0.04 * word.style.size)
        for box in [word.box] if word.style.angle == 0 else [glyph.box for glyph in word.glyphs]:
            others[_area(box, blur)] = 0
    return np.asarray(cv2.copyTo(shown, others, behind))


def _area(box: tuple[int, int, int, int], margin: int = 0) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return np.s_[
        max(0, top - margin) : max(0, bottom + margin),
        max(0, left - margin) : max(0, right + margin),
    ]


def _is_painted(glyph: Glyph, changed: Array) -> bool:
    left, top, right, bottom = glyph.box
    if glyph.text in ("\u200c", "\u200d"):
        return True
    # A thin glyph may be drawn a little beside its box, above all in a substituted font.
    x, y = int(right - left < 4), 2 * int(bottom - top < max(4, 0.2 * glyph.style.size))
    ink = np.count_nonzero(changed[_area((left - x, top - y, right + x, bottom + y))])
    return bool(ink > _MIN_INK * (right - left) * (bottom - top))


def _contrasts_with_paper(word: Word, changed: Array, behind: Array) -> bool:
    """White text on white paper would pass for painted where other text lies over it."""
    if word.style.colour is None:
        return True
    area = _area(word.box, 1)
    *paper, _ = cv2.mean(behind[area], changed[area].view(np.uint8))
    return any(abs(a - b) > _CONTRAST for a, b in zip(paper, word.style.colour, strict=True))


def _without_overlaps(words: list[Word]) -> list[Word]:
    """Where one word lies on another, only the pixels can say which of them is on top."""
    if not words:
        return []
    places = np.array([(w.baseline, w.start, w.end, w.style.size, w.style.angle) for w in words])
    order = np.argsort(places[:, 0], kind="stable")
    baseline, start, end, size, angle = places[order].T
    ends = np.searchsorted(baseline, baseline + 0.45 * size, "right")
    dropped = set()
    for n in np.flatnonzero(ends > np.arange(len(words)) + 1):
        near = slice(n + 1, ends[n])
        shared = np.minimum(end[near], end[n]) - np.maximum(start[near], start[n])
        least = np.maximum(
            0.3 * size[n], 0.5 * np.minimum(end[near] - start[near], end[n] - start[n])
        )
        for other in n + 1 + np.flatnonzero(shared > least):
            first, second = words[order[n]], words[order[other]]
            if angle[other] != angle[n] or not 0.4 < size[other] / size[n] < 2.5:
                continue  # a watermark or a stamp
            dropped.add(second)
            # Bold and shadows are made by printing a word twice.
            if first.text != second.text or abs(first.start - second.start) > 0.3 * size[n]:
                dropped.add(first)
    return [word for word in words if word not in dropped]
