"""Warn of damaged images in a PDF page, which pdfium draws blank without reporting an error."""

from __future__ import annotations

import zlib

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import PageWarning
from ocrtet_document.boxes import Bounds, bounds
from ocrtet_document.images.damage import jpeg_fault

_MIN_PIXELS = 64 * 64  # a smaller image is a bullet or a rule


def damaged_scans(page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap) -> list[PageWarning]:
    """`bitmap` is the page's rendering, in whose pixels the boxes are."""
    warnings = []
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        place = _bounds_of(image, page, bitmap)
        drawn = bitmap.to_numpy()[place.top : place.bottom, place.left : place.right]
        is_large = np.prod(image.get_px_size()) >= _MIN_PIXELS
        if is_large and drawn.size and (cause := _fault(image, drawn)):
            detail = (
                f"An image in the PDF is damaged ({cause}), so text in it may be missing; "
                "scan or export the page again."
            )
            warnings.append(PageWarning(code="damaged_image", detail=detail, box=place.box))
    return warnings


def _fault(image: pdfium.PdfImage, drawn: Array) -> str | None:
    filters = image.get_filters()
    if filters[-1:] == ["DCTDecode"] and (cause := jpeg_fault(bytes(image.get_data(True)))):
        return cause
    if filters == ["FlateDecode"] and not _inflates(bytes(image.get_data())):
        return "its compressed data is broken or cut short"
    # Checking any other codec means decoding the image again, so only blank ones are checked.
    if drawn[::4, ::4].min() == drawn[::4, ::4].max():
        try:
            image.get_bitmap()
        except pdfium.PdfiumError:
            return "it cannot be decoded"
    return None


def _inflates(data: bytes) -> bool:
    stream = zlib.decompressobj()
    try:
        while data and not stream.eof:  # in pieces, so that its size does not matter
            stream.decompress(data, 1 << 22)
            data = stream.unconsumed_tail
        stream.flush()
    except zlib.error:
        return False
    return stream.eof


def _bounds_of(image: pdfium.PdfObject, page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap) -> Bounds:
    corners, item = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)], image
    while item is not None:
        corners = [item.get_matrix().on_point(*corner) for corner in corners]
        item = item.container
    to_bitmap = bitmap.get_posconv(page).to_bitmap
    points = np.clip([to_bitmap(*x) for x in corners], 0, (bitmap.width - 1, bitmap.height - 1))
    return bounds([points.tolist()])
