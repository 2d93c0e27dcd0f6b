"""ALTO 4.4."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement

from ocrtet_client import Box, Line, Page, Word
from ocrtet_gateway.formats.markup import blocks, bounds, serialized, spaces_after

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
    for number, lines in enumerate(blocks(page), 1):
        name = f"{page.number}_{number}"
        block = SubElement(space, "TextBlock", _place(*(x.box for x in lines)), ID=f"block_{name}")
        if page.angle:
            block.set("ROTATION", str(360 - page.angle))  # ALTO counts anticlockwise
        block.extend(_line(line, f"{name}_{index}") for index, line in enumerate(lines, 1))
    return serialized(root, short_empty_elements=True)


def _line(line: Line, name: str) -> Element:
    element = Element("TextLine", _place(line.box), ID=f"line_{name}")
    element.tail = "\n"
    if not line.words:  # the schema wants a String in every line
        whole = Word(text=line.text, confidence=line.confidence, box=line.box)
        line = line.model_copy(update={"words": [whole]})
    for number, (word, space) in enumerate(zip(line.words, spaces_after(line), strict=True), 1):
        content = {
            "ID": f"word_{name}_{number}",
            "CONTENT": word.text,
            "WC": f"{word.confidence:.4f}",
        }
        SubElement(element, "String", content | _place(word.box))
        if space:
            SubElement(element, "SP")
    return element


def _place(*boxes: Box) -> dict[str, str]:
    left, top, right, bottom = bounds(boxes)
    place = {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
    return {name: str(value) for name, value in place.items()}
