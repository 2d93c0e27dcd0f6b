"""The PDF that is being written, and where a page's pixels lie on it."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium

from ocrtet import Array
from ocrtet_client import Line, Page
from ocrtet_client.exports import WarningTally
from ocrtet_document.export.blank_font import BlankFont
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.searchable import tags
from ocrtet_document.export.text_layer import text_layer
from ocrtet_document.source import Source

SMALLEST_PAGE, LARGEST_PAGE = 3, 14_400
"""In the page's own units. Acrobat opens no other, and PDF/A allows no other."""


class Writer:
    def __init__(
        self, pdf: pikepdf.Pdf, source: Source, options: PdfOptions, warnings: WarningTally
    ) -> None:
        self.pdf, self.source, self.options, self.warnings = pdf, source, options, warnings
        self.font = BlankFont(pdf)
        self.changed = False

    def add_text(
        self,
        sheet: pikepdf.Page,
        lines: list[Line],
        to_page: Array,
        old_marks: tags.Marks | None = None,
    ) -> None:
        """`old_marks` are those of the content that the lines replace."""
        if not any(line.words for line in lines):
            return
        if not isinstance(sheet.resources.get("/Font"), pikepdf.Dictionary):
            sheet.resources.Font = pikepdf.Dictionary()
        name = str(sheet.add_resource(self.font.resource, pikepdf.Name.Font, prefix="Ocr"))
        layer = b"".join(
            start + text_layer(group, to_page, self.font, name) + end
            for start, group, end in tags.tagged(self.pdf, sheet, lines, to_page, old_marks)
        )
        # Ours goes first, where no transformation that the page leaves open can move it.
        sheet.contents_add(layer, prepend=True)
        self.changed = True

    def turn(self, sheet: pikepdf.Page, page: Page, rotation: int = 0) -> None:
        if self.options.upright and page.angle:
            sheet.obj.Rotate, self.changed = (rotation - page.angle) % 360, True

    def saved(self, **how: Any) -> bytes:
        self.font.finish()
        how = {"encryption": self.pdf.is_encrypted, "fix_metadata_version": False, **how}
        self.pdf.save(file := io.BytesIO(), **how)
        return file.getvalue()


def onto_view(page: Page, view: pdfium.PdfPage) -> Array:
    return pixels_to_page(page, view.get_bbox(), view.get_rotation())


def pixels_to_page(page: Page, box: tuple[float, ...], rotation: int) -> Array:
    """From the rendering, which shows the crop box turned by /Rotate, to the page's own space."""
    left, bottom, right, top = box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    origin, across, _, down = np.roll(corners, rotation // 90, axis=0)
    return np.array([(across - origin) / page.width, (down - origin) / page.height, origin])
