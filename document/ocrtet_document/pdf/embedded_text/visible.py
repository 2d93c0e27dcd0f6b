"""Keep only the words, and the parts of words, that a reader can see."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np

from ocrtet.tensors import Array
from ocrtet_document.grouping import runs
from ocrtet_document.pdf.embedded_text.glyphs import Glyph
from ocrtet_document.pdf.embedded_text.ink import CONTRAST, TextInk, area_of, overlaps
from ocrtet_document.pdf.embedded_text.words import Word

_MIN_INK = 0.04  # the fraction of a glyph's box that must be painted
_MIN_HEIGHT = 0.4  # the fraction of a word's height that must show
_MIN_CUT_HEIGHT = 0.7  # the same for what is left of a word that is cut off
_MIN_FONT_SIZE = 2.5  # pixels; smaller text shows only as specks
_BLUR = 2  # pixels by which the edge of a glyph's ink may differ from that of its box
_OVERHANG = 0.3  # ems by which the ink of a real glyph may reach beyond a stand-in's block


def visible_words(words: list[Word], ink: TextInk) -> list[Word]:
    """A word of which only a strip shows is left to OCR."""
    visible = [
        part
        for word in words
        if word.style.size >= _MIN_FONT_SIZE
        for part in _shown_parts(word, ink)
        if _contrasts_with_paper(part, ink)
    ]
    return _without_overlaps(visible, ink)


def erase_only(words: list[Word], shown: Array, behind: Array) -> Array:
    """The page without these words, but with all other text. This overwrites `behind`."""
    others = np.ones(shown.shape[:2], np.uint8)
    for word in words:
        blur = _BLUR + round(0.04 * word.style.size)
        if word.style.font.stand_in:
            blur += round(_OVERHANG * word.style.size)
        for box in [word.box] if word.style.angle == 0 else [glyph.box for glyph in word.glyphs]:
            others[area_of(box, blur)] = 0
    return np.asarray(cv2.copyTo(shown, others, behind))


def _shown_parts(word: Word, ink: TextInk) -> Iterator[Word]:
    """The word, or what is left of it where a cell's edge or a box cuts through it."""
    painted = [_is_painted(glyph, ink.of(glyph)) for glyph in word.glyphs]
    groups = [
        (is_painted, [glyph for _, glyph in group])
        for is_painted, group in groupby(zip(painted, word.glyphs, strict=True), lambda x: x[0])
    ]
    is_whole = len(groups) == 1
    # A faint point or dash can pass for hidden, and a number must not come back without it.
    if not all(is_painted or any(map(_is_solid, group)) for is_painted, group in groups):
        return
    for group in (group for is_painted, group in groups if is_painted):
        # The next cell's text can begin so near to the cut that it was taken for the same word.
        for glyphs in runs(group, lambda run, glyph: not _is_cut_between(run[-1], glyph, ink)):
            part = Word(glyphs, word.vertical)
            if _shown_height(part, ink) >= (_MIN_HEIGHT if is_whole else _MIN_CUT_HEIGHT):
                yield _within_its_ink(part, ink)


def _is_solid(glyph: Glyph) -> bool:
    """Whether it is a letter or a digit, whose ink could not be missed."""
    left, top, right, bottom = glyph.box
    return (glyph.text or "").isalnum() and max(right - left, bottom - top) > 0.3 * glyph.style.size


def _is_cut_between(glyph: Glyph, following: Glyph, ink: TextInk) -> bool:
    return (
        glyph.style.text_object != following.style.text_object
        and not glyph.style.actual_text
        and _is_solid(glyph)
        and _hidden_ends(glyph, ink)[1] > _BLUR + 0.15 * glyph.style.size
    )


def _upright(pixels: Array, box: tuple[int, int, int, int], angle: float) -> Array | None:
    """The pixels in a box, turned so that the text runs to the right. None for slanted text."""
    turns = angle / (math.pi / 2)
    if abs(turns - round(turns)) > 0.01:
        return None
    return np.rot90(pixels[area_of(box)], round(turns)) if angle else pixels[area_of(box)]


def _hidden_ends(glyph: Glyph, ink: TextInk) -> tuple[int, int]:
    """How many pixels of its box have no ink, at its start and at its end."""
    pixels = _upright(ink.of(glyph), glyph.box, glyph.style.angle)
    if pixels is None or not len(columns := pixels.any(axis=0).nonzero()[0]):
        return 0, 0
    return int(columns[0]), int(pixels.shape[1] - 1 - columns[-1])


def _shown_height(word: Word, ink: TextInk) -> float:
    """The fraction of its box's height that has ink. Punctuation is too small to measure."""
    pixels = _upright(ink.of(word.glyphs[0]), word.box, word.style.angle)
    if (
        pixels is None
        or len(pixels) < 0.4 * word.style.size
        or not any(map(_is_solid, word.glyphs))
    ):
        return 1
    return float(np.count_nonzero(pixels.any(axis=1)) / len(pixels))


def _within_its_ink(word: Word, ink: TextInk) -> Word:
    """End the word where its ink does, if its first or its last letter is cut through."""
    glyphs = word.glyphs
    for index, side in ((0, 0), (-1, 1)):
        glyph = glyphs[index]
        if (hidden := _hidden_ends(glyph, ink)[side]) > _BLUR and not word.vertical:
            (left, top, right, bottom), angle = glyph.box, glyph.style.angle
            edges = [
                x * math.cos(angle) + y * math.sin(angle) for x, y in ((left, top), (right, bottom))
            ]
            if side:
                glyphs[index] = replace(
                    glyph, end=max(glyph.start, min(glyph.end, max(edges) - hidden))
                )
            else:
                glyphs[index] = replace(
                    glyph, start=min(glyph.end, max(glyph.start, min(edges) + hidden))
                )
    return Word(glyphs, word.vertical)


def _is_painted(glyph: Glyph, changed: Array) -> bool:
    left, top, right, bottom = glyph.box
    if glyph.text in ("\u200c", "\u200d"):
        return True
    # A thin glyph may be drawn a little beside its box, above all in a substituted font.
    x, y = int(right - left < 4), 2 * int(bottom - top < max(4, 0.2 * glyph.style.size))
    ink = np.count_nonzero(changed[area_of((left - x, top - y, right + x, bottom + y))])
    return bool(ink > _MIN_INK * (right - left) * (bottom - top))


def _contrasts_with_paper(word: Word, ink: TextInk) -> bool:
    """White text on white paper would pass for painted where other text lies over it."""
    if word.style.colour is None:
        return True
    area = area_of(word.box, 1)
    *paper, _ = cv2.mean(ink.behind[area], ink.of(word.glyphs[0])[area].view(np.uint8))
    return any(abs(a - b) > CONTRAST for a, b in zip(paper, word.style.colour, strict=True))


def _without_overlaps(words: list[Word], ink: TextInk) -> list[Word]:
    """Of two words in one place that were rendered together, either may be hidden."""
    dropped = set()
    for first, second, shared in overlaps(words):
        if shared > 0.5 * min(first.end - first.start, second.end - second.start):
            if first.repeats(second):
                dropped.add(second)
            elif not ink.tells_apart(first, second):
                dropped |= {first, second}
    return [word for word in words if word not in dropped]
