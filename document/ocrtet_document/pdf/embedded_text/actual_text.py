"""Read a page's /ActualText: the text that a PDF states for a run of glyphs, such as a syllable.

pdfium would put that text in the place of the run's first text object alone, and see spaces
around it. So the entries are taken from the page before pdfium extracts its characters.
"""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet_document.pdf.content import address_of, text_objects

_KEY = b"ActualText"


@dataclass(frozen=True, slots=True, eq=False)
class ActualText:
    """The text objects of one run share one of these."""

    text: str


def take_actual_texts(page: pdfium.PdfPage) -> dict[int, ActualText]:
    """Remove the entries from the loaded page, and return them by their text objects' addresses."""
    by_mark: dict[int, ActualText] = {}
    by_object: dict[int, ActualText] = {}
    marked = []
    for item in text_objects(page):
        for index in range(raw.FPDFPageObj_CountMarks(item)):
            mark = raw.FPDFPageObj_GetMark(item, index)
            if raw.FPDFPageObjMark_GetParamValueType(mark, _KEY) != raw.FPDF_OBJECT_STRING:
                continue
            if address_of(mark) not in by_mark:
                by_mark[address_of(mark)] = ActualText(_text_of(mark))
                marked.append((item, mark))
            by_object.setdefault(address_of(item.raw), by_mark[address_of(mark)])
    for item, mark in marked:
        raw.FPDFPageObjMark_RemoveParam(item, mark, _KEY)
    return by_object


def _text_of(mark: Any) -> str:
    length = ctypes.c_ulong()
    raw.FPDFPageObjMark_GetParamBlobValue(mark, _KEY, None, 0, length)
    buffer = (ctypes.c_ubyte * length.value)()
    raw.FPDFPageObjMark_GetParamBlobValue(mark, _KEY, buffer, len(buffer), length)
    data = bytes(buffer)
    if data.startswith((b"\xfe\xff", b"\xff\xfe")):
        return data.decode("utf-16", "replace")
    if data.startswith(b"\xef\xbb\xbf"):
        return data.decode("utf-8-sig", "replace")
    # PDFDocEncoding differs from Latin-1 in this range, which is left to the glyphs themselves.
    return "" if any(0x7F <= byte <= 0xA0 for byte in data) else data.decode("latin-1")
