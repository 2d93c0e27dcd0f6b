"""Searchable PDF: the original pages or image, untouched, under an invisible text layer."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterable

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Name

from ocrtet import Array
from ocrtet.images import dpi_of, is_pdf, orientation_of
from ocrtet_client import DamagedFile, Line, Page
from ocrtet_gateway.documents.frames import decode_page, open_page
from ocrtet_gateway.documents.pdf import POINTS_PER_INCH, open_pdf
from ocrtet_gateway.documents.source import Source
from ocrtet_gateway.formats.blank_font import BlankFont
from ocrtet_gateway.formats.text_layer import on_page, text_layer

_ASSUMED_DPI = 96
_LARGEST_PAGE = 14_400  # points; Acrobat opens nothing larger
_JPEG_SPACES = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}
# For each EXIF orientation, the matrix that shows a stored image upright in the unit square.
_UPRIGHT = {
    1: "1 0 0 1 0 0", 2: "-1 0 0 1 1 0", 3: "-1 0 0 -1 1 1", 4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1", 6: "0 -1 1 0 0 1", 7: "0 1 1 0 0 0", 8: "0 1 -1 0 1 0",
}  # fmt: skip


def searchable_pdf(source: Source, pages: Iterable[Page]) -> bytes:
    """A PDF keeps all its pages, and its password; the pages that were read gain text."""
    data, output = source.path.read_bytes(), io.BytesIO()
    try:
        original = is_pdf(data)
        pdf = (
            pikepdf.open(io.BytesIO(data), password=source.password or "")
            if original
            else pikepdf.new()
        )
        with pdf:
            font = BlankFont(pdf)
            if original:
                _add_to_pdf(pdf, source, pages, font)
            else:
                for page in pages:
                    _add_image(pdf, source, page, font)
            font.finish()
            pdf.save(output, encryption=pdf.is_encrypted, fix_metadata_version=False)
    except (pikepdf.PdfError, pikepdf.PasswordError, IndexError) as error:
        raise DamagedFile(
            "The PDF can be read but is too damaged to add text to; print it to a new PDF, "
            "or ask for another format."
        ) from error
    return output.getvalue()


def _add_to_pdf(pdf: pikepdf.Pdf, source: Source, pages: Iterable[Page], font: BlankFont) -> None:
    with open_pdf(source) as shown:
        for page in (page for page in pages if page.lines):
            view = shown[page.number - 1]
            to_page = _pixels_to_page(page, view.get_bbox(), view.get_rotation())
            text = view.get_textpage()
            lines = [line for line in page.lines if not _is_text_already(line, to_page, text)]
            view.close()
            if lines:
                _add_text(pdf.pages[page.number - 1], lines, to_page, font)


def _is_text_already(line: Line, to_page: Array, text: pdfium.PdfTextPage) -> bool:
    """Judged line by line, so that a scan with a stamped page number still gains its text."""
    corners = on_page(line.box, to_page)
    found = text.get_text_bounded(*corners.min(axis=0), *corners.max(axis=0))
    return 2 * len("".join(found.split())) >= len("".join(line.text.split()))


def _add_image(pdf: pikepdf.Pdf, source: Source, page: Page, font: BlankFont) -> None:
    if not page.width:  # it could not be decoded; a blank sheet keeps the others' numbers
        pdf.add_blank_page()
        return
    points = POINTS_PER_INCH / (page.dpi or _ASSUMED_DPI)
    width, height = float(page.width), page.height * _pixel_aspect(source, page)
    points = min(points, _LARGEST_PAGE / max(width, height))
    width, height = width * points, height * points
    sheet = pdf.add_blank_page()
    sheet.obj.MediaBox = [0, 0, width, height]
    image, orientation = _image_object(pdf, source, page.number)
    name = sheet.add_resource(image, Name.XObject, Name.Scan)
    upright = _UPRIGHT.get(orientation, _UPRIGHT[1])
    sheet.contents_add(f"q {width:.4f} 0 0 {height:.4f} 0 0 cm {upright} cm {name} Do Q".encode())
    _add_text(sheet, page.lines, _pixels_to_page(page, (0, 0, width, height), 0), font)


def _pixel_aspect(source: Source, page: Page) -> float:
    """How much higher than wide a pixel is. In a fax it is about twice."""
    with open_page(source, page.number) as (image, _):
        across, down = dpi_of(image, 0), dpi_of(image, 1)
        if not (across and down and 0.2 < across / down < 5):
            return 1.0
        return down / across if orientation_of(image) >= 5 else across / down


def _image_object(pdf: pikepdf.Pdf, source: Source, number: int) -> tuple[pikepdf.Stream, int]:
    """A JPEG goes in byte for byte, with the orientation still to apply; others go losslessly."""
    kind = {"Type": Name.XObject, "Subtype": Name.Image, "BitsPerComponent": 8}
    with open_page(source, number) as (image, data):
        if image.format in ("JPEG", "MPO"):
            space = _JPEG_SPACES[image.mode]
            stream = pdf.make_stream(data, Filter=Name.DCTDecode, ColorSpace=space, **kind)
            stream.Width, stream.Height = image.size
            if image.mode == "CMYK" and "adobe" in image.info:  # Adobe stores the inks inverted
                stream.Decode = [1, 0] * 4
            return stream, orientation_of(image)
    pixels = decode_page(source, number).pixels
    grey = bool((pixels == pixels[..., :1]).all())
    samples = pixels[..., 0] if grey else pixels
    if grey and np.isin(samples, (0, 255)).all():
        samples, kind["BitsPerComponent"] = np.packbits(samples > 0, axis=1), 1
    space = Name.DeviceGray if grey else Name.DeviceRGB
    packed = zlib.compress(samples.tobytes())
    stream = pdf.make_stream(packed, Filter=Name.FlateDecode, ColorSpace=space, **kind)
    stream.Height, stream.Width = pixels.shape[:2]
    return stream, 1


def _add_text(sheet: pikepdf.Page, lines: list[Line], to_page: Array, font: BlankFont) -> None:
    name = sheet.add_resource(font.resource, Name.Font, prefix="Ocr")
    # Ours goes first, where no transformation that the page leaves open can move it.
    sheet.contents_add(text_layer(lines, to_page, font, str(name)), prepend=True)


def _pixels_to_page(page: Page, box: tuple[float, ...], rotation: int) -> Array:
    """From the rendering, which shows the crop box turned by /Rotate, to the page's own space."""
    left, bottom, right, top = box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    origin, across, _, down = np.roll(corners, rotation // 90, axis=0)
    return np.array([(across - origin) / page.width, (down - origin) / page.height, origin])
