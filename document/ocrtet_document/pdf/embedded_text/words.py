"""Group glyphs into words. Distances are in ems, that is, in multiples of the font size."""

from __future__ import annotations

import math
import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median
from string import ascii_lowercase

from ocrtet.system.caching import cached_property
from ocrtet_document.grouping import runs
from ocrtet_document.pdf.embedded_text.accents import with_accents_joined
from ocrtet_document.pdf.embedded_text.characters import RAISED, is_indic, is_wide
from ocrtet_document.pdf.embedded_text.clusters import (
    mismapped_ligatures,
    with_actual_text,
    with_ligatures_joined,
)
from ocrtet_document.pdf.embedded_text.glyphs import WORD_SPACE, Glyph, TextStyle, box_around
from ocrtet_document.pdf.embedded_text.indic import put_in_typing_order
from ocrtet_document.text.scripts import has_right_to_left

_DOWN = round(math.pi / 2, 3)  # the angle of vertical text
_GAP = 0.3  # a gap this wide separates words even where pdfium sees no break
_NO_GAP = 0.06  # a narrower gap separates none, even where pdfium sees a break
_SCRIPT_GAP = 0.15  # the widest gap before a superscript or a subscript
# Combining marks, right-to-left scripts, and those of India and South-East Asia.
_OTHER_ORDER = re.compile("[\u0300-\u036f\u0591-\u109f\u1780-\u17ff]")
_LETTER_SIZE = 0.62  # the longer side of a typical letter's ink
# Some fonts map a ligature to a stray letter: "informaƟon".
_STRAY_LETTER = re.compile("[a-z][ƟƩƞƫƚ]|[ƟƩƞƫ][a-z]")


@dataclass(eq=False)
class Word:
    glyphs: list[Glyph]
    vertical: bool = False

    @cached_property
    def _main(self) -> Glyph:
        """The glyph that gives its style and baseline: not a drop capital or a footnote mark."""
        if all(glyph.style is self.glyphs[0].style for glyph in self.glyphs):
            return self.glyphs[-1]
        has_capital = any(_is_drop_capital(*pair) for pair in pairwise(self.glyphs[:3]))
        sizes = sorted(self.glyphs, key=lambda glyph: glyph.style.size)
        return self.glyphs[-1] if has_capital else sizes[-1]

    @property
    def style(self) -> TextStyle:
        return self._main.style

    @property
    def baseline(self) -> float:
        return self._main.baseline

    @cached_property
    def start(self) -> float:
        return min(glyph.start for glyph in self.glyphs)

    @cached_property
    def end(self) -> float:
        return max(glyph.end for glyph in self.glyphs)

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        return box_around(self.glyphs)

    @cached_property
    def text(self) -> str | None:
        """None if any of it is unknown."""
        text = "".join(glyph.text or "\0" for glyph in self.glyphs)
        return None if re.search("[\0\ud800-\udfff]", text) or _STRAY_LETTER.search(text) else text

    def repeats(self, other: Word) -> bool:
        """Bold and shadows are made by printing a word twice in almost the same place."""
        return self.text == other.text and abs(self.start - other.start) <= 0.3 * self.style.size


def words_of(glyphs: list[Glyph]) -> list[Word]:
    glyphs = with_accents_joined(with_actual_text(_with_true_sizes(glyphs)))
    glyphs = with_ligatures_joined(glyphs)
    for glyph in list(mismapped_ligatures(glyphs)):
        glyph.text = None
    vertical = {id(glyphs[index]) for index in _turn_columns(glyphs)}
    _close_letter_spacing(glyphs)
    words = [Word(run, id(run[0]) in vertical) for run in runs(glyphs, _continues)]
    for word in words:
        _sort_from_the_left(word.glyphs)
        _raise_superscripts(word.glyphs)
    put_in_typing_order([word.glyphs for word in words])
    return words


def with_pieces_joined(words: list[Word]) -> list[Word]:
    """Join the pieces of a word that are drawn at different times, such as its superscript."""
    pieces = sorted(
        (x for x in words if x.text and _runs_from_the_left(x.glyphs)), key=lambda x: x.end
    )
    ends = [piece.end for piece in pieces]
    following: dict[Word, Word] = {}
    for piece in pieces:
        reach = _SCRIPT_GAP * piece.style.size
        near = pieces[bisect(ends, piece.start - reach) : bisect(ends, piece.start + reach)]
        if before := next((x for x in near if x not in following and _touches(x, piece)), None):
            following[before] = piece
    joined, continuations = [], set(following.values())
    for word in (word for word in words if word not in continuations):
        glyphs, last = list(word.glyphs), word
        while last in following:
            last = following[last]
            glyphs += last.glyphs
        if last is not word:
            _raise_superscripts(glyphs)
        joined.append(word if last is word else Word(glyphs))
    return joined


def _touches(first: Word, second: Word) -> bool:
    a, b = first.style, second.style
    shift, gap = abs(first.baseline - second.baseline) / a.size, second.start - first.end
    if shift > 0.55 or a.angle != b.angle or first.start >= second.start:
        return False
    if shift > 0.1:
        return 0.5 < b.size / a.size < 0.85
    # A figure that happens to touch that of the next cell is another figure.
    are_letters = (first.text or "")[-1:].isalpha() and (second.text or "")[:1].islower()
    is_alike = (a.font, a.size) == (b.font, b.size) and abs(gap) < 0.02 * a.size
    return are_letters and is_alike and not second.glyphs[0].after_space


def _runs_from_the_left(glyphs: list[Glyph]) -> bool:
    """Whether the order of the glyphs is simply that of their places along the line."""
    return not any(_OTHER_ORDER.search(glyph.text or "") or is_wide(glyph.text) for glyph in glyphs)


def _sort_from_the_left(glyphs: list[Glyph]) -> None:
    """Equation editors draw an exponent before its base."""
    is_unsorted = any(
        b.end <= a.start + 0.2 * b.style.size < a.end
        for a, b in pairwise(glyphs)
        if a.style is not b.style and b.start < a.start
    )
    if is_unsorted and _runs_from_the_left(glyphs):
        glyphs.sort(key=lambda glyph: glyph.start)


def _with_true_sizes(glyphs: list[Glyph]) -> list[Glyph]:
    """A Type 3 font has a scale of its own, so its stated size can be far from what is drawn."""
    ratios = defaultdict(list)
    for glyph in glyphs:
        if glyph.text is None or glyph.text.isalnum():
            left, top, right, bottom = glyph.box
            ratios[glyph.style.font].append(max(right - left, bottom - top) / glyph.style.size)
    usual = {font: median(found) for font, found in ratios.items()}
    wrong = {font: ratio / _LETTER_SIZE for font, ratio in usual.items() if not 0.3 < ratio < 2}
    for glyph in glyphs if wrong else []:
        if glyph.style.font in wrong:
            glyph.style = replace(glyph.style, size=glyph.style.size * wrong[glyph.style.font])
    return glyphs


def _turn_columns(glyphs: list[Glyph]) -> set[int]:
    """Find upright CJK characters that run down the page, turn them, and return their indices."""

    def is_step_down(a: Glyph, b: Glyph) -> bool:
        # Punctuation is moved into a corner of its square.
        slack = 0 if (a.text or "").isalnum() and (b.text or "").isalnum() else 1.15
        return (
            a.style.angle == b.style.angle == 0
            and 0.7 - slack < (b.baseline - a.baseline) / a.style.size < 1.25 + slack
            and abs(a.start - b.start) < (0.3 + slack / 2) * a.style.size
            and is_wide(a.text)
            and is_wide(b.text)
        )

    steps = {n for n, pair in enumerate(pairwise(glyphs)) if is_step_down(*pair)}
    found = {n + k for n in steps if n + 1 in steps for k in range(3)}
    for index in sorted(found):
        glyph, before = glyphs[index], glyphs[index - 1]
        size, (_, top, _, bottom) = glyph.style.size, glyph.box
        start, baseline = (top + bottom - size) / 2, 0.33 * size - (glyph.start + glyph.end) / 2
        if index - 1 in steps:
            baseline = before.baseline
            start = start if (glyph.text or "").isalnum() else before.end
        glyph.start, glyph.end, glyph.baseline = start, start + size, baseline
        glyph.style, glyph.after_break = replace(glyph.style, angle=_DOWN), False
    return found


def _close_letter_spacing(glyphs: list[Glyph]) -> None:
    """Join the letters of a W I D E L Y set word, after each of which pdfium sees a space."""
    gaps = [
        (b.start - a.end) / b.style.size if a.baseline == b.baseline and not b.after_space else 9
        for a, b in pairwise(glyphs)
    ]
    for is_narrow, run in groupby(range(len(gaps)), lambda n: gaps[n] < 0.5):
        places = list(run)
        text = "".join(glyph.text or "?" for glyph in glyphs[places[0] : places[-1] + 2])
        own = [gaps[n] for n in places]
        is_word = re.search("[A-Za-zÀ-žΆ-ӿ]{3}", text) and text.lower() not in ascii_lowercase
        if is_narrow and is_word and min(own) > 0.08 and max(own) - min(own) < 0.15:
            for n in places:
                glyphs[n].end, glyphs[n + 1].after_break = glyphs[n + 1].start, False


def _continues(word: list[Glyph], glyph: Glyph) -> bool:
    last = word[-1]
    if (
        glyph.style is last.style
        and not glyph.after_break
        and glyph.baseline == last.baseline
        and (glyph.text or "").isascii()
        and (last.text or "").isascii()
    ):
        return -0.45 < max(glyph.start - last.end, last.start - glyph.end) / glyph.style.size < _GAP
    if abs(glyph.style.angle - last.style.angle) > 0.02:
        return False
    if len(word) == 1 and _is_drop_capital(last, glyph):
        return not glyph.after_space
    smaller, size = sorted((last.style.size, glyph.style.size))
    if abs(glyph.baseline - last.baseline) > 0.55 * size or size > 2.5 * smaller:
        return False
    # The gap may be on either side, since pdfium gives right-to-left text in reading order.
    gap = max(glyph.start - last.end, last.start - glyph.end) / size
    has_mark = _is_mark(glyph) or _is_mark(last)
    if has_mark and _is_right_to_left(glyph, last):
        return gap < 1 and not glyph.after_space
    if has_mark or is_indic(last.text) or is_indic(glyph.text):
        # Marks are drawn back over their syllable, so the gap is measured from the syllable's end.
        gap = (glyph.start - max(other.end for other in word[-4:])) / size
        is_break = glyph.after_break and unicodedata.category((glyph.text or " ")[0]) != "Mn"
        return not glyph.after_space and -2 < gap < (_NO_GAP if is_break else WORD_SPACE)
    # Each CJK character is a word, so that a covered one does not take its neighbours with it.
    is_apart = is_wide(last.text) or is_wide(glyph.text)
    # pdfium also sees a break wherever the baseline moves, as in CO₂.
    is_apart |= glyph.after_space or (
        glyph.after_break and abs(glyph.baseline - last.baseline) < 0.1 * size
    )
    return not is_apart and -0.45 < gap < (_NO_GAP if glyph.after_break else _GAP)


def _is_mark(glyph: Glyph) -> bool:
    return unicodedata.category((glyph.text or " ")[0]) in ("Mn", "Mc")


def _is_right_to_left(*glyphs: Glyph) -> bool:
    """Arabic and Hebrew vowel signs count too, though Unicode gives them no direction."""
    text = "".join(glyph.text or "" for glyph in glyphs)
    return has_right_to_left(text) or bool(re.search("[\u0591-\u08ff]", text))


def _is_drop_capital(first: Glyph, second: Glyph) -> bool:
    return (
        first.style.size > 2 * second.style.size
        and (first.text or "").isupper()
        and (second.text or "").isalpha()
        and abs(second.start - first.end) < 0.8 * second.style.size
        and -0.1 < (first.baseline - second.baseline) / first.style.size < 0.8
    )


def _raise_superscripts(glyphs: list[Glyph]) -> None:
    """Use Unicode's raised digits, so that 10³ is not 103 and a footnote mark joins no amount."""
    base = max(glyphs, key=lambda glyph: glyph.style.size)
    if len(glyphs) > 1 and not _is_drop_capital(*glyphs[:2]):
        for glyph in glyphs:
            if glyph.text and base.baseline - glyph.baseline > 0.2 * base.style.size:
                glyph.text = glyph.text.translate(RAISED)
