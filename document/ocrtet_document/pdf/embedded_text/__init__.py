"""Take a PDF page's own text, as far as its rendering shows it."""

from __future__ import annotations

from collections.abc import Callable

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet import Array
from ocrtet_document.pdf.embedded_text.glyphs import glyphs_of
from ocrtet_document.pdf.embedded_text.lines import lines_of
from ocrtet_document.pdf.embedded_text.remainder import inked_areas
from ocrtet_document.pdf.embedded_text.visible import erase_only, visible_words
from ocrtet_document.pdf.embedded_text.words import words_of
from ocrtet_document.pdf.fonts import DEEPEST_FORM
from ocrtet_document.text.embedded import PdfText, Remainder, checksum_of


def text_of(
    page: pdfium.PdfPage, shown: Array, dpi: int, render: Callable[[pdfium.PdfPage], Array]
) -> PdfText | None:
    """`shown` is what `render` made of the page. The page is left without its text."""
    height, width = shown.shape[:2]
    words = words_of(glyphs_of(page, width, height))
    # Only a part of a letter that is larger than the page shows, and it is left to OCR.
    words = [word for word in words if word.pen.size <= max(width, height)]
    if not words:
        return None
    # What changes when the text is switched off is the text that a reader can see.
    for item in page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=DEEPEST_FORM):
        raw.FPDFPageObj_SetIsActive(item, False)
    behind = render(page)
    if behind.shape != shown.shape:  # flattening can change a page's box
        return None
    words = visible_words(words, shown, behind)
    if not words:
        return None
    erased = erase_only(words, shown, behind)
    text = PdfText(
        checksum=checksum_of(shown),
        lines=lines_of(words),
        remainders=[Remainder.of(area, shown, erased) for area in inked_areas(erased, dpi)],
    )
    # The ensemble would refuse it, so such a page is read from its pixels.
    return None if text.fault(width, height) else text


def with_fields_as_text(
    document: pdfium.PdfDocument, page: pdfium.PdfPage, index: int
) -> pdfium.PdfPage:
    """Form fields and typed notes are no part of a page's text until they are flattened into it."""
    kinds = set()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kinds.add(raw.FPDFAnnot_GetSubtype(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    if not kinds & {raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT}:
        return page
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return document[index]
