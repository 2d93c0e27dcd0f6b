"""The PDF that is being written."""

from __future__ import annotations

import io
from typing import Any

import pikepdf
import pypdfium2 as pdfium

from ocrtet.tensors import Array
from ocrtet_client import Line, Page, PageWarning
from ocrtet_client.exports import WarningTally
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.searchable import attachments, metadata, tags
from ocrtet_document.export.searchable.blank_font import BlankFont
from ocrtet_document.export.searchable.objects import annotations_of, entry, has_scripts
from ocrtet_document.export.searchable.text_layer import text_layer
from ocrtet_document.pdf.content import pixels_to_page
from ocrtet_document.source import Source

MIN_PAGE_SIDE, MAX_PAGE_SIDE = 3, 14_400
"""In the page's own units. These are the limits of both Acrobat and PDF/A."""
_ANNOTATIONS = {"/Link": "links", "/Widget": "form fields", "/FileAttachment": "attachments"}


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
        # The text goes first, where no transformation that the page leaves open can move it.
        sheet.contents_add(layer, prepend=True)
        self.changed = True

    def turn(self, sheet: pikepdf.Page, page: Page, rotation: int = 0) -> None:
        """Rotate the sheet so that its text is upright, if the options ask for that."""
        if self.options.upright and page.angle:
            sheet.obj.Rotate, self.changed = (rotation - page.angle) % 360, True

    def warn_of_losses(self, copy: str, lost: set[str]) -> None:
        """`copy` says what kind of copy this is, and `lost` are names from `features_of`."""
        if lost:
            *first, last = sorted(lost)
            names = f"{', '.join(first)} and {last}" if first else last
            detail = f"The {copy} lacks the original's {names}; keep the original beside this copy."
            self.warnings.add(1, [PageWarning(code="parts_left_out", detail=detail)])

    def saved(self, **how: Any) -> bytes:
        self.font.finish()
        how = {"encryption": self.pdf.is_encrypted, "fix_metadata_version": False, **how}
        self.pdf.save(file := io.BytesIO(), **how)
        return file.getvalue()


def pixels_to_view(page: Page, view: pdfium.PdfPage) -> Array:
    return pixels_to_page(page.width, page.height, view.get_bbox(), view.get_rotation())


def features_of(pdf: pikepdf.Pdf) -> set[str]:
    """The names of what it has beside the look and the text of its pages."""
    has = {
        "password": pdf.is_encrypted,
        "bookmarks": entry(pdf.Root, "/Outlines", "/First") is not None,
        "attachments": bool(attachments.files_of(pdf)),
        "tags": tags.is_tagged(pdf),
        "metadata": bool(metadata.metadata_of(pdf)),
        "layers": "/OCProperties" in pdf.Root,
        "scripts": has_scripts(pdf),
    }
    kinds = {str(x.get("/Subtype")) for x in annotations_of(pdf)} - {"/Popup"}
    annotations = {_ANNOTATIONS.get(kind, "comments") for kind in kinds}
    return {name for name, is_there in has.items() if is_there} | annotations
