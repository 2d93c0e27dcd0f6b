"""PDFs whose pages only stand in for their content: XFA forms and portfolios."""

from __future__ import annotations

import re

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet_client import UnsupportedFormat
from ocrtet_document.source import Source

# Translations of Adobe's notice keep its links.
_NOTICE = re.compile(r"please wait|adobe\.com/(?:go|products)/", re.IGNORECASE)


def refuse_placeholder(document: pdfium.PdfDocument, source: Source) -> None:
    """Reading such a page would look like success, and lose all that the file holds."""
    if _is_xfa_only(document):
        raise UnsupportedFormat(
            'The PDF is an XFA form, whose page only says "Please wait" while Adobe Reader draws '
            "the form. Open it in Adobe Reader or Firefox, print it to a new PDF, and send that."
        )
    if document.count_attachments() and _is_portfolio(source):
        raise UnsupportedFormat(
            "The PDF is a portfolio, whose page is only a cover for the files inside it. Take "
            "those out, with Adobe Reader or `pdfdetach -saveall`, and send each of them."
        )


def _is_xfa_only(document: pdfium.PdfDocument) -> bool:
    """Many forms carry XFA beside real pages, and those can show any one of the three signs."""
    kind = document.get_formtype()
    if kind not in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
        return False
    needs_rendering = kind == raw.FORMTYPE_XFA_FULL
    is_notice = len(document) == 1 and bool(
        _NOTICE.search(document[0].get_textpage().get_text_range())
    )
    if needs_rendering == is_notice:
        return is_notice
    return not any(map(_shows_a_field, document))


def _shows_a_field(page: pdfium.PdfPage) -> bool:
    """The signature that certifies a form is a field too, but has no size."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, box)
        is_field = raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_WIDGET
        raw.FPDFPage_CloseAnnot(annotation)
        if is_field and box.left != box.right and box.top != box.bottom:
            return True
    return False


def _is_portfolio(source: Source) -> bool:
    import pikepdf  # pdfium does not say, and few files need a second parser

    try:
        with (
            source.path.open("rb") as file,
            pikepdf.open(
                file, password=source.password or "", inherit_page_attributes=False
            ) as pdf,
        ):
            return isinstance(pdf.Root.get("/Collection"), pikepdf.Dictionary)
    except (pikepdf.PdfError, pikepdf.PasswordError):
        return False  # pdfium opened it, so its pages can still be read
