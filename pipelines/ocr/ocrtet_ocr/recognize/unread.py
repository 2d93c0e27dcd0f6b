"""Warn of each line that was left out, is doubtful, or was read only in part."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ocrtet.system.watchdog import with_progress
from ocrtet_client import PageWarning
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.geometry import contains, rectangle, slice_quad, whole_pixels
from ocrtet_ocr.recognize.glyphs import Glyph, find_glyphs
from ocrtet_ocr.recognize.state import DOUBTFUL, HIGH_CONFIDENCE, LineState, PageState
from ocrtet_ocr.row_index import RowIndex

_MOST_LINE_WARNINGS = 40  # of each code
_BESIDE = 1.0  # from a digit to a mark that may belong to its number, in the digit's heights
_HEIGHTS = (0.8, 1.4)  # of such a mark, in the same unit
_CLEAR = (0.55, 0.85)  # from its middle to that of any letter; of any ideograph
_AMOUNT = re.compile(r"\S?\d+([.,]\d+)+\S?")  # with what may be its sign

_LEFT_OUT = (
    "Text may have been left out here. Check it by eye, or pass min_confidence=0 to get what "
    "little was read."
)
_PARTLY_READ = (
    "Only part of this line was read. The rest may be handwritten, unclear, or in a script that "
    "this model cannot read; check it by eye."
)
_UNREAD_MARK = "A mark beside a number, such as a currency sign, was not read; check it by eye."
_DOUBTFUL = "This line was read with little confidence, and may well be wrong; check it by eye."
_DOUBTFUL_NUMBER = "An amount in this line has a doubtful digit or sign; check it by eye."


def unreadable_lines(
    parts: Sequence[PageState],
    rejected: Sequence[LineState],
    garbled: Sequence[LineState],
    explained: Mapping[LineState, str],
) -> Iterator[PageWarning]:
    """`garbled` are the lines, kept or rejected, whose readings explain little of their ink.

    `explained` has the details for lines and words whose cause is known. They take the place of
    vaguer warnings about the same ink.
    """
    page, kept = parts[0], [line for part in parts for line in part.lines]
    doubtful = {line: _DOUBTFUL for line in kept if line.reading.confidence < DOUBTFUL}
    doubtful |= {x: _DOUBTFUL_NUMBER for x in kept if x not in doubtful and _has_a_weak_amount(x)}
    unread = {x: _LEFT_OUT for x in rejected if x in garbled or _may_be_text(page, x)}
    unread |= {x: _PARTLY_READ for x in garbled if x not in unread and x not in doubtful}
    for part in () if page.options.characters else parts:
        sure = (x for x in with_progress(part.lines) if x not in unread and x not in doubtful)
        unread |= {mark: _UNREAD_MARK for line in sure for mark in _unread_marks(part, line)}
    known = RowIndex(np.reshape([line.quad for line in explained], (-1, 4, 2)))
    unread = {**explained, **{x: unread[x] for x in unread if not _lies_on(x, known)}}
    yield from _each(page, "unreadable_text", unread, "were left out or read only in part")
    yield from _each(page, "doubtful_text", doubtful, "were read with little confidence")


def is_inside_a_line(line: LineState, others: RowIndex) -> bool:
    """A box on a stroke of a larger line's letter is no text of its own."""
    around = others.around(line.quad.mean(axis=0))
    return bool(np.all([contains(around, corner) for corner in line.quad], axis=0).any())


def _lies_on(line: LineState, others: RowIndex) -> bool:
    """Whether one of them has the same centre, or holds all of it."""
    around = others.around(centre := line.quad.mean(axis=0))
    is_same = np.abs(around.mean(axis=1) - centre).max(axis=1, initial=0) < 2
    return bool(is_same.any()) or is_inside_a_line(line, others)


def _each(
    page: PageState, code: str, details: dict[LineState, str], fate: str
) -> Iterator[PageWarning]:
    """One warning for each line up to a limit, and one for all the rest."""
    lines = list(details)
    for line in lines[:_MOST_LINE_WARNINGS]:
        yield warning_about(page, code, details[line], [line])
    if rest := lines[_MOST_LINE_WARNINGS:]:
        yield warning_about(page, code, f"{len(rest):,} more lines {fate}.", rest)


def _has_a_weak_amount(line: LineState) -> bool:
    """One doubtful character is enough. The first counts most: an unknown sign passes for it."""
    characters = line.reading.characters
    amounts = (characters[slice(*x.span())] for x in _AMOUNT.finditer(line.reading.text))
    return any(
        x[0].confidence < HIGH_CONFIDENCE or any(c.confidence < DOUBTFUL for c in x)
        for x in amounts
    )


def _may_be_text(page: PageState, line: LineState) -> bool:
    """Whether a letter or digit was read in it, or it has ink of their size."""
    if any(map(str.isalnum, line.reading.text)):
        return True
    glyphs = () if page.options.characters else find_glyphs(page.ink(line), line.reading)
    return any(not glyph.is_narrow for glyph in glyphs)


def _unread_marks(page: PageState, line: LineState) -> Iterator[LineState]:
    """Each glyph beside a digit, and of its size, in which nothing was read."""
    text = line.reading.text
    if line.vertical or not any(map(str.isdigit, text)):
        return
    ink = page.ink(line)

    def is_beside(mark: Glyph, digit: Glyph) -> bool:
        if mark.character is not None or mark.is_narrow or digit.character is None:
            return False
        is_alike = _HEIGHTS[0] < mark.height / digit.height < _HEIGHTS[1]
        if not (is_alike and text[digit.character].isdigit() and digit.gap_to(mark) < _BESIDE):
            return False
        # A character close by shows that it is half of an ideograph or of a broken letter.
        size = max(digit.height, mark.right - mark.left) / ink.grey.shape[1]
        middle = ink.place((mark.left + mark.right) / 2)
        near = (c for c in line.reading.characters if c.text not in " .,")
        return all(abs(c.middle - middle) > _CLEAR[is_cjk(c.text)] * size for c in near)

    glyphs = find_glyphs(ink, line.reading)
    marks = {a for pair in pairwise(glyphs) for a, b in (pair, pair[::-1]) if is_beside(a, b)}
    for mark in filter(marks.__contains__, glyphs):
        quad = slice_quad(page.crop(line).quad, ink.place(mark.left), ink.place(mark.right))
        yield replace(line, quad=quad)


def warning_about(
    page: PageState, code: str, detail: str, lines: Sequence[LineState]
) -> PageWarning:
    """Its box is the line's own quad, or the rectangle around several."""
    corners = np.concatenate([line.quad for line in lines])
    quad = corners if len(lines) == 1 else rectangle(*corners.min(axis=0), *corners.max(axis=0))
    (box,) = whole_pixels(quad[None].astype(float).round(2), *page.pixels.shape[1::-1])
    return PageWarning(code=code, detail=detail, box=box)
