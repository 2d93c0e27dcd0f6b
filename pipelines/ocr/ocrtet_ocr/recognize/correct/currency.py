"""Put back a currency sign that was read as a letter, as a digit or as nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

import numpy as np

from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.geometry import rotated
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.correct.sign_shapes import SIGNS, Match, likeliest_sign
from ocrtet_ocr.recognize.glyphs import Glyph, find_glyphs
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState
from ocrtet_ocr.row_index import RowIndex

_MAY_HAVE_A_SIGN = re.compile(r"\d|\(.?\)|^.?$")
_INSIDE_A_NUMBER = re.compile(r"\d\d")
_LOOK_ALIKES = frozenset("".join(sign.read_as for sign in SIGNS.values()))
_IDEOGRAPHS = re.compile("[\u3040-\u30ff\u3400-\u9fff]{2}")
# The least similarity to the sign, and the least lead over every ordinary character.
_SIMILAR = 0.86
_LEAD_OVER_A_DIGIT = 0.01
_LEAD_OVER_A_LETTER = 0.003
_LEAD_OVER_NOTHING = -0.02
_LEAD_IN_DOUBT = -0.025
_LEADS, _CONFIDENCES = (0, 0.05), (0.9, 0.999)  # a restored sign's confidence follows its lead
_IN_DOUBT = 0.6  # of a character that may as well be a sign
_DRIFT = 4  # glyphs, over which the places of a number's digits may be off by one
# In heights of the sign.
_SPACE = 0.2  # by which a space is wider than the gaps between the line's letters
_BESIDE = 4
_HEIGHTS = (0.55, 1.5)  # of the digit or bracket beside it


def restore_currency_signs(page: PageState) -> PageState:
    has_cjk = any(_IDEOGRAPHS.search(line.reading.text) for line in page.lines)
    numbers = [x.quad for x in page.lines if any(map(str.isdigit, x.reading.text))]
    rows = RowIndex(np.reshape(numbers, (-1, 4, 2)))
    return page.with_lines(
        _with_signs(page, line, has_cjk) if _may_have_a_sign(line, rows) else line
        for line in with_progress(page.lines)
    )


def _may_have_a_sign(line: LineState, numbers: RowIndex) -> bool:
    """A sign in a box of its own must have a number further along its row."""
    text = line.reading.text
    if line.vertical or not _MAY_HAVE_A_SIGN.search(text):
        return False
    if len(text) > 1:
        return True
    quad = rotated(line.quad, line.orientation)
    centre, along = quad.mean(axis=0), (quad[1] - quad[0]) / np.linalg.norm(quad[1] - quad[0])
    height = float(np.linalg.norm(quad[3] - quad[0]))
    offsets = numbers.near(centre, 12 * height).mean(axis=1) - centre
    across = np.abs(offsets @ np.array([-along[1], along[0]]))
    return bool(((across < height / 2) & offsets.any(axis=1)).any())


def _with_signs(page: PageState, line: LineState, has_cjk: bool) -> LineState:
    ink, reading = page.ink(line), line.reading
    glyphs, characters = find_glyphs(ink, reading), list(reading.characters)
    for number, glyph in enumerate(glyphs):
        read = None if glyph.character is None else reading.characters[glyph.character]
        if (has_cjk and read and is_cjk(read.text)) or not _is_a_place(glyphs, number, reading):
            continue
        if _is_struck_out(ink, glyph):  # a digit with a stroke through it looks like ₴
            continue
        # The recogniser may report a digit on the sign beside it, and then nothing on the digit.
        side = _side_of_unread(glyphs, number, reading) if read and read.text.isdigit() else 0
        read = None if side else read
        match = _match(ink, glyph, read)
        if not match or match.sign not in (page.options.characters or SIGNS):
            continue
        reach = 1.5 * glyph.height
        near = reading.within(ink.place(glyph.left - reach), ink.place(glyph.right + reach))
        if any(c.text == match.sign and c is not read for c in near):
            continue  # it was read, and reported a little aside
        if match.lead > _lead_needed(read, match.sign):
            others = [c for c in characters if c is not read]
            count = sum(
                c.middle < ink.place(glyph.right if side < 0 else glyph.left) for c in others
            )
            characters = _placed(match, ink, glyphs, number, others[:count], others[count:])
        elif read and match.lead > _LEAD_IN_DOUBT:
            doubted = read._replace(confidence=min(read.confidence, _IN_DOUBT))
            characters = [doubted if c is read else c for c in characters]
    if characters == list(reading.characters):
        return line
    return line.with_reading(reading.with_characters(characters))


def _is_a_place(glyphs: Sequence[Glyph], number: int, reading: Reading) -> bool:
    """Whether it stands at one end of a number, in brackets or alone, and is no part of a word."""
    glyph, text = glyphs[number], reading.text
    beside = [glyphs[n] for n in (number - 1, number + 1) if 0 <= n < len(glyphs)]
    if glyph.character is None:
        close = (x.character for x in beside if not _has_space(glyphs, glyph, x))
        around = "".join(text[index] for index in close if index is not None)
    else:
        around = text[: glyph.character][-1:] + text[glyph.character + 1 :][:1]
    is_in_a_word = any(x.isalpha() and not is_cjk(x) for x in around)
    if glyph.is_narrow or is_in_a_word or _INSIDE_A_NUMBER.fullmatch(around):
        return False
    return not beside or any(
        x.character is None or text[x.character] in "0123456789()"
        for x in beside
        if glyph.gap_to(x) < _BESIDE and _HEIGHTS[0] < x.height / glyph.height < _HEIGHTS[1]
    )


def _is_struck_out(ink: LineInk, glyph: Glyph) -> bool:
    """Whether one stroke runs through its middle and on through most of a neighbour."""
    margin, reach = glyph.height // 4, round(0.6 * glyph.height)
    rows = ink.mask[glyph.top + margin : glyph.bottom - margin]
    stroke = rows[1:] | rows[:-1]  # it may slant
    sides = np.s_[max(0, glyph.left - reach) : glyph.right], np.s_[glyph.left : glyph.right + reach]
    return any(stroke[:, side].all(axis=1).any() for side in sides)


def _side_of_unread(glyphs: Sequence[Glyph], number: int, reading: Reading) -> int:
    """-1 or 1 if nothing was read in a glyph of the same number before or after it, or else 0."""
    for side in (1, -1):
        for inner, outer in pairwise(glyphs[number::side][:_DRIFT]):
            if outer.character is None and not _has_space(glyphs, inner, outer):
                return side
            if outer.character is None or not reading.text[outer.character].isdigit():
                break
    return 0


def _has_space(glyphs: Sequence[Glyph], one: Glyph, other: Glyph) -> bool:
    gaps = sorted(max(0, b.left - a.right) for a, b in pairwise(glyphs))
    usual = gaps[len(gaps) // 3] if len(gaps) > 1 else 0
    return one.gap_to(other) - usual / one.height > _SPACE


def _match(ink: LineInk, glyph: Glyph, read: Character | None) -> Match | None:
    """A character that was read with confidence gives way only to a sign that it resembles."""
    is_sure = read and read.confidence >= HIGH_CONFIDENCE and not is_cjk(read.text)
    if read and is_sure and read.text not in _LOOK_ALIKES:
        return None
    pixels = ink.contrast[glyph.top : glyph.bottom, glyph.left : glyph.right].astype(np.float32)
    match = likeliest_sign(np.minimum(1, pixels / max(1, float(np.percentile(pixels, 97)))))
    if read and is_sure and read.text not in SIGNS[match.sign].read_as:
        return None
    return match if match.similarity > _SIMILAR else None


def _lead_needed(read: Character | None, sign: str) -> float:
    if not read or read.text == sign or is_cjk(read.text):
        return _LEAD_OVER_NOTHING
    return _LEAD_OVER_A_DIGIT if read.text.isdigit() else _LEAD_OVER_A_LETTER


def _placed(
    match: Match,
    ink: LineInk,
    glyphs: Sequence[Glyph],
    number: int,
    before: list[Character],
    after: list[Character],
) -> list[Character]:
    """The characters with the sign among them, and a space on each side where one is printed."""
    glyph = glyphs[number]
    start, end = ink.place(glyph.left), ink.place(glyph.right)
    confidence = float(np.interp(match.lead, _LEADS, _CONFIDENCES))
    placed = [Character(match.sign, confidence, start, end)]
    for side, step in ((before[::-1], -1), (after, 1)):
        rest = list(dropwhile(lambda c: c.text == " ", side))
        if rest and rest[0].text.isalnum() and 0 <= number + step < len(glyphs):
            is_spaced = _has_space(glyphs, glyph, glyphs[number + step])
        else:
            is_spaced = len(rest) < len(side)  # beside punctuation, as it was read
        edge = end if step > 0 else start
        rest[:0] = [Character(" ", 1, edge, edge)] * is_spaced
        placed = [*placed, *rest] if step > 0 else [*rest[::-1], *placed]
    return placed
