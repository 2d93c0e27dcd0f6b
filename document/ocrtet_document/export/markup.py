"""What hOCR, ALTO and HTML share."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from xml.etree import ElementTree

from ocrtet_client import Cell, Line, Page, Region, Word
from ocrtet_document.boxes import spanning
from ocrtet_document.export.controls import without_controls
from ocrtet_document.text.bidi import is_read_from_right
from ocrtet_document.text.scripts import has_right_to_left
from ocrtet_document.text.words import cell_text, words_of


def blocks(page: Page) -> Iterator[list[Line]]:
    """The lines of each paragraph, for a page that has no regions."""
    lines = page.lines if page.regions is None else []
    return (list(block) for _, block in groupby(lines, lambda line: line.block))


def paragraphs(page: Page, region: Region) -> Iterator[tuple[Cell | None, list[Line]]]:
    """Each cell of a table, with the parts of lines that it holds. Other regions give one item."""
    if not region.cells and region.lines:
        yield None, [page.lines[n] for n in region.lines]
    for cell in region.cells or []:
        by_line = groupby(cell.words, lambda word: word[0])
        yield cell, [_part(page.lines[n], [place for _, place in words]) for n, words in by_line]


def _part(line: Line, places: list[int]) -> Line:
    """The line with only the words at these places."""
    placed = words_of(line)
    if len(places) == len(placed):
        return line
    scored = line.words if len(line.words) == len(placed) else [line] * len(placed)
    words = [
        Word(
            text=placed[n].text,
            confidence=scored[n].confidence,
            box=placed[n].box,
            struck_out=placed[n].struck_out,
        )
        for n in places
    ]
    (x0, y0), (x1, y1) = line.box[:2]
    boxes = sorted((w.box for w in words), key=lambda b: b[0][0] * (x1 - x0) + b[0][1] * (y1 - y0))
    text, box = cell_text((0, n, placed[n]) for n in places), spanning(boxes[0], boxes[-1])
    return line.model_copy(update={"text": text, "words": words, "box": box})


def direction(attribute: str, *lines: Line) -> dict[str, str]:
    """An attribute that says which way the lines run, if they have any Arabic or Hebrew."""
    text = " ".join(line.text for line in lines)
    if not has_right_to_left(text):
        return {}
    return {attribute: "rtl" if is_read_from_right(text) else "ltr"}


def serialized(element: ElementTree.Element, short_empty_elements: bool) -> str:
    text = ElementTree.tostring(element, "unicode", short_empty_elements=short_empty_elements)
    return without_controls(text)
