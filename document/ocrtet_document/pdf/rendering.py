"""Open a PDF with pdfium, and render its pages."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import DamagedFile, PageWarning, PasswordRequired
from ocrtet_client.limits import check_pixels
from ocrtet_document.pdf.content import is_invisible
from ocrtet_document.pdf.fonts import missing_fonts, undrawn_characters
from ocrtet_document.pdf.links import links_of
from ocrtet_document.pdf.placeholders import refuse_placeholder
from ocrtet_document.pdf.scans import damaged_scans
from ocrtet_document.source import Rendering, Source, rendering_of
from ocrtet_document.text.embedded import PdfText

POINTS_PER_INCH = 72
JUST_UNDER_ONE = 1 - 1e-6
"""For scales. pypdfium2 rounds sizes up, so a rounding error would resample a scan by one pixel."""
_DRAWN_DPI = 200  # for text and drawings, which have no resolution of their own
_MAX_DPI = 600
_SCAN_COVERAGE = 0.3  # a page is a scan if images cover more than this fraction of it


@contextmanager
def open_pdf(source: Source) -> Iterator[pdfium.PdfDocument]:
    try:
        with source.path.open("rb") as file, pdfium.PdfDocument(file, source.password) as document:
            document.init_forms()  # or filled-in fields stay blank
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            fault = "the password is wrong" if source.password else "no password came with it"
            raise PasswordRequired(
                f"The PDF is locked and {fault}; send it in the form field `password` "
                "or the header X-PDF-Password."
            ) from None
        raise DamagedFile(
            f"The PDF is damaged or cut short ({str(error).rstrip('.')}); save or upload it again."
        ) from None


def count_pages(source: Source) -> int:
    with source.path.open("rb") as file:
        file.seek(max(0, source.path.stat().st_size - (1 << 20)))
        # pdfium would rebuild what it can of a broken download, and show the rest as blank pages.
        _, marker, rest = file.read().rpartition(b"%%EOF")
        if not marker or b" obj" in rest:  # a linearised file has a first marker near its start
            raise DamagedFile("The PDF is cut short: it has no end marker; upload it again.")
    with open_pdf(source) as document:
        refuse_placeholder(document, source)
        return len(document)


def render_page(
    source: Source,
    number: int,
    dpi: int | None,
    preview: int | None,
    allowed: float = math.inf,
    with_text: bool = False,
) -> Rendering:
    with open_pdf(source) as document:
        page = document[number - 1]
        width, height = page.get_size()
        if dpi is None:
            fitting = POINTS_PER_INCH * math.sqrt(0.99 * source.max_pixels / max(1, width * height))
            dpi = max(1, min(natural_dpi(page), math.floor(fitting)))
        scale = dpi / POINTS_PER_INCH * JUST_UNDER_ONE
        size = math.ceil(width * scale), math.ceil(height * scale)
        check_pixels(*size, source.max_pixels)
        if math.prod(size) > allowed:
            return Rendering(b"", dpi, size)
        bitmap = page.render(scale=scale, rev_byteorder=True)
        warnings, undrawn = damaged_scans(page, bitmap), undrawn_characters(page, bitmap)
        pixels = bitmap.to_numpy()[..., :3]
        links = links_of(page, *size)
        text, unused = _text(source, number, page, pixels, dpi, scale) if with_text else (None, [])
        warnings += [*missing_fonts(undrawn, text), *unused]
        rendering = rendering_of(pixels, dpi, preview, warnings, source.max_bytes)
        return replace(rendering, pdf_text=text.model_dump_json() if text else "", links=links)


def _text(
    source: Source, number: int, page: pdfium.PdfPage, pixels: Array, dpi: int, scale: float
) -> tuple[PdfText | None, list[PageWarning]]:
    """The page's embedded text, or the warning that says why OCR reads it instead."""
    # These load OpenCV, which only workers need.
    from ocrtet_document.pdf.embedded_text import text_of, with_fields_as_text
    from ocrtet_document.pdf.embedded_text.font_repair import repaired_file
    from ocrtet_document.pdf.embedded_text.glyphs import Glyph, UnusableText

    def render(page: pdfium.PdfPage) -> Array:
        return np.asarray(page.render(scale=scale, rev_byteorder=True).to_numpy()[..., :3])

    def repair(glyphs: list[Glyph]) -> pdfium.PdfPage | None:
        if not (data := repaired_file(source, number, page, glyphs)):
            return None
        copy = copies.enter_context(pdfium.PdfDocument(data))
        copy.init_forms()
        return with_fields_as_text(copy[0], 0)

    try:
        page = with_fields_as_text(page, number - 1)
        with ExitStack() as copies:
            return text_of(page, pixels, dpi, render, repair), []
    except UnusableText as error:
        cause = str(error)
    except (pdfium.PdfiumError, ArithmeticError, ValueError):
        cause = "its fonts or its geometry are invalid"
    detail = (
        f"The page's embedded text could not be used, since {cause}. OCR read the page instead, "
        "which is less exact; check the result, or save the page as a simpler PDF."
    )
    return None, [PageWarning(code="embedded_text_unused", detail=detail)]


def natural_dpi(page: pdfium.PdfPage) -> int:
    """The resolution of the page's scan, which may be stored in strips or layers."""
    page_area = math.prod(page.get_size())
    covered, finest, drawn = 0.0, 0.0, False
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            area = _area_of(item)
            if area > 0.02 * page_area:
                covered += area
                dpi = POINTS_PER_INCH * math.sqrt(math.prod(item.get_px_size()) / area)
                finest = max(finest, dpi)
        elif item.type == raw.FPDF_PAGEOBJ_TEXT:
            drawn |= not is_invisible(item)
        else:
            drawn |= item.type == raw.FPDF_PAGEOBJ_PATH
    if covered <= _SCAN_COVERAGE * page_area:
        return _DRAWN_DPI
    return round(min(_MAX_DPI, max(finest, _DRAWN_DPI if drawn else 1)))


def _area_of(item: pdfium.PdfObject) -> float:
    """In square points, after the transformations of any forms that contain it."""
    area = 1.0
    while item is not None:
        a, b, c, d, _, _ = item.get_matrix().get()
        area *= abs(a * d - b * c)
        item = item.container
    return area
