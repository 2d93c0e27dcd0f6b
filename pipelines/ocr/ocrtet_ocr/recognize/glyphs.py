"""Pair the letter-sized pieces of a line's ink with the characters that were read there."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ocrtet import Array
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.ink import LineInk

_SMALL_MARKS = frozenset(" .,:;'\"`´’‘“”-–—_·，。")
_WIDE = re.compile("[WwMm#%@₩\u2e80-\uffff]")
_LOWEST = 0.28 * LINE_HEIGHT  # anything lower is punctuation
# In heights of a glyph.
_REACH = 0.45  # from a glyph to the place at which the recogniser reports its character
_NARROWEST = 0.4  # anything narrower is a bracket, a rule or a letter such as l
_OVERHANG = 0.85  # a glyph that goes on for so long beyond its character is two that touch


@dataclass(frozen=True, slots=True, eq=False)
class Glyph:
    """Its edges are pixels of its line's ink."""

    left: int
    top: int
    right: int
    bottom: int
    character: int | None
    """The index of the character that was read here, or None if there is none."""

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def is_narrow(self) -> bool:
        return self.right - self.left < _NARROWEST * self.height

    def gap_to(self, other: Glyph) -> float:
        """In its own heights."""
        return max(other.left - self.right, self.left - other.right) / self.height


def find_glyphs(ink: LineInk, reading: Reading) -> list[Glyph]:
    """From left to right. Glyphs that touch are cut apart where their ink is thinnest."""
    boxes = _stacked(ink.glyphs)
    boxes = boxes[boxes[:, 3] - boxes[:, 1] >= _LOWEST]
    if not len(boxes):
        return []
    places: list[dict[int, int]] = [{} for _ in boxes]
    for index, character in enumerate(reading.characters):
        if character.text not in _SMALL_MARKS:
            column = round(character.middle * ink.grey.shape[1])
            apart = np.maximum(boxes[:, 0] - column, column - boxes[:, 2])
            _, top, _, bottom = boxes[nearest := int(apart.argmin())]
            if apart[nearest] <= _REACH * (bottom - top):
                places[nearest][index] = column
    return [
        glyph
        for box, own in zip(boxes, places, strict=True)
        for glyph in _cut_apart(ink, box, own, "".join(reading.text[n] for n in own))
    ]


def _stacked(boxes: Array) -> Array:
    """Join the pieces that stand above one another, such as a letter and its bar."""
    joined: list[list[int]] = []
    for left, top, right, bottom in boxes.tolist():
        last = joined[-1] if joined else None
        if last and last[2] - left > min(right - left, last[2] - last[0]) / 2:
            last[1:] = min(last[1], top), max(last[2], right), max(last[3], bottom)
        else:
            joined.append([left, top, right, bottom])
    return np.array(joined, int).reshape(-1, 4)


def _cut_apart(ink: LineInk, box: Array, places: dict[int, int], text: str) -> list[Glyph]:
    """`text` was read in the box, and `places` has each character's column by its index."""
    left, top, right, bottom = box.tolist()
    marks: list[tuple[int | None, int]] = [(n, min(max(x, left), right)) for n, x in places.items()]
    overhang, inset = _OVERHANG * (bottom - top), round(_NARROWEST * (bottom - top))
    is_wide = right - left > overhang + inset and not _WIDE.search(text)
    if is_wide and marks and marks[0][1] - left > overhang:
        marks.insert(0, (None, left + inset))
    if is_wide and marks and right - marks[-1][1] > overhang:
        marks.append((None, right - inset))
    if len(marks) < 2:
        return [Glyph(left, top, right, bottom, next(iter(places), None))]
    thickness = ink.contrast[top:bottom, left:right].sum(axis=0)
    cuts = [
        start + int(thickness[start - left : end - left].argmin()) if end > start else start
        for (_, start), (_, end) in pairwise(marks)
    ]
    glyphs = []
    for (index, _), (start, end) in zip(marks, pairwise([left, *cuts, right]), strict=True):
        rows = top + np.flatnonzero(ink.mask[top:bottom, start:end].any(axis=1))
        if len(rows) and rows[-1] + 1 - rows[0] >= _LOWEST:
            glyphs.append(Glyph(start, int(rows[0]), end, int(rows[-1]) + 1, index))
    return glyphs
