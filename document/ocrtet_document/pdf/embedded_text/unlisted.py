"""Leave a word to OCR if it has a glyph that pdfium does not list.

Some fonts map their ligatures to a space, so that "files" comes as "les" with ink before it.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ocrtet.tensors import Array
from ocrtet_document.pdf.embedded_text.glyphs import WORD_SPACE, Glyph
from ocrtet_document.pdf.embedded_text.ink import area_of
from ocrtet_document.pdf.embedded_text.words import Word

# All in ems, that is, in multiples of the font size.
_REACH = 1.2  # the widest ligature
_HEIGHT = 0.7
_MIN_WIDTH, _MIN_HEIGHT = 0.25, 0.45


def with_unlisted_glyphs(words: list[Word], glyphs: list[Glyph], ink: Array) -> list[Word]:
    """`glyphs` are all that pdfium lists, and `ink` is true wherever text is painted."""
    unlisted = ink.copy()
    for glyph in glyphs:
        unlisted[area_of(glyph.box, 1)] = False
    if not unlisted.any():
        return words
    return [_completed(word, unlisted) for word in words]


def _completed(word: Word, unlisted: Array) -> Word:
    first, last = word.glyphs[0], word.glyphs[-1]
    is_latin = (word.text or "?")[0] < "\u0250" and not word.style.font.stand_in
    if not (is_latin and unlisted[area_of(word.box, round(_HEIGHT * word.style.size))].any()):
        return word
    before, after = _beside(first, -1, unlisted), _beside(last, 1, unlisted)
    return Word([*before, *word.glyphs, *after], word.vertical)


def _beside(glyph: Glyph, direction: int, unlisted: Array) -> list[Glyph]:
    """A glyph of unknown meaning for the ink that touches this one, if there is such ink."""
    size, cos, sin = glyph.style.size, math.cos(glyph.style.angle), math.sin(glyph.style.angle)
    edge = glyph.end if direction > 0 else glyph.start
    along = edge + direction * np.arange(_REACH * size)
    across = glyph.baseline - np.arange(_HEIGHT * size)[:, None]
    xs = (along * cos - across * sin).astype(int).clip(0, unlisted.shape[1] - 1)
    ys = (along * sin + across * cos).astype(int).clip(0, len(unlisted) - 1)
    found = unlisted[ys, xs]
    columns = np.flatnonzero(found.any(axis=0))
    gaps = np.flatnonzero(np.diff(columns, prepend=0) > 1 + WORD_SPACE * size)
    columns = columns[: gaps[0]] if len(gaps) else columns
    if len(columns) < _MIN_WIDTH * size:
        return []
    inside = np.s_[:, : columns[-1] + 1]
    if found[inside].any(axis=1).sum() < _MIN_HEIGHT * size:
        return []
    start, end = sorted((edge, float(along[columns[-1]])))
    box = (
        int(xs[inside].min()),
        int(ys[inside].min()),
        int(xs[inside].max()) + 1,
        int(ys[inside].max()) + 1,
    )
    return [replace(glyph, text=None, start=start, end=end, box=box)]
