"""Refuse XFA forms and portfolios, whose pages are only placeholders for their content."""

from __future__ import annotations

import re

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet_client import UnsupportedFormat
from ocrtet_document.pdf.content import annotations_of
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
    """Whether the PDF has XFA data and two of three signs that its pages are placeholders.

    The signs are that it asks to be rendered, that its only page is Adobe's notice, and that it
    shows no field. A form that has XFA beside real pages can have any one of them.
    """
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
    """The signature that certifies a form is a field too, but it has no size."""
    return (raw.FPDF_ANNOT_WIDGET, True) in annotations_of(page)


def _is_portfolio(source: Source) -> bool:
    import pikepdf  # pdfium cannot tell, and few files get this far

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
