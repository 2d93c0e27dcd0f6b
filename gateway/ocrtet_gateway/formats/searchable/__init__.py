"""Searchable PDF: the original pages or image, as they look, under an invisible text layer."""

from __future__ import annotations

import io
from collections.abc import Iterable

import numpy as np
import pikepdf
import pypdfium2 as pdfium

from ocrtet import Array
from ocrtet.images import dpi_of, is_pdf, orientation_of
from ocrtet_client import BadInput, DamagedFile, Line, Page, PageWarning
from ocrtet_client.exports import WarningTally
from ocrtet_gateway.documents.frames import open_page
from ocrtet_gateway.documents.pdf import POINTS_PER_INCH, open_pdf
from ocrtet_gateway.documents.source import Source
from ocrtet_gateway.formats.blank_font import BlankFont
from ocrtet_gateway.formats.options import PdfOptions
from ocrtet_gateway.formats.searchable import archive, old_text
from ocrtet_gateway.formats.searchable.images import draw_image
from ocrtet_gateway.formats.text_layer import text_layer

_ASSUMED_DPI = 96
_LARGEST_PAGE = 14_400  # points; Acrobat opens nothing larger
_SIGNATURE_BROKEN = PageWarning(
    code="signature_broken",
    detail="The PDF was signed, and changing it has made the signature invalid; keep the original "
    "beside this copy.",
)
_LAYER_REPLACED = PageWarning(
    code="text_layer_replaced",
    detail="The page had invisible text that differs from what was read, and that was replaced; "
    "keep the original if the old text matters.",
)


def searchable_pdf(
    source: Source,
    pages: Iterable[Page],
    options: PdfOptions | None = None,
    warnings: WarningTally | None = None,
) -> bytes:
    """A PDF keeps all its pages, and its password; the pages that were read gain text."""
    data, options = source.path.read_bytes(), options or PdfOptions()
    warnings = warnings or WarningTally()
    try:
        if not is_pdf(data):
            with pikepdf.new() as pdf:
                return _from_images(_Writer(pdf, source, options, warnings), pages)
        with pikepdf.open(io.BytesIO(data), password=source.password or "") as pdf:
            is_signed = _is_signed(pdf)
            if options.pdfa and not archive.conforms_already(pdf):
                with pikepdf.new() as copy:
                    result = _rebuilt(_Writer(copy, source, options, warnings), pdf, pages)
            else:
                result = _with_text(_Writer(pdf, source, options, warnings), pages) or data
    except (pikepdf.PdfError, pikepdf.PasswordError, IndexError) as error:
        raise DamagedFile(
            "The PDF can be read but is too damaged to add text to; print it to a new PDF, "
            "or ask for another format."
        ) from error
    warnings.add(1, [_SIGNATURE_BROKEN] * (is_signed and result is not data))
    return result


class _Writer:
    """The PDF that is being written."""

    def __init__(
        self, pdf: pikepdf.Pdf, source: Source, options: PdfOptions, warnings: WarningTally
    ) -> None:
        self.pdf, self.source, self.options, self.warnings = pdf, source, options, warnings
        self.font = BlankFont(pdf)
        self.changed = False

    def add_text(self, sheet: pikepdf.Page, lines: list[Line], to_page: Array) -> None:
        if lines:
            name = sheet.add_resource(self.font.resource, pikepdf.Name.Font, prefix="Ocr")
            # Ours goes first, where no transformation that the page leaves open can move it.
            sheet.contents_add(text_layer(lines, to_page, self.font, str(name)), prepend=True)
            self.changed = True

    def turn(self, sheet: pikepdf.Page, page: Page, rotation: int = 0) -> None:
        if self.options.upright and page.angle:
            sheet.obj.Rotate, self.changed = (rotation - page.angle) % 360, True

    def saved(self) -> bytes:
        self.font.finish()
        file = io.BytesIO()
        self.pdf.save(file, encryption=self.pdf.is_encrypted, fix_metadata_version=False)
        return file.getvalue()


def _with_text(writer: _Writer, pages: Iterable[Page]) -> bytes | None:
    """None if there was nothing to change."""
    with open_pdf(writer.source) as shown:
        for page in (page for page in pages if page.lines):
            view, sheet = shown[page.number - 1], writer.pdf.pages[page.number - 1]
            to_page = _onto_view(page, view)
            lines, replaced = old_text.make_room(writer.pdf, sheet, view, page, to_page)
            writer.warnings.add(page.number, [_LAYER_REPLACED] * replaced)
            writer.add_text(sheet, lines, to_page)
            writer.turn(sheet, page, view.get_rotation())
            view.close()
    return writer.saved() if writer.changed else None


def _rebuilt(writer: _Writer, original: pikepdf.Pdf, pages: Iterable[Page]) -> bytes:
    """As PDF/A, out of parts that are known to conform."""
    pages, source = iter(pages), writer.source
    page = next(pages, None)
    with open_pdf(source) as shown:
        for number, old in enumerate(original.pages, 1):
            view, is_read = shown[number - 1], page is not None and page.number == number
            if (
                not (is_read and page and page.lines)
                and view.get_textpage().get_text_range().strip()
            ):
                raise BadInput(
                    f"Page {number} has text and was not read, so PDF/A would lose that text; "
                    "read every page, or leave pdfa out."
                )
            sheet, warnings = archive.copy_page(writer.pdf, old, view, source, writer.options)
            writer.warnings.add(number, warnings)
            if is_read and page:
                writer.add_text(sheet, page.lines, _onto_view(page, view))
                writer.turn(sheet, page, view.get_rotation())
                page = next(pages, None)
            view.close()
    writer.warnings.add(1, archive.losses(original))
    archive.declare(writer.pdf, original)
    return writer.saved()


def _from_images(writer: _Writer, pages: Iterable[Page]) -> bytes:
    for page in pages:
        sheet = writer.pdf.add_blank_page()
        if not page.width:  # it could not be decoded; a blank sheet keeps the others' numbers
            continue
        points = POINTS_PER_INCH / (page.dpi or _ASSUMED_DPI)
        width, height = float(page.width), page.height * _pixel_aspect(writer.source, page)
        points = min(points, _LARGEST_PAGE / max(width, height))
        width, height = width * points, height * points
        sheet.obj.MediaBox = [0, 0, max(3, width), max(3, height)]  # the least that PDF allows
        drawing = draw_image(writer.pdf, sheet, writer.source, page.number, writer.options)
        sheet.contents_add(f"q {width:.4f} 0 0 {height:.4f} 0 0 cm {drawing} Q".encode())
        writer.add_text(sheet, page.lines, _pixels_to_page(page, (0, 0, width, height), 0))
        writer.turn(sheet, page)
    if writer.options.pdfa:
        archive.declare(writer.pdf)
    return writer.saved()


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    return any(isinstance(x, pikepdf.Dictionary) and _holds_signature(x) for x in pdf.objects)


def _holds_signature(item: pikepdf.Object) -> bool:
    value = item.get("/V")
    return "/ByteRange" in item or (isinstance(value, pikepdf.Dictionary) and "/ByteRange" in value)


def _pixel_aspect(source: Source, page: Page) -> float:
    """How much higher than wide a pixel is. In a fax it is about twice."""
    with open_page(source, page.number) as (image, _):
        across, down = dpi_of(image, 0), dpi_of(image, 1)
        is_turned = orientation_of(image) >= 5
    if not (across and down and 0.2 < across / down < 5):
        return 1.0
    return down / across if is_turned else across / down


def _onto_view(page: Page, view: pdfium.PdfPage) -> Array:
    return _pixels_to_page(page, view.get_bbox(), view.get_rotation())


def _pixels_to_page(page: Page, box: tuple[float, ...], rotation: int) -> Array:
    """From the rendering, which shows the crop box turned by /Rotate, to the page's own space."""
    left, bottom, right, top = box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    origin, across, _, down = np.roll(corners, rotation // 90, axis=0)
    return np.array([(across - origin) / page.width, (down - origin) / page.height, origin])
