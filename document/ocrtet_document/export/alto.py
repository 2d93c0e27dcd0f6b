"""ALTO 4.4."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement

from ocrtet_client import Box, Line, Page, Word
from ocrtet_document.boxes import Bounds, bounds
from ocrtet_document.export.markup import blocks, direction, paragraphs, serialized
from ocrtet_document.text.words import spaces_after

HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" SCHEMAVERSION="4.4">
<Description>
<MeasurementUnit>pixel</MeasurementUnit>
<Processing ID="ocr">
<processingSoftware><softwareName>ocrtet</softwareName></processingSoftware>
</Processing>
</Description>
<Layout>
"""
TAIL = "\n</Layout>\n</alto>\n"


def page_markup(page: Page) -> str:
    size = {"WIDTH": str(page.width), "HEIGHT": str(page.height)}
    root = Element("Page", size, ID=f"page_{page.number}", PHYSICAL_IMG_NR=str(page.number))
    space = SubElement(root, "PrintSpace", size, HPOS="0", VPOS="0")
    for number, region in enumerate(page.regions or [], 1):
        name = f"{page.number}_{number}"
        composed = SubElement(
            space, "ComposedBlock", _place(region.box), ID=f"region_{name}", TYPE=region.kind
        )
        if region.kind == "figure":
            SubElement(composed, "Illustration", _place(region.box), ID=f"figure_{name}")
        for index, (cell, lines) in enumerate(paragraphs(page, region), 1):
            block_name = f"{name}_r{cell.row}c{cell.column}" if cell else f"{name}_{index}"
            composed.append(_block(lines, block_name, _place((cell or region).box), page.angle))
    for number, lines in enumerate(blocks(page), 1):
        place = _place(*(line.box for line in lines))
        space.append(_block(lines, f"{page.number}_{number}", place, page.angle))
    return serialized(root, short_empty_elements=True)


def _block(lines: list[Line], name: str, place: dict[str, str], angle: int) -> Element:
    block = Element("TextBlock", place | direction("BASEDIRECTION", *lines), ID=f"block_{name}")
    if angle:
        block.set("ROTATION", str(360 - angle))  # ALTO counts anticlockwise
    block.extend(_line(line, f"{name}_{index}") for index, line in enumerate(lines, 1))
    return block


def _line(line: Line, name: str) -> Element:
    element = Element(
        "TextLine", _place(line.box) | direction("BASEDIRECTION", line), ID=f"line_{name}"
    )
    element.tail = "\n"
    if not line.words:  # the schema wants a String in every line
        word = Word(text=line.text, confidence=line.confidence, box=line.box)
        line = line.model_copy(update={"words": [word]})
    for number, (word, space) in enumerate(zip(line.words, spaces_after(line), strict=True), 1):
        content = {"CONTENT": word.text, "WC": f"{word.confidence:.4f}"}
        if word.struck_out:
            content["STYLE"] = "strikethrough"
        SubElement(element, "String", {"ID": f"word_{name}_{number}"} | content | _place(word.box))
        if space:
            SubElement(element, "SP", _gap(word, line.words[min(number, len(line.words) - 1)]))
    return element


def _gap(word: Word, following: Word) -> dict[str, str]:
    """The place of the space between two words: on each axis, their gap or else their overlap."""
    a, b = bounds([word.box]), bounds([following.box])
    x0, x1 = min(a.right, b.right), max(a.left, b.left)
    y0, y1 = min(a.bottom, b.bottom), max(a.top, b.top)
    return _place(Bounds(x0, y0, x1, y1).box)


def _place(*boxes: Box) -> dict[str, str]:
    left, top, right, bottom = bounds(boxes)
    place = {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
    return {name: str(value) for name, value in place.items()}
