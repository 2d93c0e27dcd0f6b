"""Extract the part of a PDF page's embedded text that is visible in its rendering."""

from __future__ import annotations

from collections.abc import Callable

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_document.pdf.content import annotations_of, text_objects
from ocrtet_document.pdf.embedded_text.glyphs import glyphs_of
from ocrtet_document.pdf.embedded_text.lines import lines_of
from ocrtet_document.pdf.embedded_text.ocr_areas import inked_areas
from ocrtet_document.pdf.embedded_text.visible import erase_only, visible_words
from ocrtet_document.pdf.embedded_text.words import words_of
from ocrtet_document.text.embedded import OcrArea, PdfText, checksum_of


def text_of(
    page: pdfium.PdfPage, shown: Array, dpi: int, render: Callable[[pdfium.PdfPage], Array]
) -> PdfText | None:
    """`shown` is what `render` made of the page. This switches the page's text objects off."""
    height, width = shown.shape[:2]
    words = words_of(glyphs_of(page, width, height))
    # A letter that is larger than the page shows only in part, so it is left to OCR.
    words = [word for word in words if word.style.size <= max(width, height)]
    if not words:
        return None
    # What changes when the text is switched off is the text that a reader can see.
    for item in text_objects(page):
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
        remainders=[OcrArea.of(area, shown, erased) for area in inked_areas(erased, dpi)],
    )
    # The ensemble would refuse it, so such a page is read from its pixels.
    return None if text.fault(width, height) else text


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
