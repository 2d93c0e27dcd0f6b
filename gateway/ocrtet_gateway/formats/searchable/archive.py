"""PDF/A-2b.

Nothing here can vouch for another program's fonts, colours or scripts. So a page keeps its parts
only if it is a plain scan, and any other becomes a picture of itself.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import pikepdf
import pypdfium2 as pdfium
from pikepdf import Name
from PIL import ImageCms

from ocrtet_client import PageWarning
from ocrtet_gateway.documents.pdf import POINTS_PER_INCH, natural_dpi
from ocrtet_gateway.documents.source import Source
from ocrtet_gateway.formats.options import PdfOptions
from ocrtet_gateway.formats.searchable.images import image_of
from ocrtet_gateway.formats.searchable.old_text import SHOWS_TEXT

_LEAST_DPI = 300
_DRAWING = frozenset("q Q cm Do g G rg RG re m l c v y h f f* S W W* n w J j M d i".split())  # noqa: SIM905
_TEXT = SHOWS_TEXT | frozenset("BT ET Tf Tm Td TD T* Tc Tw Tz TL Ts Tr BMC BDC EMC".split())  # noqa: SIM905
_FILTERS = frozenset(
    f"/{x}Decode" for x in ("DCT", "Flate", "CCITTFax", "JBIG2", "RunLength", "ASCII85", "ASCIIHex")
)
_IDLE_KEYS = ("/Interpolate", "/Metadata", "/Alternates", "/OPI", "/Intent")
_REDRAWN = PageWarning(
    code="page_redrawn",
    detail="The page is more than a plain scan, so for PDF/A it became a picture under searchable "
    "text, without its links and fields; keep the original beside this copy.",
)


def conforms_already(pdf: pikepdf.Pdf) -> bool:
    """By its own word. Our text does not change that."""
    with suppress(ValueError, pikepdf.PdfError):
        return not pdf.is_encrypted and pdf.open_metadata().pdfa_status == "2B"
    return False


def copy_page(
    pdf: pikepdf.Pdf, old: pikepdf.Page, view: pdfium.PdfPage, source: Source, options: PdfOptions
) -> tuple[pikepdf.Page, list[PageWarning]]:
    """A new last page that looks like the old one and has its coordinates, but no text."""
    sheet, (left, bottom, right, top) = pdf.add_blank_page(), view.get_bbox()
    sheet.obj.MediaBox, sheet.obj.Rotate = [left, bottom, right, top], view.get_rotation()
    if scan := _plain_scan(old):
        sheet.contents_add(pikepdf.unparse_content_stream(scan[0]))
        for name, image in scan[1].items():
            sheet.add_resource(copy := pdf.copy_foreign(image), Name.XObject, Name(name))
            for key in set(_IDLE_KEYS) & set(copy.keys()):
                del copy[key]
        return sheet, []
    width, height = right - left, top - bottom
    scale = max(natural_dpi(view), _LEAST_DPI) / POINTS_PER_INCH
    scale = min(scale, math.sqrt(source.max_pixels / max(1, width * height)))
    bitmap = view.render(scale=scale, rotation=-view.get_rotation() % 360, rev_byteorder=True)
    picture = image_of(pdf, bitmap.to_numpy()[..., :3], options.jpeg_quality)
    sheet.add_resource(picture, Name.XObject, Name.Scan)
    sheet.contents_add(f"q {width:f} 0 0 {height:f} {left:f} {bottom:f} cm /Scan Do Q".encode())
    return sheet, [_REDRAWN]


def losses(original: pikepdf.Pdf) -> list[PageWarning]:
    outlines = original.Root.get("/Outlines")
    had = {
        "password": original.is_encrypted,
        "bookmarks": isinstance(outlines, pikepdf.Dictionary) and "/First" in outlines,
        "attachments": len(original.attachments) > 0,
    }
    lost = " and ".join(name for name, present in had.items() if present)
    detail = f"The PDF/A lacks the original's {lost}; keep the original beside this copy."
    return [PageWarning(code="parts_left_out", detail=detail)] if lost else []


def declare(pdf: pikepdf.Pdf, original: pikepdf.Pdf | None = None) -> None:
    """Add the colour profile and the metadata that PDF/A asks for."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    intent = pikepdf.Dictionary(
        Type=Name.OutputIntent,
        S=Name.GTS_PDFA1,
        OutputConditionIdentifier="sRGB",
        DestOutputProfile=pdf.make_stream(profile, N=3),
    )
    pdf.Root.OutputIntents = [intent]
    for key in ("/Title", "/Author", "/Subject", "/Keywords") if original else ():
        if original and isinstance(value := original.docinfo.get(key), pikepdf.String):
            pdf.docinfo[key] = str(value)
    with pdf.open_metadata(set_pikepdf_as_editor=False) as metadata:
        metadata.load_from_docinfo(pdf.docinfo)
        metadata["pdfaid:part"], metadata["pdfaid:conformance"] = "2", "B"
        metadata["pdf:Producer"] = "ocrtet"


def _plain_scan(page: pikepdf.Page) -> tuple[list[Any], dict[str, pikepdf.Object]] | None:
    """Its operations without any invisible text, and its images. None if it holds anything else."""
    if page.obj.get("/Annots") or "/UserUnit" in page.obj:
        return None
    objects = page.obj.get("/Resources", pikepdf.Dictionary()).get("/XObject", pikepdf.Dictionary())
    kept, images = [], {}
    modes: list[object] = [0]
    for operation in pikepdf.parse_content_stream(page):
        operator, first = str(operation.operator), next(iter(operation.operands), None)
        if operator in ("q", "Q"):
            modes = [*modes, modes[-1]] if operator == "q" else modes[:-1]
        if not modes or len(modes) > 20 or operator not in _DRAWING | _TEXT:
            return None
        if operator == "Tr":
            modes[-1] = first
        if (operator in SHOWS_TEXT and modes[-1] != 3) or (operator == "BDC" and first == Name.OC):
            return None
        if operator == "Do":
            if not _is_plain_image(image := objects.get(str(first))):
                return None
            images[str(first)] = image
        kept += [operation] * (operator in _DRAWING)
    return kept, images  # type: ignore[return-value]


def _is_plain_image(image: Any) -> bool:
    if not isinstance(image, pikepdf.Stream) or image.get("/Subtype") != Name.Image:
        return False
    filters = image.get("/Filter", pikepdf.Array())
    names = map(str, filters if isinstance(filters, pikepdf.Array) else [filters])
    if not _FILTERS.issuperset(names) or {"/SMask", "/Mask", "/OC", "/F"} & set(image.keys()):
        return False
    return bool(image.get("/ImageMask")) or _is_plain_space(image.get("/ColorSpace"))


def _is_plain_space(space: Any) -> bool:
    if isinstance(space, pikepdf.Array) and len(space) == 4 and space[0] == Name.Indexed:
        space = space[1]
    return isinstance(space, Name) and space in (Name.DeviceGray, Name.DeviceRGB)
