"""hOCR 1.2, as XHTML that an HTML parser reads alike."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element, SubElement

from ocrtet_client import Box, Line, Page
from ocrtet_gateway.formats.markup import blocks, bounds, serialized, spaces_after

HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>OCR result</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="ocrtet"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>
"""
TAIL = "\n</body>\n</html>\n"


def page_markup(page: Page) -> str:
    title = f"bbox 0 0 {page.width} {page.height}; ppageno {page.number - 1}"
    if page.dpi:
        title += f"; scan_res {page.dpi} {page.dpi}"
    root = Element("div", _attributes("ocr_page", f"page_{page.number}", title))
    for block, lines in enumerate(blocks(page), 1):
        name, box = f"{page.number}_{block}", _bbox(*(line.box for line in lines))
        area = SubElement(root, "div", _attributes("ocr_carea", f"block_{name}", box))
        paragraph = SubElement(area, "p", _attributes("ocr_par", f"par_{name}", box))
        paragraph.extend(_line(line, f"{name}_{number}") for number, line in enumerate(lines, 1))
    return serialized(root, short_empty_elements=False)


def _line(line: Line, name: str) -> Element:
    (x0, y0), (x1, y1) = line.box[:2]
    title = _bbox(line.box)
    if anticlockwise := round(math.degrees(math.atan2(y0 - y1, x1 - x0)) / 90) % 4 * 90:
        title += f"; textangle {anticlockwise}"
    element = Element("span", _attributes("ocr_line", f"line_{name}", title))
    element.tail = "\n"
    for number, (word, space) in enumerate(zip(line.words, spaces_after(line), strict=True), 1):
        title = f"{_bbox(word.box)}; x_wconf {round(100 * word.confidence)}"
        span = SubElement(element, "span", _attributes("ocrx_word", f"word_{name}_{number}", title))
        span.text, span.tail = word.text, " " if space else None
    return element


def _attributes(kind: str, name: str, title: str) -> dict[str, str]:
    return {"class": kind, "id": name, "title": title}


def _bbox(*boxes: Box) -> str:
    return "bbox " + " ".join(map(str, bounds(boxes)))
