"""Find the pixels that a page's text paints, by rendering the page with and without it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median, mode

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_document.pdf.content import address_of, text_objects
from ocrtet_document.pdf.embedded_text.glyphs import Glyph, UnusableText
from ocrtet_document.pdf.embedded_text.words import Word

CONTRAST = 20  # grey levels
_ROWS = 1024  # of pixels that are compared at a time, to save memory
_SIZE_RATIO = 2.5  # text that is this much larger than other text is a stamp or a watermark
_MAX_OVERLAPS = 1_000_000  # pairs of words


@dataclass(frozen=True, slots=True, eq=False)
class TextInk:
    behind: Array
    """The page without its text."""
    of_all: Array
    """[height, width], true where any text changes the page."""
    by_object: dict[int, Array]
    """For text objects that lie on others, the same without those others."""

    def of(self, glyph: Glyph) -> Array:
        return self.by_object.get(glyph.style.text_object, self.of_all)

    def tells_apart(self, first: Word, second: Word) -> bool:
        """Whether no glyph of one word was rendered together with a glyph of the other."""
        return {id(self.of(x)) for x in first.glyphs}.isdisjoint(
            id(self.of(x)) for x in second.glyphs
        )


def text_ink(
    page: pdfium.PdfPage, words: list[Word], shown: Array, render: Callable[[pdfium.PdfPage], Array]
) -> TextInk:
    """Hidden text would pass for painted under other text, so such objects are rendered apart.

    That takes one rendering for most pages, and never more than four.
    """
    objects = {address_of(item.raw): item for item in text_objects(page)}

    def render_only(addresses: set[int]) -> Array:
        for address, item in objects.items():
            raw.FPDFPageObj_SetIsActive(item, address in addresses)
        return render(page)

    behind = render_only(set())
    if behind.shape != shown.shape:
        raise UnusableText("its form fields change the size of the page")
    by_object: dict[int, Array] = {}
    stamps = _stamps(words, *shown.shape[:2])
    apart = _objects_to_render_apart(words) - stamps
    if stamps or apart:
        for layer in filter(None, (stamps, apart, objects.keys() - stamps - apart)):
            by_object |= dict.fromkeys(layer, _changed(render_only(layer), behind))
    return TextInk(behind, _changed(shown, behind), by_object)


def _stamps(words: list[Word], height: int, width: int) -> set[int]:
    """Text objects that lie over others, and are far larger than most or at another angle."""
    size, angle = median(x.style.size for x in words), mode(x.style.angle for x in words)
    unusual = {x for x in words if x.style.size >= _SIZE_RATIO * size or x.style.angle != angle}
    if not unusual:
        return set()
    taken = np.zeros((height, width), bool)
    for word in set(words) - unusual:
        taken[area_of(word.box)] = True
    glyphs = (glyph for word in unusual for glyph in word.glyphs)
    return {glyph.style.text_object for glyph in glyphs if taken[area_of(glyph.box)].any()}


def _objects_to_render_apart(words: list[Word]) -> set[int]:
    """Of two text objects that overlap, one. Of three in one place, two stay together."""
    others = defaultdict(list)
    for first, second, _ in overlaps(words):
        a, b = sorted((first, second), key=lambda word: word.start)
        one, other = a.glyphs[-1].style.text_object, b.glyphs[0].style.text_object
        if one != other and not first.repeats(second):
            others[one].append(other)
            others[other].append(one)
    is_apart: dict[int, bool] = {}
    for seed in others:
        pending = [(seed, False)]
        while pending:
            item, side = pending.pop()
            if item not in is_apart:
                is_apart[item] = side
                pending += [(other, not side) for other in others[item]]
    return {item for item, side in is_apart.items() if side}


def _changed(shown: Array, behind: Array) -> Array:
    changed = np.empty(shown.shape[:2], bool)
    for top in range(0, len(shown), _ROWS):
        rows = np.s_[top : top + _ROWS]
        difference = cv2.absdiff(shown[rows], behind[rows])
        changed[rows] = cv2.inRange(difference, np.zeros(3), np.full(3, float(CONTRAST))) == 0
    return changed


def area_of(box: tuple[int, int, int, int], margin: int = 0) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return np.s_[
        max(0, top - margin) : max(0, bottom + margin),
        max(0, left - margin) : max(0, right + margin),
    ]


def overlaps(words: list[Word]) -> Iterator[tuple[Word, Word, float]]:
    """Pairs of words that lie on one another, and the length that they share.

    A watermark or a stamp, whose angle or size is quite different, does not count.
    """
    places = np.array([(w.baseline, w.start, w.end, w.style.size, w.style.angle) for w in words])
    order = np.argsort(places.reshape(-1, 5)[:, 0], kind="stable")
    baseline, start, end, size, angle = places.reshape(-1, 5)[order].T
    ends, count = np.searchsorted(baseline, baseline + 0.45 * size, "right"), 0
    for n in np.flatnonzero(ends > np.arange(len(words)) + 1):
        near = slice(n + 1, ends[n])
        shared = np.minimum(end[near], end[n]) - np.maximum(start[near], start[n])
        for k in (shared > 0.3 * size[n]).nonzero()[0]:
            other, count = n + 1 + k, count + 1
            if count > _MAX_OVERLAPS:
                raise UnusableText(f"over {_MAX_OVERLAPS:,} pairs of its words lie on one another")
            first, second = words[order[n]], words[order[other]]
            is_alike = (
                angle[other] == angle[n] and 1 / _SIZE_RATIO < size[other] / size[n] < _SIZE_RATIO
            )
            if is_alike and _are_level(first, second):
                yield first, second, shared[k]


def _are_level(first: Word, second: Word) -> bool:
    """Whether their ink is at one height. That of an underscore or a hanging bracket is not."""
    axis = int(abs(math.cos(first.style.angle)) > 0.7)  # the one across the text
    a, b, c, d = first.box[axis], first.box[axis + 2], second.box[axis], second.box[axis + 2]
    return min(b, d) - max(a, c) > 0.5 * min(b - a, d - c)
