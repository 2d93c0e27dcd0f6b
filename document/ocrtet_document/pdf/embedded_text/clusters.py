"""Make one `Glyph` of what is one shape on the page: a ligature, or a run with /ActualText."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from ocrtet_document.grouping import runs
from ocrtet_document.pdf.embedded_text.actual_text import ActualText
from ocrtet_document.pdf.embedded_text.characters import ligature_text, meaning_of
from ocrtet_document.pdf.embedded_text.glyphs import WORD_SPACE, Glyph, box_around
from ocrtet_document.text.scripts import has_right_to_left

_NARROW_LETTERS = frozenset("fijlt")
# The least size of a ligature such as fi: in ems, and against its font's narrowest letter.
_LIGATURE_WIDTH, _LIGATURE_HEIGHT, _LIGATURE_RATIO = 0.45, 0.62, 1.8


def with_actual_text(glyphs: list[Glyph]) -> list[Glyph]:
    marked: dict[ActualText, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        if glyph.style.actual_text:
            marked[glyph.style.actual_text].append(glyph)
    result = []
    for glyph in glyphs:
        if not (stated := glyph.style.actual_text):
            result.append(glyph)
        elif glyph is marked[stated][0]:
            result += _replaced(marked[stated], stated.text)
    for before, glyph in pairwise(result):  # pdfium can miss the space after a mark
        if before.style.actual_text and unicodedata.combining((before.text or " ")[-1]):
            glyph.after_break |= glyph.start - before.end > WORD_SPACE * glyph.style.size
    return result


def _replaced(run: list[Glyph], text: str) -> list[Glyph]:
    """One glyph for each word of the text. Where that cannot be placed, the glyphs stay."""
    main = max(run, key=lambda glyph: glyph.end - glyph.start)
    words = [[meaning_of(ord(c), "") for c in word] for word in text.split()]
    is_one_row = all(abs(x.baseline - main.baseline) < 0.8 * main.style.size for x in run)
    if not (words and is_one_row and all(None not in word and any(word) for word in words)):
        return run
    parts = runs(run, lambda _, glyph: len(words) == 1 or not glyph.after_break)
    if len(parts) != len(words):
        return run
    if len(parts) > 1:
        parts.sort(key=lambda part: part[0].start, reverse=has_right_to_left(text))
    return [
        replace(
            part[0],
            text="".join(filter(None, word)),
            start=min(glyph.start for glyph in part),
            end=max(glyph.end for glyph in part),
            baseline=main.baseline,
            box=box_around(part),
            is_drawn=all(glyph.is_drawn for glyph in part),
        )
        for part, word in zip(parts, words, strict=True)
    ]


def with_ligatures_joined(glyphs: list[Glyph]) -> list[Glyph]:
    """pdfium gives each character of a ligature or a surrogate pair by itself, in one place."""
    origins = groupby(
        glyphs, lambda glyph: (glyph.start, glyph.baseline, glyph.box, glyph.style.text_object)
    )
    return [_ligature(list(parts)) for _, parts in origins]


def _ligature(parts: list[Glyph]) -> Glyph:
    first = parts[0]
    if len(parts) == 1:
        return first
    left, top, right, bottom = box = box_around(parts)
    cos, sin = math.cos(first.style.angle), math.sin(first.style.angle)
    end = max(x * cos + y * sin for x in (left, right) for y in (top, bottom))
    texts = [part.text for part in parts if part.text]
    text = ligature_text(texts) if len(texts) == len(parts) else None
    return replace(first, text=text, box=box, end=max(first.end, end))


def mismapped_ligatures(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """Glyphs that claim to be one narrow letter, and are as wide as two: fi mapped to f."""
    widths = defaultdict(list)
    for glyph in glyphs:
        if glyph.text in _NARROW_LETTERS and glyph.is_drawn:
            width = (glyph.end - glyph.start) / (glyph.style.size * glyph.style.stretch)
            widths[glyph.style.font].append((width, glyph))
    for font, found in widths.items():
        # The ink of a j reaches far to the left, which makes its measured width too small.
        narrowest = min((width for width, glyph in found if glyph.text != "j"), default=math.inf)
        for width, glyph in found:
            left, top, right, bottom = glyph.box
            is_tall = max(right - left, bottom - top) > _LIGATURE_HEIGHT * glyph.style.size
            is_wide = width > max(_LIGATURE_WIDTH, _LIGATURE_RATIO * narrowest)
            if is_tall and is_wide and not re.search("math|[cl]mmi", font.name, re.IGNORECASE):
                yield glyph
