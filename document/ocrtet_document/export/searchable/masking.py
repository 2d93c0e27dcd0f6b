"""Write a copy of a PDF in which a pipeline has masked something.

A PDF has too many places for text to clean them all: metadata, bookmarks, tags, links, fields,
attachments, older revisions, and fonts and images that pages share. So the copy starts empty, and
gets only what the masking steps saw: each page's look, and the text that they let through.
"""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import Box, Line, Page, PageWarning
from ocrtet_document.export.searchable import redrawing
from ocrtet_document.export.searchable.objects import filters_of
from ocrtet_document.export.searchable.scan_copies import ScanCopier, is_scan
from ocrtet_document.export.searchable.writer import Writer, features_of, pixels_to_view
from ocrtet_document.pdf.rendering import open_pdf
from ocrtet_document.source import Source, in_memory_file
from ocrtet_document.text.words import with_only

LEFT_OUT = PageWarning(
    code="page_left_out",
    detail="The page was not read, so nothing on it could be masked, and the PDF leaves it out; "
    "read every page for a whole copy.",
)
_REDRAWN = PageWarning(
    code="page_redrawn",
    detail="So that nothing masked stays in the file, the page became a picture under searchable "
    "text; keep the original beside this copy.",
)
# A word counts as masked if a redaction covers more of it. Its neighbour's redaction may touch it.
_COVERED = 0.3


def copy_pages(writer: Writer, original: pikepdf.Pdf, pages: Iterable[Page]) -> None:
    copier = ScanCopier(writer.pdf)
    with open_pdf(writer.source) as document:
        for page in pages:
            view, old = document[page.number - 1], original.pages[page.number - 1]
            unit, is_plain = redrawing.user_unit_of(old), is_scan(old, view)
            if is_plain and not page.redactions and _shows_one_whole_jpeg(old, view):
                content = copier.content_of(old)
            else:
                content = redrawing.picture_of(writer, view, unit, is_plain, page)
                writer.warnings.add(page.number, [_REDRAWN])
            sheet = writer.pdf.add_blank_page()
            content.draw_on(writer.pdf, sheet, view)
            writer.add_text(sheet, unmasked_lines(page), pixels_to_view(page, view))
            writer.turn(sheet, page, view.get_rotation())
            redrawing.set_user_unit(sheet, unit)
            view.close()
    lost = features_of(original) - ({"password"} if not writer.options.pdfa else set())
    writer.warn_of_losses("masked copy", lost)


def unmasked_lines(page: Page) -> list[Line]:
    """The lines without any word that lies under a redaction and still has a letter or digit."""
    if not page.redactions:
        return page.lines
    lines, covers = [], np.array(page.redactions, np.float32)
    for line in page.lines:
        kept = [
            index
            for index, word in enumerate(line.words)
            if not (any(map(str.isalnum, word.text)) and _is_covered(word.box, covers))
        ]
        lines.append(rest := with_only(line, kept))
        rest.text = rest.text.rstrip()
    return lines


def locked_like(source: Source, data: bytes) -> bytes:
    """Encrypt with the source's permissions and both its passwords, of which we know only one."""
    with in_memory_file() as unlocked, in_memory_file() as locked:
        unlocked.write_bytes(data)
        model = f"--copy-encryption={source.path}"
        password = f"--encryption-file-password={source.password or ''}"
        pikepdf.Job(["qpdf", "--no-warn", model, password, str(unlocked), str(locked)]).run()
        return locked.read_bytes()


def _is_covered(box: Box, covers: Array) -> bool:
    """Measured against the smaller box, since a redaction may be only a part of a word."""
    word = cv2.convexHull(np.array(box, np.float32))
    near = (covers.min(axis=1) <= word.max(axis=0)) & (word.min(axis=0) <= covers.max(axis=1))
    for cover in map(cv2.convexHull, covers[near.all(axis=1)]):
        least = min(cv2.contourArea(word), cv2.contourArea(cover))
        if not least or cv2.intersectConvexConvex(word, cover)[0] > _COVERED * least:
            return True
    return False


def _shows_one_whole_jpeg(page: pikepdf.Page, view: pdfium.PdfPage) -> bool:
    """If so, the masking steps saw all that the image holds, and it can be copied as it is."""
    with pikepdf.new() as trial:
        content = ScanCopier(trial).content_of(page)
        operators = {x.rpartition(" ")[2] for x in content.operators}
        if len(content.images) != 1 or not operators <= {"q", "Q", "cm", "Do"}:
            return False
        (image,) = content.images.values()
        is_altered = any(key in image for key in ("/Mask", "/SMask", "/Decode"))
        if filters_of(image) != ["/DCTDecode"] or is_altered:
            return False
    if len(shown := list(view.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))) != 1:
        return False
    return all(abs(a - b) < 1 for a, b in zip(shown[0].get_bounds(), view.get_bbox(), strict=True))
