"""Glyphs to words. All distances are shares of the type's size."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median
from string import ascii_lowercase

from ocrtet_document.pdf.embedded_text.characters import RAISED, is_wide, ligature_text, with_accent
from ocrtet_document.pdf.embedded_text.glyphs import Glyph, Pen

_DOWN = round(math.pi / 2, 3)
_GAP = 0.3  # parts two words even where pdfium sees no break
_NO_GAP = 0.06  # parts none
# Some fonts map a ligature to a stray letter: "informaƟon".
_STRAY_LETTER = re.compile("[a-z][ƟƩƞƫƚ]|[ƟƩƞƫ][a-z]")


@dataclass(eq=False)
class Word:
    glyphs: list[Glyph]
    vertical: bool = False

    @cached_property
    def _main(self) -> Glyph:
        """A drop capital or a footnote's mark does not say where the word stands."""
        if all(glyph.pen is self.glyphs[0].pen for glyph in self.glyphs):
            return self.glyphs[-1]
        sizes = sorted(self.glyphs, key=lambda glyph: glyph.pen.size)
        return sizes[-2] if len(sizes) > 1 and _is_drop_capital(sizes[-1], sizes[-2]) else sizes[-1]

    @property
    def pen(self) -> Pen:
        return self._main.pen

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
        lefts, tops, rights, bottoms = zip(*(glyph.box for glyph in self.glyphs), strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)

    @cached_property
    def text(self) -> str | None:
        """None if any of it is unknown."""
        text = "".join(glyph.text or "\0" for glyph in self.glyphs)
        return None if re.search("[\0\ud800-\udfff]", text) or _STRAY_LETTER.search(text) else text


def words_of(glyphs: list[Glyph]) -> list[Word]:
    glyphs = _with_true_sizes(list(_composed(glyphs)))
    upright = _turn_columns(glyphs)
    _close_letter_spacing(glyphs)
    words: list[Word] = []
    for index, glyph in enumerate(glyphs):
        if words and _continues(words[-1].glyphs, glyph):
            words[-1].glyphs.append(glyph)
        else:
            words.append(Word([glyph], index in upright))
    for word in words:
        _raise_superscripts(word.glyphs)
    return words


def _composed(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """One glyph for each ligature, surrogate pair, and letter with its accent."""
    held = None
    for _, alike in groupby(glyphs, lambda glyph: (glyph.start, glyph.baseline, id(glyph.pen))):
        glyph = _ligature(list(alike))
        if held and held.text and glyph.text and _overlap(held, glyph):
            if text := with_accent(held.text, glyph.text):
                held.text = text
                continue
            if text := with_accent(glyph.text, held.text):
                held = replace(glyph, text=text, spaced=held.spaced, parted=held.parted)
                continue
        if held:
            yield held
        held = glyph
    if held:
        yield held


def _ligature(parts: list[Glyph]) -> Glyph:
    """pdfium gives each character of one glyph by itself, with the whole box or a slice of it."""
    first = parts[0]
    if len(parts) == 1:
        return first
    left, top, right, bottom = box = Word(parts).box
    cos, sin = math.cos(first.pen.angle), math.sin(first.pen.angle)
    end = max(x * cos + y * sin for x in (left, right) for y in (top, bottom))
    texts = [part.text for part in parts if part.text]
    text = ligature_text(texts) if len(texts) == len(parts) else None
    return replace(first, text=text, box=box, end=max(first.end, end))


def _overlap(a: Glyph, b: Glyph) -> bool:
    near = abs(a.baseline - b.baseline) <= 0.5 * a.pen.size
    return near and abs(a.start + a.end - b.start - b.end) <= 0.5 * max(
        a.end - a.start, b.end - b.start
    )


def _with_true_sizes(glyphs: list[Glyph]) -> list[Glyph]:
    """A Type 3 font has a scale of its own, so its stated size can be far from what is drawn."""
    ratios = defaultdict(list)
    for glyph in glyphs:
        if glyph.text is None or glyph.text.isalnum():
            left, top, right, bottom = glyph.box
            ratios[glyph.pen.font].append(max(right - left, bottom - top) / glyph.pen.size)
    usual = {font: median(found) for font, found in ratios.items()}
    wrong = {font: ratio / 0.62 for font, ratio in usual.items() if not 0.3 < ratio < 2}
    for glyph in glyphs if wrong else []:
        if glyph.pen.font in wrong:
            glyph.pen = replace(glyph.pen, size=glyph.pen.size * wrong[glyph.pen.font])
    return glyphs


def _turn_columns(glyphs: list[Glyph]) -> set[int]:
    """Give upright CJK characters that run down the page that direction. Returns their indices."""

    def is_step_down(a: Glyph, b: Glyph) -> bool:
        # Punctuation is moved into a corner of its square.
        slack = 0 if (a.text or "").isalnum() and (b.text or "").isalnum() else 1.15
        return (
            a.pen.angle == b.pen.angle == 0
            and 0.7 - slack < (b.baseline - a.baseline) / a.pen.size < 1.25 + slack
            and abs(a.start - b.start) < (0.3 + slack / 2) * a.pen.size
            and is_wide(a.text or "")
            and is_wide(b.text or "")
        )

    steps = {n for n, pair in enumerate(pairwise(glyphs)) if is_step_down(*pair)}
    found = {n + k for n in steps if n + 1 in steps for k in range(3)}
    for index in sorted(found):
        glyph, before = glyphs[index], glyphs[index - 1]
        size, (_, top, _, bottom) = glyph.pen.size, glyph.box
        start, baseline = (top + bottom - size) / 2, 0.33 * size - (glyph.start + glyph.end) / 2
        if index - 1 in steps:
            baseline = before.baseline
            start = start if (glyph.text or "").isalnum() else before.end
        glyph.start, glyph.end, glyph.baseline = start, start + size, baseline
        glyph.pen, glyph.parted = replace(glyph.pen, angle=_DOWN), False
    return found


def _close_letter_spacing(glyphs: list[Glyph]) -> None:
    """pdfium sees a space after each letter of a W I D E L Y set word."""
    gaps = [
        (b.start - a.end) / b.pen.size if a.baseline == b.baseline and not b.spaced else 9
        for a, b in pairwise(glyphs)
    ]
    for is_narrow, run in groupby(range(len(gaps)), lambda n: gaps[n] < 0.5):
        places = list(run)
        text = "".join(glyph.text or "?" for glyph in glyphs[places[0] : places[-1] + 2])
        own = [gaps[n] for n in places]
        is_word = re.fullmatch("[A-Za-zÀ-ž]{3,}", text) and text.lower() not in ascii_lowercase
        if is_narrow and is_word and min(own) > 0.08 and max(own) - min(own) < 0.15:
            for n in places:
                glyphs[n].end, glyphs[n + 1].parted = glyphs[n + 1].start, False


def _continues(word: list[Glyph], glyph: Glyph) -> bool:
    last = word[-1]
    if (
        glyph.pen is last.pen
        and not glyph.parted
        and glyph.baseline == last.baseline
        and (glyph.text or "").isascii()
        and (last.text or "").isascii()
    ):
        return -0.45 < max(glyph.start - last.end, last.start - glyph.end) / glyph.pen.size < _GAP
    if abs(glyph.pen.angle - last.pen.angle) > 0.02:
        return False
    if len(word) == 1 and _is_drop_capital(last, glyph):
        return not glyph.spaced
    size = max(last.pen.size, glyph.pen.size)
    if abs(glyph.baseline - last.baseline) > 0.55 * size or size > 2.5 * min(
        last.pen.size, glyph.pen.size
    ):
        return False
    # Either way, since pdfium gives right-to-left text in the order in which it is read.
    gap = max(glyph.start - last.end, last.start - glyph.end) / size
    if _is_mark(glyph) or _is_mark(last):
        return gap < 1 and not glyph.spaced
    is_apart = is_wide(last.text or "") or is_wide(glyph.text or "")  # each can be hidden alone
    # pdfium also sees a break wherever the baseline moves, as in CO₂.
    is_apart |= glyph.spaced or (glyph.parted and abs(glyph.baseline - last.baseline) < 0.1 * size)
    return not is_apart and -0.45 < gap < (_NO_GAP if glyph.parted else _GAP)


def _is_mark(glyph: Glyph) -> bool:
    return unicodedata.category((glyph.text or " ")[0]) in ("Mn", "Mc")


def _is_drop_capital(first: Glyph, second: Glyph) -> bool:
    return (
        first.pen.size > 2 * second.pen.size
        and (first.text or "").isupper()
        and (second.text or "").isalpha()
        and abs(second.start - first.end) < 0.8 * second.pen.size
        and -0.1 < (first.baseline - second.baseline) / first.pen.size < 0.8
    )


def _raise_superscripts(glyphs: list[Glyph]) -> None:
    """Or 10³ would become 103, and a footnote's number would join the amount before it."""
    base = max(glyphs, key=lambda glyph: glyph.pen.size)
    if len(glyphs) > 1 and not _is_drop_capital(*glyphs[:2]):
        for glyph in glyphs:
            if glyph.text and base.baseline - glyph.baseline > 0.2 * base.pen.size:
                glyph.text = glyph.text.translate(RAISED)
