"""What the XML formats share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from xml.etree import ElementTree

from ocrtet_client import Box, Cell, Line, Page, Region, Word
from ocrtet_document.text.bidi import is_read_from_right
from ocrtet_document.text.scripts import has_right_to_left
from ocrtet_document.text.words import cell_text, words_of

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Bounds(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def bounds(boxes: Iterable[Box]) -> Bounds:
    xs, ys = zip(*(point for box in boxes for point in box), strict=True)
    return Bounds(min(xs), min(ys), max(xs), max(ys))


def blocks(page: Page) -> Iterator[list[Line]]:
    return (list(lines) for _, lines in groupby(page.lines, lambda line: line.block))


def paragraphs(page: Page, region: Region) -> Iterator[tuple[Cell | None, list[Line]]]:
    """A table's cells, each with its own parts of lines. Any other region is one paragraph."""
    if not region.cells and region.lines:
        yield None, [page.lines[n] for n in region.lines]
    for cell in region.cells or []:
        by_line = groupby(cell.words, lambda word: word[0])
        yield cell, [_part(page.lines[n], [place for _, place in words]) for n, words in by_line]


def _part(line: Line, places: list[int]) -> Line:
    placed = words_of(line)
    if len(places) == len(placed):
        return line
    scores = [x.confidence for x in line.words] if len(line.words) == len(placed) else []
    words = [
        Word(
            text=placed[n].text,
            confidence=scores[n] if scores else line.confidence,
            box=placed[n].box,
        )
        for n in places
    ]
    (x0, y0), (x1, y1) = line.box[:2]
    boxes = sorted((w.box for w in words), key=lambda b: b[0][0] * (x1 - x0) + b[0][1] * (y1 - y0))
    first, last = boxes[0], boxes[-1]
    text = cell_text((0, n, placed[n]) for n in places)
    return line.model_copy(
        update={"text": text, "words": words, "box": (first[0], last[1], last[2], first[3])}
    )


def direction(attribute: str, *lines: Line) -> dict[str, str]:
    """An attribute that says which way the lines run, if they have any Arabic or Hebrew."""
    text = " ".join(line.text for line in lines)
    if not has_right_to_left(text):
        return {}
    return {attribute: "rtl" if is_read_from_right(text) else "ltr"}


def spaces_after(line: Line) -> list[bool]:
    """Whether a space follows each word. Between CJK characters none does."""
    spaces, place = [], 0
    for word in line.words:
        found = line.text.find(word.text, place)
        place = found + len(word.text) if found >= 0 else place
        spaces.append(found < 0 or line.text[place : place + 1].isspace())
    return spaces


def serialized(element: ElementTree.Element, short_empty_elements: bool) -> str:
    text = ElementTree.tostring(element, "unicode", short_empty_elements=short_empty_elements)
    return _NOT_IN_XML.sub("\ufffd", text)
