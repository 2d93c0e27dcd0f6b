"""A document as a plain HTML page, with no scripts and no external resources."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

from ocrtet_document.export.document.inline import spans_of, unmarked
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.struck import runs_of
from ocrtet_document.export.markup import serialized
from ocrtet_document.regions import DOUBTFUL, UNREAD
from ocrtet_document.text.bidi import is_read_from_right

_HEAD = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>OCR result</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
td, th { border: 1px solid #999; padding: .2rem .5rem; vertical-align: top }
header, footer, aside, figure { color: #555; font-size: .85rem }
pre { overflow-x: auto }
img { display: block; max-width: 100% }
li.numbered { list-style: none }
.caption { font-style: italic }
.unread::before { content: "[Formula]" }
.doubtful { border-inline-start: 3px solid #c80; padding-inline-start: .5rem }
</style>
</head>
<body>
"""
_CLASSES = ("caption", "formula", "watermark", "line_numbers")
_TAGS = {
    "code": "pre",
    "figure": "figure",
    "footnote": "aside",
    "watermark": "aside",
    "line_numbers": "aside",
    "page_header": "header",
    "page_footer": "footer",
}


def html(parts: Sequence[Part]) -> str:
    blocks: list[Element] = []
    lists: list[Element] = []
    for part in parts:
        if part.kind != "list_item":
            lists = []
            blocks.append(_block(part))
            continue
        del lists[max(part.level, 1) :]
        if not lists:
            lists = [Element("ul", dir=_direction(part))]
            blocks.append(lists[0])
        elif len(lists) < part.level:
            lists.append(SubElement(lists[-1][-1], "ul"))
        item = SubElement(lists[-1], "li", {"data-page": str(part.page)})
        if part.marker:
            item.set("class", "numbered")
        _append(item, f"{part.marker} {part.text}".lstrip())
    body = "\n".join(map(_markup, blocks))
    return f"{_HEAD}{body}\n</body>\n</html>\n"


def table_markup(table: Part) -> str:
    return _markup(_table(table))


def _markup(element: Element) -> str:
    markup = serialized(element, short_empty_elements=False)
    return markup.replace("</br>", "").replace("</img>", "")


def _block(part: Part) -> Element:
    if part.kind == "table":
        element = _table(part)
    else:
        tag = f"h{part.heading_level}" if part.kind == "heading" else _TAGS.get(part.kind, "p")
        element = Element(tag, {"class": part.kind} if part.kind in _CLASSES else {})
        _fill(element, part)
    element.attrib |= {"data-page": str(part.page), "dir": _direction(part)}
    return element


def _fill(element: Element, part: Part) -> None:
    if part.label:
        element.set("id", f"footnote-{part.label}")
        SubElement(element, "sup").text = unicodedata.normalize("NFKC", part.marker)
    if part.style in (DOUBTFUL, UNREAD):
        element.set("class", f"formula {part.style}")
    if part.latex:
        element.text = rf"\[{part.latex}\]"
    elif part.style == UNREAD:  # its scraps must not pass for prose
        _append(SubElement(element, "span", hidden=""), part.text)
    if part.image:
        SubElement(element, "img", src=part.image, alt=part.kind.capitalize())
    if not (part.latex or part.style == UNREAD):
        _append(element, " " * bool(part.label) + part.text)


def _append(element: Element, text: str) -> None:
    for span in spans_of(text):
        if span.kind in ("link", "footnote"):
            address = span.target if span.kind == "link" else f"#footnote-{span.target}"
            _append_plain(SubElement(element, "a", href=address), span.text)
        else:
            _append_plain(element, rf"\({span.target}\)" if span.kind == "formula" else span.text)


def _append_plain(element: Element, text: str) -> None:
    for piece, is_struck in runs_of(text):
        if is_struck:
            SubElement(element, "del").text = piece
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + piece
        else:
            element.text = (element.text or "") + piece


def _direction(part: Part) -> str:
    return "rtl" if part.runs_right_to_left else "ltr"


def _table(table: Part) -> Element:
    from_right = table.runs_right_to_left
    element = Element("table", {"dir": "rtl"} if from_right else {})
    element.text = "\n"
    for cells in table.rows():
        row = SubElement(element, "tr")
        row.tail = "\n"
        for cell in cells:
            spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
            attributes = {name: str(span) for name, span in spans.items() if span > 1}
            if from_right != is_read_from_right(unmarked(cell.text)):
                attributes["dir"] = "auto"  # otherwise a minus or a date's parts would swap sides
            data = SubElement(row, "th" if cell.header else "td", attributes)
            for number, line in enumerate(cell.text.split("\n")):
                if number:
                    SubElement(data, "br")
                _append(data, line)
    return element
