"""Join accents to their letters where each is a glyph of its own, as in TeX.

Only the place on the page tells an accent's letter: it can be drawn before or after the letter,
and pdfium sorts it elsewhere still. Distances are in ems, that is, in multiples of the font size.
"""

from __future__ import annotations

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ocrtet_document.pdf.embedded_text.glyphs import WORD_SPACE, Glyph, box_around

STROKE = "\u0337"
"""The bar of Polish ł and Ł."""
_UNKNOWN = "\ufffd"  # for a glyph with no mapping, which may be any accent
_NEGATION = "\u0338"
_LARGEST_ACCENT = 0.65
_ABOVE = {
    sign: mark
    for signs, mark in [
        ("`ˋ", "\u0300"),
        ("´ˊ", "\u0301"),
        ("ˆ^", "\u0302"),
        ("˜~", "\u0303"),
        ("¯ˉ", "\u0304"),
        ("˘", "\u0306"),
        ("˙", "\u0307"),
        ("¨", "\u0308"),
        ("˚", "\u030a"),
        ("˝", "\u030b"),
        ("ˇ", "\u030c"),
        ("⁀", "\u0361"),
    ]
    for sign in signs
}
_COMBINING = {chr(code): chr(code) for code in [*range(0x300, 0x370), 0x20D7]}
_LOWERED = dict(zip("¯ˉ˘˙¨˚ˆ˜", "\u0331\u0331\u032e\u0323\u0324\u0325\u032d\u0330", strict=True))


class _Position(NamedTuple):
    """Where signs are accents: by how much their baseline lies below that of the letter."""

    marks: dict[str, str]
    least: float
    most: float
    is_stacked: bool = False
    """Whether the letter must have an accent already."""


# A sign between two rows can fit a letter of each, so the likelier positions come first.
_POSITIONS = [
    _Position(_ABOVE | _COMBINING | {_UNKNOWN: _UNKNOWN}, -0.4, 0.15),
    _Position({"¸": "\u0327", "˛": "\u0328"} | _COMBINING, -0.2, 0.4),
    _Position({".": "\u0323", ",": "\u0326"}, 0.1, 0.45),
    _Position(_ABOVE | _COMBINING, -0.75, -0.4, is_stacked=True),
    _Position(_LOWERED, 0.5, 0.9),
]
_SIGNS = {sign for position in _POSITIONS for sign in position.marks}


def with_accents_joined(glyphs: list[Glyph]) -> list[Glyph]:
    """A sign that lies on no letter, such as a caret in code, stays as it is."""
    signs = [n for n in range(len(glyphs)) if _may_be_accent(glyphs, n)]
    if not signs:
        return glyphs
    near = dict(_letters_near(signs, glyphs))
    accents: dict[int, list[tuple[Glyph, str]]] = defaultdict(list)
    joined = set()
    for marks, least, most, is_stacked in _POSITIONS:
        for sign, letters in near.items():
            if sign in joined or not (mark := marks.get(glyphs[sign].text or _UNKNOWN)):
                continue
            for letter, drop in letters:
                if least <= drop <= most and (letter in accents or not is_stacked):
                    accents[letter].append((glyphs[sign], mark))
                    joined.add(sign)
                    break
    for letter, found in accents.items():
        _put_on(glyphs[letter], found)
    return list(_without(joined, glyphs))


def _may_be_accent(glyphs: list[Glyph], index: int) -> bool:
    """Punctuation on the baseline of the word before it needs no search."""
    glyph, before = glyphs[index], glyphs[index - 1]
    if glyph.text in (".", ","):
        is_level = abs(glyph.baseline - before.baseline) < 0.01 * glyph.style.size
        return not (is_level and (before.text or "").isalnum())
    if glyph.text is None:  # TeX's large brackets hang from a baseline in the row above
        left, top, right, bottom = glyph.box
        return max(right - left, bottom - top) < _LARGEST_ACCENT * glyph.style.size
    return glyph.text in _SIGNS


def _letters_near(
    signs: list[int], glyphs: list[Glyph]
) -> Iterator[tuple[int, list[tuple[int, float]]]]:
    """For each sign the letters in whose column it is, nearest first, and its drop below each."""
    indices = np.array([n for n, x in enumerate(glyphs) if x.text and x.text not in _SIGNS], int)
    places = [(x.start, x.end, x.baseline) for x in (glyphs[n] for n in indices)]
    starts, ends, baselines = np.array(places).reshape(-1, 3).T
    order = np.argsort(starts + ends)
    indices, middles, baselines = indices[order], (starts + ends)[order] / 2, baselines[order]
    for index in signs:
        sign = glyphs[index]
        middle, size = _middle(sign), sign.style.size
        column = slice(*np.searchsorted(middles, (middle - 0.6 * size, middle + 0.6 * size)))
        close = indices[column][abs(baselines[column] - sign.baseline) < size].tolist()
        letters = [(n, glyphs[n]) for n in close if _can_bear(glyphs[n], sign, middle)]
        letters.sort(key=lambda pair: abs(_middle(pair[1]) - middle))
        yield index, [(n, (sign.baseline - x.baseline) / x.style.size) for n, x in letters]


def _middle(glyph: Glyph) -> float:
    """Along the line. A combining mark has no width, so its ink counts."""
    if glyph.text not in _COMBINING and glyph.end - glyph.start > 0.1 * glyph.style.size:
        return (glyph.start + glyph.end) / 2
    (left, top, right, bottom), angle = glyph.box, glyph.style.angle
    return ((left + right) * math.cos(angle) + (top + bottom) * math.sin(angle)) / 2


def _can_bear(letter: Glyph, sign: Glyph, middle: float) -> bool:
    text, size = letter.text or "", letter.style.size
    if sign.text == STROKE:
        is_letter = text in ("l", "L")
    elif sign.text == _NEGATION:
        is_letter = unicodedata.category(text[0]) == "Sm"
    else:  # Latin, Greek, Cyrillic, and the letters of mathematics
        is_letter = text[0].isalpha() and not "\u0530" <= text[0] < "\U0001d400"
    return (
        is_letter
        and letter.start - 0.03 * size <= middle <= letter.end + 0.03 * size
        and 0.6 < sign.style.size / size < 1.3
        and abs(sign.style.angle - letter.style.angle) < 0.02
        and sign.style.colour == letter.style.colour
    )


def _put_on(letter: Glyph, accents: list[tuple[Glyph, str]]) -> None:
    def order(accent: tuple[Glyph, str]) -> tuple[int, bool]:
        """From the letter outwards. Vietnamese sets a tone beside a circumflex or a breve."""
        glyph, mark = accent
        height = round(10 * (letter.baseline - glyph.baseline) / letter.style.size)
        return (0, False) if glyph.text == mark else (height, mark not in "\u0302\u0306")

    text = (letter.text or "") + "".join(mark for _, mark in sorted(accents, key=order))
    if STROKE in text:
        text = text.translate(str.maketrans("lL", "łŁ", STROKE))
    if any(unicodedata.combining(c) == 230 for c in text):  # an accent above replaces the dot
        text = text.translate(str.maketrans("ıȷ", "ij"))
    if text[0] in "GKLNRgklnr":  # Unicode spells Latvian's comma below as a cedilla
        text = text.replace("\u0326", "\u0327")
    letter.text = None if _UNKNOWN in text else unicodedata.normalize("NFC", text)
    letter.box = box_around([letter, *(glyph for glyph, _ in accents)])


def _without(accents: set[int], glyphs: list[Glyph]) -> Iterator[Glyph]:
    """pdfium sees breaks around an accent, so the gap that each leaves is measured anew."""
    before, has_space = None, False
    for index, glyph in enumerate(glyphs):
        if index in accents:
            has_space |= glyph.after_space
            continue
        if index - 1 in accents and before:
            gap = abs(glyph.start - before.end) / glyph.style.size
            glyph.after_space |= has_space
            glyph.after_break = glyph.after_space or gap > WORD_SPACE
        before, has_space = glyph, False
        yield glyph
