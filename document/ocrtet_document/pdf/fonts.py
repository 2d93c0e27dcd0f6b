"""Warn of text that renders blank, since neither the PDF nor this machine has its font."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import PageWarning
from ocrtet_document.boxes import bounds
from ocrtet_document.pdf.content import UNPAINTED, font_name, text_objects
from ocrtet_document.text.embedded import PdfText

_MAX_WARNINGS = 10


def undrawn_characters(page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap) -> dict[str, list[Array]]:
    """For each font, two opposite corners of each character that is blank in the rendering."""
    if not any(map(needs_system_font, text_objects(page))):
        return {}
    places, to_pixels = defaultdict(list), bitmap.get_posconv(page).to_bitmap
    for font, (left, bottom, right, top) in _undrawn(page):
        corners = np.array([to_pixels(left, bottom), to_pixels(right, top)])
        size = bitmap.width, bitmap.height
        if (corners.max(axis=0) >= 0).all() and (corners.min(axis=0) < size).all():
            places[font].append(np.clip(corners, 0, size))
    return places


def missing_fonts(undrawn: dict[str, list[Array]], text: PdfText | None) -> list[PageWarning]:
    """One warning for each font, with the box around its characters that `text` lacks too."""
    quads = np.array([x.quad for x in text.lines if x.text and not x.drawn] if text else [])
    lows, highs = quads.reshape(-1, 4, 2).min(axis=1), quads.reshape(-1, 4, 2).max(axis=1)

    def is_lost(middle: Array) -> bool:
        return not ((lows <= middle) & (middle <= highs)).all(axis=1).any()

    lost = {
        font: [corners.tolist() for corners in places if is_lost(corners.mean(axis=0))]
        for font, places in undrawn.items()
    }
    return [_warning(font, boxes) for font, boxes in lost.items() if boxes][:_MAX_WARNINGS]


def needs_system_font(item: Any) -> bool:
    is_painted = raw.FPDFTextObj_GetTextRenderMode(item) not in UNPAINTED
    return is_painted and raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(item)) == 0


def _undrawn(page: pdfium.PdfPage) -> Iterator[tuple[str, tuple[float, float, float, float]]]:
    """The font and the place of each character that should have ink, and has none."""
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            left, bottom, right, top = text.get_charbox(index)
            if min(right - left, top - bottom) > 0.05 or not _is_printable(text, index):
                continue
            item = raw.FPDFText_GetTextObject(text, index)
            if item and needs_system_font(item) and _lacks_glyph(text, index, item):
                name = font_name(raw.FPDFTextObj_GetFont(item))[:60]
                yield re.sub(r"(?a)[^\w ,+-]", "?", name), text.get_charbox(index, loose=True)


def _is_printable(text: pdfium.PdfTextPage, index: int) -> bool:
    """Whether it is a letter, a digit or a sign, and not a space or a control character."""
    code = raw.FPDFText_GetUnicode(text, index)
    return code <= 0x10FFFF and unicodedata.category(chr(code))[0] in "LNPS"


def _lacks_glyph(text: pdfium.PdfTextPage, index: int, item: Any) -> bool:
    """An empty box alone does not show that, since the character may just be tiny."""
    font, code = raw.FPDFTextObj_GetFont(item), raw.FPDFText_GetUnicode(text, index)
    return not raw.FPDFFont_GetGlyphPath(font, code, 12)


def _warning(font: str, boxes: list[list[list[int]]]) -> PageWarning:
    return PageWarning(
        code="missing_font",
        detail=f"{len(boxes)} characters could not be drawn or read: the PDF does not "
        f"embed the font {font}, and the gateway's machine has none to stand in for it. Save the "
        "PDF with its fonts, or install one there, such as fonts-wqy-microhei.",
        box=bounds(boxes).box,
    )
