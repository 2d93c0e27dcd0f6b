"""What pdfium finds on a page, and how the page's coordinates map to a rendering's pixels."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array

MAX_FORM_DEPTH = 64
UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def text_objects(page: pdfium.PdfPage, depth: int = MAX_FORM_DEPTH) -> list[Any]:
    """Those of the page, and those of its form XObjects down to this depth."""
    return list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT], depth))


def address_of(handle: Any) -> int:
    """What identifies one of pdfium's objects, or 0 for none."""
    return ctypes.addressof(handle.contents) if handle else 0


def is_invisible(text_object: Any) -> bool:
    return bool(raw.FPDFTextObj_GetTextRenderMode(text_object) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def font_name(font: Any) -> str:
    name = ctypes.create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    return name.value.decode("latin-1")


def annotations_of(page: pdfium.PdfPage) -> Iterator[tuple[int, bool]]:
    """Each annotation's subtype, and whether it has both a width and a height."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, box)
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        yield subtype, box.left != box.right and box.top != box.bottom


def pixels_to_page(width: int, height: int, box: tuple[float, ...], rotation: int = 0) -> Array:
    """The [3, 2] matrix that takes a pixel (x, y, 1) to the page's own coordinates.

    A rendering of this size shows the page's crop `box`, turned by its /Rotate.
    """
    left, bottom, right, top = box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    origin, across, _, down = np.roll(corners, rotation // 90, axis=0)
    return np.array([(across - origin) / width, (down - origin) / height, origin])


def inverted(matrix: Array) -> Array:
    linear = np.linalg.inv(matrix[:2])
    return np.vstack([linear, -matrix[2] @ linear])


def transformed(points: object, matrix: Array) -> Array:
    return np.asarray(np.asarray(points, float) @ matrix[:2] + matrix[2])
