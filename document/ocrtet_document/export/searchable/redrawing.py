"""Fill a sheet with what a PDF page shows, and with none of its text or hidden parts."""

from __future__ import annotations

import math
from decimal import Decimal

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name
from PIL import Image
from pypdfium2 import raw

from ocrtet_client import Page
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_document.export.searchable.images import AGAIN_AS_JPEG, image_of
from ocrtet_document.export.searchable.scan_copies import Drawing
from ocrtet_document.export.searchable.writer import LARGEST_PAGE, SMALLEST_PAGE, Writer
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.pdf.rendering import POINTS_PER_INCH, natural_dpi

_LEAST_DPI = 300
_MOST_DRAWN_PIXELS = 40_000_000  # a poster is seen from further away; A2 at 300 dpi is under this
_SCAN_SHARE = 0.5  # of the page


def unit_of(page: pikepdf.Page) -> float:
    """How many points one of the page's units is. pdfium takes it for one."""
    unit = page.obj.get("/UserUnit")
    return float(unit) if isinstance(unit, int | Decimal) and unit > 0 else 1.0


def picture_of(
    writer: Writer, view: pdfium.PdfPage, unit: float, is_scan: bool, masked: Page | None = None
) -> Drawing:
    """With its annotations and form fields as shown, and the redactions of `masked` in black."""
    left, bottom, right, top = view.get_bbox()
    width, height = right - left, top - bottom
    images = list(view.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    scale = _scale(view, images, min(writer.source.max_pixels, MAX_PIXELS))
    if not (is_scan and images):
        most = min(writer.source.max_pixels, _MOST_DRAWN_PIXELS)
        scale = max(scale, min(_LEAST_DPI * unit / POINTS_PER_INCH, _scale_to_fit(view, most)))
    # Smoothing would give a black and white scan grey edges, which compress badly.
    is_exact = is_scan and len(images) == 1 and math.isclose(scale, _own_scale(view, images[0]))
    if view.formenv:
        raw.FPDF_RemoveFormFieldHighlight(view.formenv)  # the tint that says where to type
    # Rendered as it was read, so that the redactions fit, and then turned back. pypdfium2 rounds
    # sizes up, so a hair's error would resample a scan by one pixel.
    bitmap = view.render(scale=scale * (1 - 1e-6), rev_byteorder=True, no_smoothimage=is_exact)
    pixels, quality = bitmap.to_numpy()[..., :3], writer.options.jpeg_quality
    if masked:
        pixels = np.asarray(blacked_out(Image.fromarray(pixels), masked))
        if any(_is_jpeg_of_page(image, width * height) for image in images):
            quality = quality or AGAIN_AS_JPEG
    picture = image_of(writer.pdf, np.rot90(pixels, view.get_rotation() // 90), quality)
    operator = f"q {width:f} 0 0 {height:f} {left:f} {bottom:f} cm /Scan Do Q"
    return Drawing([operator], {"/Scan": picture})


def draw(pdf: pikepdf.Pdf, sheet: pikepdf.Page, view: pdfium.PdfPage, drawing: Drawing) -> None:
    """Replace the sheet's content. It gets the view's coordinates."""
    sheet.obj.MediaBox, sheet.obj.Rotate = list(view.get_bbox()), view.get_rotation()
    sheet.obj.Resources = Dictionary(XObject=Dictionary(drawing.images))
    # In a tagged PDF, the text stands for the picture.
    sheet.obj.Contents = pdf.make_stream(
        "\n".join(["/Artifact BMC q", *drawing.operators, "Q EMC\n"]).encode()
    )


def set_unit(sheet: pikepdf.Page, unit: float) -> float:
    """Keep the finished sheet's size on paper, in larger units if it has too many of its own.

    Returns the factor by which its coordinates changed.
    """
    left, bottom, right, top = map(float, sheet.mediabox)
    # A power of two divides without rounding.
    divisor: int = 2 ** math.ceil(
        math.log2(max(right - left, top - bottom, LARGEST_PAGE) / LARGEST_PAGE)
    )
    if divisor > 1:
        sheet.contents_add(
            f"{1 / divisor:.12f} 0 0 {1 / divisor:.12f} 0 0 cm\n".encode(), prepend=True
        )
    left, bottom, right, top = (x / divisor for x in (left, bottom, right, top))
    sheet.obj.MediaBox = [
        left,
        bottom,
        max(right, left + SMALLEST_PAGE),
        max(top, bottom + SMALLEST_PAGE),
    ]
    if unit * divisor != 1:
        sheet.obj[Name.UserUnit] = unit * divisor
    return 1 / divisor


def _scale(view: pdfium.PdfPage, images: list[pdfium.PdfImage], most_pixels: int) -> float:
    """Pixels to a unit. A lone scan's are taken exactly, so that black and white stays so."""
    scale = natural_dpi(view) / POINTS_PER_INCH
    if len(images) == 1:
        exact = _own_scale(view, images[0])
        scale = exact if math.isclose(exact, scale, rel_tol=0.01) else scale
    return min(scale, _scale_to_fit(view, most_pixels))


def _own_scale(view: pdfium.PdfPage, image: pdfium.PdfImage) -> float:
    """That at which the page has no fewer pixels either way than an image that fills it."""
    return float(np.divide(sorted(image.get_px_size()), sorted(view.get_size())).max())


def _scale_to_fit(view: pdfium.PdfPage, pixels: int) -> float:
    return math.sqrt(pixels / max(1, math.prod(view.get_size())))


def _is_jpeg_of_page(image: pdfium.PdfImage, page_area: float) -> bool:
    left, bottom, right, top = image.get_bounds()
    is_large = (right - left) * (top - bottom) > _SCAN_SHARE * page_area
    return is_large and image.get_filters()[-1:] in (["DCTDecode"], ["JPXDecode"])
