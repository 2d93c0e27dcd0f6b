"""Extract the part of a PDF page's embedded text that is visible in its rendering."""

from __future__ import annotations

from collections.abc import Callable

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_document.pdf.content import annotations_of
from ocrtet_document.pdf.embedded_text.glyphs import SIMPLE_STAND_IN, Glyph, UnusableText, glyphs_of
from ocrtet_document.pdf.embedded_text.ink import text_ink
from ocrtet_document.pdf.embedded_text.lines import lines_of
from ocrtet_document.pdf.embedded_text.ocr_areas import inked_areas
from ocrtet_document.pdf.embedded_text.unlisted import with_unlisted_glyphs
from ocrtet_document.pdf.embedded_text.visible import erase_only, visible_words
from ocrtet_document.pdf.embedded_text.words import with_pieces_joined, words_of
from ocrtet_document.text.embedded import OcrArea, PdfText, checksum_of


def text_of(
    page: pdfium.PdfPage,
    shown: Array,
    dpi: int,
    render: Callable[[pdfium.PdfPage], Array],
    repair: Callable[[list[Glyph]], pdfium.PdfPage | None] = lambda glyphs: None,
) -> PdfText | None:
    """The page's visible text, or None if it has none. Raises `UnusableText`.

    `shown` is what `render` made of the page, and `repair` may give a copy with better fonts.
    This switches the pages' text objects off.
    """
    height, width = shown.shape[:2]
    glyphs, with_text = glyphs_of(page, width, height), shown
    repaired = repair(glyphs)
    if repaired and (more := _repaired_glyphs(glyphs_of(repaired, width, height), glyphs)):
        page, glyphs, with_text = repaired, more, render(repaired)
    # A letter that is larger than the page shows only in part, so it is left to OCR.
    words = [word for word in words_of(glyphs) if word.style.size <= max(width, height)]
    if not words:
        return None
    if with_text.shape != shown.shape:
        raise UnusableText("its form fields change the size of the page")
    ink = text_ink(page, words, with_text, render)
    words = with_unlisted_glyphs(visible_words(words, ink), glyphs, ink.of_all)
    if not words:
        return None
    erased = erase_only(words, shown, ink.behind)
    text = PdfText(
        checksum=checksum_of(shown),
        lines=lines_of(with_pieces_joined(words)),
        remainders=[OcrArea.of(area, shown, erased) for area in inked_areas(erased, dpi)],
    )
    if fault := text.fault(width, height):  # the ensemble would refuse it
        raise UnusableText(fault)
    return text


def _repaired_glyphs(repaired: list[Glyph], original: list[Glyph]) -> list[Glyph]:
    """`repaired`, marked where the original lacks their ink. Empty if they add nothing to it."""

    def place(glyph: Glyph) -> tuple[int, int, str | None]:
        return round(glyph.start), round(glyph.baseline), glyph.text

    # Two parsers can find different pages in a damaged file.
    origins = {place(glyph)[:2] for glyph in repaired}
    if 2 * sum(place(glyph)[:2] in origins for glyph in original) < len(original):
        return []
    listed = set(map(place, original))
    inked = {place(x) for x in original if min(x.box[2] - x.box[0], x.box[3] - x.box[1]) > 1}
    for glyph in repaired:
        # For a composite font pdfium may draw another font's empty box, or unrelated glyphs.
        if stand_in := glyph.style.font.stand_in:
            glyph.is_drawn = stand_in == SIMPLE_STAND_IN and place(glyph) in inked
    adds_text = any(
        not (x.is_drawn and place(x) in listed)
        for x in repaired
        if x.text or not x.style.font.stand_in
    )
    return repaired if adds_text else []


def with_fields_as_text(page: pdfium.PdfPage, index: int) -> pdfium.PdfPage:
    """Flatten form fields and typed notes into the page, so that they become part of its text."""
    subtypes = {subtype for subtype, _ in annotations_of(page)}
    if not subtypes & {raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT}:
        return page
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    document = page.pdf
    page.close()  # the change shows only once the page is loaded again
    return document[index]
