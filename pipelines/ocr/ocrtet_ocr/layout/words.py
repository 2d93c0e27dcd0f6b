"""A line's words, with boxes from its characters' spans."""

from __future__ import annotations

import re
from itertools import pairwise
from statistics import fmean

import numpy as np

from ocrtet import Array
from ocrtet_client import Box, Word
from ocrtet_document.text.scripts import WORD
from ocrtet_ocr.geometry import rotated, slice_quad, whole_pixels
from ocrtet_ocr.lines import RecognizedLine
from ocrtet_ocr.photos.curl import Curl


def split_words(
    line: RecognizedLine, width: int, height: int, curl: Curl | None = None
) -> list[Word]:
    """With a `curl`, the line's quad is one of the flattened picture."""
    struck = set(line.struck_out)
    matches = [part for word in WORD.finditer(line.text) for part in _parts(word, struck)]
    if not matches:
        return []
    count = len(line.text)
    spans, confidences = line.spans, line.word_confidences or line.confidences
    # A user's step may have rewritten the text and left the rest as it was.
    if len(spans) != count:
        spans = [(index / count, (index + 1) / count) for index in range(count)]
    if len(confidences) != count:
        confidences = [line.confidence] * count
    ends = np.array([_extent(spans[m.start() : m.end()]) for m in matches])[..., None]
    quad = reading_quad(line)
    tops, bottoms = quad[0] + ends * (quad[1] - quad[0]), quad[3] + ends * (quad[2] - quad[3])
    quads = np.concatenate([tops, bottoms[:, ::-1]], axis=1)
    boxes = boxes_on_page(np.roll(quads, int(line.vertical), axis=1), width, height, curl)
    return [
        Word(
            text=m[0],
            confidence=round(fmean(confidences[m.start() : m.end()]), 4),
            box=box,
            corrected=any(m.start() <= index < m.end() for index in line.corrected),
            struck_out=m.start() in struck,
        )
        for m, box in zip(matches, boxes, strict=True)
    ]


def _parts(word: re.Match[str], struck: set[int]) -> list[re.Match[str]]:
    """A word that is struck out only in part becomes several."""
    places = range(word.start() + 1, word.end()) if struck else ()
    cuts = [word.start(), *(n for n in places if (n in struck) != (n - 1 in struck)), word.end()]
    return [
        part for start, end in pairwise(cuts) for part in WORD.finditer(word.string, start, end)
    ]


def boxes_on_page(quads: Array, width: int, height: int, curl: Curl | None) -> list[Box]:
    return whole_pixels(curl.enclosing(quads) if curl else quads, width, height)


def reading_quad(line: RecognizedLine) -> Array:
    """The line's quad, starting so that its first edge runs the way that it is read."""
    return rotated(np.array(line.quad), int(line.vertical))


def inked_quad(line: RecognizedLine) -> Array:
    """`reading_quad` from its first character to its last. The detector's may overhang a gutter."""
    start, end = _extent(line.spans) if line.spans else (0.0, 1.0)
    return slice_quad(reading_quad(line), start, end)


def _extent(spans: list[tuple[float, float]]) -> tuple[float, float]:
    """In right-to-left text the first character is the furthest along."""
    return min(start for start, _ in spans), max(end for _, end in spans)
