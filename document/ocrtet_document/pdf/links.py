"""A PDF's links to the web, and the words that they lie on."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Iterator
from urllib.parse import quote

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet_client.results import LINK_PATTERN
from ocrtet_document.links import PageLink
from ocrtet_document.pdf.content import inverted, pixels_to_page, transformed

_MAX_LINKS = 2000  # on a page
_MAX_LENGTH = 4000  # bytes


def links_of(page: pdfium.PdfPage, width: int, height: int) -> list[PageLink]:
    """In pixels of a rendering of this size. Links to scripts and local files are left out."""
    matrix = inverted(pixels_to_page(width, height, page.get_bbox(), page.get_rotation()))
    place, link = ctypes.c_int(0), raw.FPDF_LINK()
    found: list[PageLink] = []
    while len(found) < _MAX_LINKS and raw.FPDFLink_Enumerate(page, place, link):
        if url := _url_of(link, page.pdf):
            for corners in _areas_of(link):
                points = transformed(corners, matrix)
                found.append(PageLink(url, *points.min(axis=0), *points.max(axis=0)))
    return found


def _url_of(link: object, document: pdfium.PdfDocument) -> str | None:
    action = raw.FPDFLink_GetAction(link)
    if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
        return None
    buffer = ctypes.create_string_buffer(_MAX_LENGTH)  # pdfium leaves it empty for a longer one
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    url = quote(buffer.value.strip(), safe="%/:?#@!$&*+,;=")
    url = re.sub("^[A-Za-z]+:", lambda scheme: scheme[0].lower(), url)
    return url if re.fullmatch(LINK_PATTERN, url) else None


def _areas_of(link: object) -> Iterator[object]:
    """A link that wraps has a quadrilateral for each line, and a rectangle around them all."""
    quad, box = raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    count = min(raw.FPDFLink_CountQuadPoints(link), _MAX_LINKS)
    for number in range(count):
        if raw.FPDFLink_GetQuadPoints(link, number, quad):
            yield np.reshape([getattr(quad, name) for name, _ in quad._fields_], (4, 2))
    if not count and raw.FPDFLink_GetAnnotRect(link, box):
        yield [(box.left, box.top), (box.right, box.bottom)]
