"""Replace a PDF page by its rendering, which has none of its text or hidden parts."""

from __future__ import annotations

import math
from decimal import Decimal

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Name
from pypdfium2 import raw

from ocrtet_client import Page
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_document.export.searchable.images import REENCODING_QUALITY, image_of
from ocrtet_document.export.searchable.scan_copies import PageContent
from ocrtet_document.export.searchable.writer import MAX_PAGE_SIDE, MIN_PAGE_SIDE, Writer
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.pdf.rendering import JUST_UNDER_ONE, POINTS_PER_INCH, natural_dpi

_MIN_DPI = 300  # for any page that is not a scan
_MAX_DRAWN_PIXELS = 40_000_000  # a poster is seen from further away; A2 at 300 dpi is under this
_SCAN_COVERAGE = 0.5  # a JPEG that covers more of the page is its scan


def user_unit_of(page: pikepdf.Page) -> float:
    """The length of one of the page's units, in points. pdfium ignores it."""
    unit = page.obj.get("/UserUnit")
    return float(unit) if isinstance(unit, int | Decimal) and unit > 0 else 1.0


def picture_of(
    writer: Writer, view: pdfium.PdfPage, unit: float, is_scan: bool, masked: Page | None = None
) -> PageContent:
    """The page as shown, with annotations and fields, and the redactions of `masked` in black."""
    left, bottom, right, top = view.get_bbox()
    width, height = right - left, top - bottom
    images = list(view.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    scale = _scale(view, images, min(writer.source.max_pixels, MAX_PIXELS))
    if not (is_scan and images):
        most = min(writer.source.max_pixels, _MAX_DRAWN_PIXELS)
        scale = max(scale, min(_MIN_DPI * unit / POINTS_PER_INCH, _scale_to_fit(view, most)))
    # Smoothing would give a black and white scan grey edges, which compress badly.
    is_exact = is_scan and len(images) == 1 and math.isclose(scale, _native_scale(view, images[0]))
    if view.formenv:
        raw.FPDF_RemoveFormFieldHighlight(view.formenv)  # the tint that says where to type
    # It is rendered with its /Rotate, as it was for OCR, so that the redactions fit.
    bitmap = view.render(scale=scale * JUST_UNDER_ONE, rev_byteorder=True, no_smoothimage=is_exact)
    pixels, quality = bitmap.to_numpy()[..., :3], writer.options.jpeg_quality
    if masked:
        pixels = blacked_out(pixels, masked)
        if any(_is_jpeg_of_page(image, width * height) for image in images):
            quality = quality or REENCODING_QUALITY
    picture = image_of(writer.pdf, np.rot90(pixels, view.get_rotation() // 90), quality)
    operator = f"q {width:f} 0 0 {height:f} {left:f} {bottom:f} cm /Scan Do Q"
    return PageContent([operator], {"/Scan": picture})


def set_user_unit(sheet: pikepdf.Page, unit: float) -> float:
    """Give the finished sheet its size on paper, in larger units if it would have too many.

    Returns the factor by which its coordinates changed.
    """
    left, bottom, right, top = map(float, sheet.mediabox)
    # A power of two divides without rounding.
    excess = max(right - left, top - bottom, MAX_PAGE_SIDE) / MAX_PAGE_SIDE
    divisor: int = 2 ** math.ceil(math.log2(excess))
    if divisor > 1:
        scaling = f"{1 / divisor:.12f} 0 0 {1 / divisor:.12f} 0 0 cm\n"
        sheet.contents_add(scaling.encode(), prepend=True)
    left, bottom, right, top = (x / divisor for x in (left, bottom, right, top))
    right, top = max(right, left + MIN_PAGE_SIDE), max(top, bottom + MIN_PAGE_SIDE)
    sheet.obj.MediaBox = [left, bottom, right, top]
    if unit * divisor != 1:
        sheet.obj[Name.UserUnit] = unit * divisor
    return 1 / divisor


def _scale(view: pdfium.PdfPage, images: list[pdfium.PdfImage], most_pixels: int) -> float:
    """Pixels per unit. A single scan keeps its exact pixels, so black and white gains no grey."""
    scale = natural_dpi(view) / POINTS_PER_INCH
    if len(images) == 1:
        exact = _native_scale(view, images[0])
        scale = exact if math.isclose(exact, scale, rel_tol=0.01) else scale
    return min(scale, _scale_to_fit(view, most_pixels))


def _native_scale(view: pdfium.PdfPage, image: pdfium.PdfImage) -> float:
    """The scale at which the page has at least the pixels of an image that fills it."""
    return float(np.divide(sorted(image.get_px_size()), sorted(view.get_size())).max())


def _scale_to_fit(view: pdfium.PdfPage, pixels: int) -> float:
    return math.sqrt(pixels / max(1, math.prod(view.get_size())))


def _is_jpeg_of_page(image: pdfium.PdfImage, page_area: float) -> bool:
    left, bottom, right, top = image.get_bounds()
    is_large = (right - left) * (top - bottom) > _SCAN_COVERAGE * page_area
    return is_large and image.get_filters()[-1:] in (["DCTDecode"], ["JPXDecode"])
