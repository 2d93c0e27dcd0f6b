"""What the XML formats share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from xml.etree import ElementTree

from ocrtet_client import Box, Line, Page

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
