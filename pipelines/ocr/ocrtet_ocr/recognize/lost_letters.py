"""Find the characters that a recogniser with a small alphabet dropped, or read as others.

It is as confident of Muller as of Müller, so only the ink shows the loss.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import WORD, is_cjk
from ocrtet_ocr.geometry import slice_quad
from ocrtet_ocr.recognize.diacritics import marked_letters
from ocrtet_ocr.recognize.glyphs import find_glyphs
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState

_AMOUNT = r"\d[.,]\d\d"
# What it gives for a character that it lacks: B for ß, a letter for £ or €, or a question mark.
_STAND_IN = re.compile(
    rf"(?<=[a-z]{{2}})B(?=[a-z]*\b)|(?<={_AMOUNT})[fEe?](?!\w)|(?<={_AMOUNT} )[f?](?!\w)"
    rf"|(?<!\S)[fE?](?= ?[\d.,]*{_AMOUNT})|\?(?=[a-z])"
)
_MOST_PIECES = 3  # of ink for each character; more are specks, or broken print
_COMMON_WORD = 4.5
_LETTER_SIZED = (0.75, 1.5)  # times the height of the line's other glyphs
_CLEAR_OF_LETTERS = 0.3  # line heights from a glyph's middle to any character's


def lost_letters(page: PageState, line: LineState) -> list[LineState]:
    """Each word that has lost an accent or a letter, and each lost sign, as a line of its own."""
    reading = line.reading
    if line.vertical or reading.confidence < HIGH_CONFIDENCE:
        return []
    characters = reading.characters
    if len(page.ink(line).components) > _MOST_PIECES * len(characters):
        return []
    wrong = {*marked_letters(page, line), *_stand_ins(reading.text)}
    places = [
        (characters[word.start()].start, characters[word.end() - 1].end)
        for word in WORD.finditer(reading.text)
        if not wrong.isdisjoint(range(*word.span())) and not _is_plain_english(word[0])
    ]
    for start, end in _unread_glyphs(page, line):
        if not any(first <= (start + end) / 2 <= last for first, last in places):
            places.append((start, end))
    quad = page.crop(line).quad
    return [replace(line, quad=slice_quad(quad, *place)) for place in sorted(places)]


def _is_plain_english(word: str) -> bool:
    """A mark on such a word is a speck."""
    return len(letters := word.strip(".,:;()")) > 3 and commonness(letters) > _COMMON_WORD


def _stand_ins(text: str) -> Iterator[int]:
    for found in _STAND_IN.finditer(text):
        after = re.match("[A-Za-z]*", text[found.start() :])
        if not (after and len(after[0]) > 2 and commonness(after[0]) > 2):  # as in NoteBook
            yield found.start()


def _unread_glyphs(page: PageState, line: LineState) -> Iterator[tuple[float, float]]:
    if any(map(is_cjk, line.reading.text)):  # an ideograph is often several glyphs
        return
    ink, aspect = page.ink(line), page.crop(line).aspect
    glyphs = find_glyphs(ink, line.reading)
    heights = [glyph.height for glyph in glyphs if glyph.character is not None]
    middles = np.array([c.middle for c in line.reading.characters if c.text != " "])
    for glyph in (x for x in glyphs if x.character is None and heights and not x.is_narrow):
        start, end = ink.place(glyph.left), ink.place(glyph.right)
        is_apart = np.abs(middles - (start + end) / 2).min() * aspect > _CLEAR_OF_LETTERS
        is_whole = (ink.glyphs[:, ::2] == (glyph.left, glyph.right)).all(axis=1).any()
        if (
            is_apart
            and is_whole
            and _LETTER_SIZED[0] < glyph.height / np.median(heights) < _LETTER_SIZED[1]
        ):
            yield start, end
