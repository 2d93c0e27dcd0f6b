"""Convert a PDF to PDF/A-2b, or to PDF/A-3b if it has attachments.

We cannot check that another program's fonts, colours or scripts conform. So a page keeps its
content only if it is a plain scan, and any other page is replaced by its rendering. Of all else in
the file, only the entries that are listed here stay.
"""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name
from PIL import ImageCms

from ocrtet_client import BadInput, Page, PageWarning
from ocrtet_document.export.searchable import attachments, existing_text, metadata, redrawing, tags
from ocrtet_document.export.searchable.objects import (
    MAX_NUMBER,
    annotations_of,
    dictionaries,
    entry,
    keep_only,
)
from ocrtet_document.export.searchable.scan_copies import ScanCopier, is_scan
from ocrtet_document.export.searchable.writer import Writer, features_of, pixels_to_view
from ocrtet_document.pdf.rendering import open_pdf

SAVE_OPTIONS: dict[str, Any] = {"encryption": False, "force_version": "1.7"}
"""The arguments for `Writer.saved`."""

_DOCUMENT_KEYS = (
    "/Outlines", "/Dests", "/PageLabels", "/PageLayout", "/PageMode", "/ViewerPreferences", "/Lang",
    "/StructTreeRoot", "/MarkInfo",
)  # fmt: skip
_PAGE_KEYS = ("/Parent", "/MediaBox", "/Rotate", "/Resources", "/Contents", "/StructParents")
_LINK_KEYS = ("/Type", "/Subtype", "/Rect", "/A", "/Dest", "/Contents", "/StructParent")
_ALLOWED_ACTIONS = (Name.GoTo, Name.GoToR, Name.URI)
_LONGEST_STRING, _LONGEST_NAME = 32_766, 127  # bytes, in PDF/A
_REDRAWN = PageWarning(
    code="page_redrawn",
    detail="The page is more than a plain scan, so for PDF/A it became a picture under searchable "
    "text; keep the original beside this copy.",
)


def convert(writer: Writer, pages: Iterable[Page]) -> None:
    """Convert `writer.pdf`, which is the original, in place."""
    pdf, pages = writer.pdf, iter(pages)
    before, info, files = features_of(pdf), metadata.metadata_of(pdf), attachments.files_of(pdf)
    copier, page = ScanCopier(pdf), next(pages, None)
    with open_pdf(writer.source) as document:
        for number, sheet in enumerate(pdf.pages, 1):
            view, is_read = document[number - 1], page is not None and page.number == number
            _convert_page(writer, copier, sheet, view, number, page if is_read else None)
            page = next(pages, None) if is_read else page
            view.close()
    destinations = entry(pdf.Root, "/Names", "/Dests")
    keep_only(pdf.Root, ("/Type", "/Pages", *_DOCUMENT_KEYS))
    keep_only(pdf.trailer, ("/Root", "/Size", "/ID", "/Encrypt"))
    if destinations is not None:
        pdf.Root.Names = Dictionary(Dests=destinations)
    _clean(pdf)
    if files:
        attachments.attach(pdf, files)
    declare(pdf, info, part=3 if files else 2)
    lost = before - features_of(pdf) | before & {"password"}
    writer.warn_of_losses("PDF/A", lost)


def declare(pdf: pikepdf.Pdf, info: metadata.Metadata | None = None, part: int = 2) -> None:
    """Add the colour profile and the metadata that PDF/A asks for."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    intent = Dictionary(
        Type=Name.OutputIntent,
        S=Name.GTS_PDFA1,
        OutputConditionIdentifier="sRGB",
        DestOutputProfile=pdf.make_stream(profile, N=3),
    )
    pdf.Root.OutputIntents = [intent]
    metadata.write(pdf, info or metadata.Metadata(), part)


def _convert_page(
    writer: Writer,
    copier: ScanCopier,
    sheet: pikepdf.Page,
    view: pdfium.PdfPage,
    number: int,
    page: Page | None,
) -> None:
    is_read = page is not None and any(line.words for line in page.lines)
    if not is_read and view.get_textpage().get_text_range().strip():
        raise BadInput(
            f"Page {number} has text and was not read, so PDF/A would lose that text; "
            "read every page, or leave pdfa out."
        )
    unit, links = redrawing.user_unit_of(sheet), dictionaries(sheet.obj, "/Annots")
    if is_scan(sheet, view):
        content = copier.content_of(sheet)
    else:
        content = redrawing.picture_of(writer, view, unit, is_scan=False)
        writer.warnings.add(number, [_REDRAWN])
    keep_only(sheet.obj, ("/Type", *_PAGE_KEYS))
    content.draw_on(writer.pdf, sheet, view)
    if marks := tags.empty_marks(writer.pdf, sheet):
        sheet.contents_add(marks)
    if page and is_read:
        to_page, old_marks = pixels_to_view(page, view), tags.marks_of(view)
        change = existing_text.change_for_picture(page, view, to_page)
        writer.warnings.add(number, change.warnings)
        writer.add_text(sheet, change.lines, to_page, old_marks)
        writer.turn(sheet, page, view.get_rotation())
    _keep_links(sheet, links, redrawing.set_user_unit(sheet, unit))


def _keep_links(sheet: pikepdf.Page, annotations: list[Any], scale: float) -> None:
    """Links lose their own appearance, since the page's rendering shows it already."""
    links = []
    for link in (x for x in annotations if x.get("/Subtype") == Name.Link):
        corners = list(link.Rect) if isinstance(link.get("/Rect"), pikepdf.Array) else []
        if len(corners) == 4 and all(isinstance(x, int | Decimal) for x in corners):
            keep_only(link, _LINK_KEYS)
            link.Rect, link.Border = [float(x) * scale for x in corners], [0, 0, 0]
            link.F = int(pikepdf.AnnotationFlag.print)
            links.append(link)
    if links:
        sheet.obj.Annots = links


def _clean(pdf: pikepdf.Pdf) -> None:
    """Take out of the bookmarks, links and tags whatever PDF/A does not allow."""
    links = annotations_of(pdf)
    waiting: list[Any] = [pdf.Root, *links]
    pages = [page.obj for page in pdf.pages]
    kept = {x.objgen for x in (pdf.Root.Pages, *pages, *links) if x.is_indirect}
    seen = set(kept)
    while waiting:
        holder = waiting.pop()
        is_array = isinstance(holder, pikepdf.Array)
        for key, value in list(enumerate(holder) if is_array else holder.items())[::-1]:
            if isinstance(value, pikepdf.String) and len(bytes(value)) > _LONGEST_STRING:
                holder[key] = pikepdf.String(str(value)[: _LONGEST_STRING // 4])
            elif not _is_allowed(key, value, kept):
                if is_array and not isinstance(value, Dictionary):
                    holder[key] = None  # the other items must keep their indices
                else:
                    del holder[key]
            elif isinstance(value, Dictionary | pikepdf.Array) and value.objgen not in seen:
                seen |= {value.objgen} if value.is_indirect else set()
                waiting.append(value)


def _is_allowed(key: str | int, value: Any, kept: set[tuple[int, int]]) -> bool:
    """`kept` has the object numbers of the pages and the links."""
    if key in ("/AA", "/AF") or len(str(key).encode(errors="replace")) > _LONGEST_NAME:
        return False
    if isinstance(value, Name):
        return len(bytes(value)) <= _LONGEST_NAME
    if isinstance(value, int | Decimal):
        return abs(float(value)) <= MAX_NUMBER
    if not isinstance(value, Dictionary):
        return not isinstance(value, pikepdf.Stream)
    if key in ("/A", "/Next") and "/S" in value:
        return value.S in _ALLOWED_ACTIONS
    if "/Obj" in value:  # a tag's reference to an annotation
        return getattr(value.Obj, "objgen", None) in kept
    is_removed_page = value.get("/Type") == Name.Page and value.objgen not in kept
    return not is_removed_page and "/Stm" not in value  # marked content in an XObject that has gone
