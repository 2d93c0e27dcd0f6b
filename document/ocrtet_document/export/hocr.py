"""hOCR 1.2, written as XHTML that HTML parsers read the same way."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element, SubElement

from ocrtet_client import Box, Line, Page, Region
from ocrtet_document.boxes import bounds
from ocrtet_document.export.markup import blocks, direction, paragraphs, serialized
from ocrtet_document.text.words import spaces_after

_DESCENT = 0.25  # about how much of a line's box lies below its baseline
_CLASSES = {
    "table": "ocr_table",
    "figure": "ocr_image",
    "caption": "ocr_caption",
    "formula": "ocr_display",
    "page_header": "ocr_header",
    "page_footer": "ocr_footer",
}
_CAPABILITIES = [
    "ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf ocrp_dir",
    *_CLASSES.values(),
]

HEAD = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>OCR result</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="ocrtet"/>
<meta name="ocr-capabilities" content="{" ".join(_CAPABILITIES)}"/>
</head>
<body>
"""
TAIL = "\n</body>\n</html>\n"


def page_markup(page: Page) -> str:
    title = f"bbox 0 0 {page.width} {page.height}; ppageno {page.number - 1}"
    if page.dpi:
        title += f"; scan_res {page.dpi} {page.dpi}"
    root = _element("div", "ocr_page", f"page_{page.number}", title)
    for number, region in enumerate(page.regions or [], 1):
        root.append(_region(page, region, f"{page.number}_{number}"))
    for number, lines in enumerate(blocks(page), 1):
        name, box = f"{page.number}_{number}", _bbox(*(line.box for line in lines))
        root.append(area := _element("div", "ocr_carea", f"block_{name}", box))
        area.append(_paragraph(lines, name, box))
    return serialized(root, short_empty_elements=False)


def _region(page: Page, region: Region, name: str) -> Element:
    title = f"{_bbox(region.box)}; x_kind {region.kind}"
    if region.level:
        title += f"; x_level {region.level}"
    area = _element("div", _CLASSES.get(region.kind, "ocr_carea"), f"block_{name}", title)
    for number, (cell, lines) in enumerate(paragraphs(page, region), 1):
        title = _bbox((cell or region).box)
        if cell:
            title += f"; x_cell {cell.row} {cell.column} {cell.row_span} {cell.column_span}"
        area.append(_paragraph(lines, f"{name}_{number}", title))
    return area


def _paragraph(lines: list[Line], name: str, title: str) -> Element:
    element = _element("p", "ocr_par", f"par_{name}", title, *lines)
    element.extend(_line(line, f"{name}_{number}") for number, line in enumerate(lines, 1))
    return element


def _line(line: Line, name: str) -> Element:
    (x0, y0), (x1, y1) = line.box[:2]
    title = _bbox(line.box)
    if anticlockwise := round(math.degrees(math.atan2(y0 - y1, x1 - x0)) / 90) % 4 * 90:
        title += f"; textangle {anticlockwise}"
    title += _baseline(line.box, anticlockwise)
    element = _element("span", "ocr_line", f"line_{name}", title, line)
    element.tail = "\n"
    for number, (word, space) in enumerate(zip(line.words, spaces_after(line), strict=True), 1):
        title = f"{_bbox(word.box)}; x_wconf {round(100 * word.confidence)}"
        element.append(span := _element("span", "ocrx_word", f"word_{name}_{number}", title))
        (SubElement(span, "del") if word.struck_out else span).text = word.text
        span.tail = " " if space else None
    return element


def _baseline(box: Box, anticlockwise: int) -> str:
    """Its slope, and its height at the left from the bottom of the bbox, with the line upright."""
    corners = [complex(x, y) * 1j ** (anticlockwise // 90) for x, y in box]
    start, end = (corners[a] + _DESCENT * (corners[b] - corners[a]) for a, b in ((3, 0), (2, 1)))
    slope = (end - start).imag / max(1, (end - start).real)
    left, bottom = min(x.real for x in corners), max(x.imag for x in corners)
    offset = start.imag - slope * (start.real - left) - bottom
    return f"; baseline {slope:.3f} {round(offset)}"


def _element(tag: str, kind: str, name: str, title: str, *lines: Line) -> Element:
    """`lines` decide its direction."""
    return Element(tag, {"class": kind, "id": name, "title": title} | direction("dir", *lines))


def _bbox(*boxes: Box) -> str:
    return "bbox " + " ".join(map(str, bounds(boxes)))
