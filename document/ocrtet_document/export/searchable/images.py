"""Store a picture as PDF image objects, in its original compression wherever PDF supports that."""

from __future__ import annotations

import io
import struct
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Name
from PIL import Image
from PIL.ExifTags import Base as Tag

from ocrtet.tensors import Array
from ocrtet_client import Page
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.searchable.jpeg import bare_jpeg, bare_jpeg_2000
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.images.decoding import orientation_of
from ocrtet_document.images.frames import decode_page, open_page
from ocrtet_document.images.pixels import encoded
from ocrtet_document.source import Source

REENCODING_QUALITY = 95
"""For a JPEG that was decoded to be masked. Stored without loss, it would grow severalfold."""

_SPACES = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}
_LONGEST_JPEG = 65_500  # pixels a side
_TIFF_JPEG, _GREY, _YCBCR = 7, 1, 6
# For each EXIF orientation, the matrix that shows a stored image upright in the unit square.
_UPRIGHT = {
    1: "1 0 0 1 0 0", 2: "-1 0 0 1 1 0", 3: "-1 0 0 -1 1 1", 4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1", 6: "0 -1 1 0 0 1", 7: "0 1 1 0 0 0", 8: "0 1 -1 0 1 0",
}  # fmt: skip


def draw_image(
    pdf: pikepdf.Pdf, sheet: pikepdf.Page, source: Source, page: Page, options: PdfOptions
) -> str:
    """Operators that fill the unit square with a page of the file, as a viewer shows it."""
    with open_page(source, page.number) as (image, data):
        orientation, was_jpeg = orientation_of(image), _is_jpeg(image)
        strips = [] if page.redactions else _as_stored(pdf, image, data, source, options)
    if not strips:
        pixels, quality = decode_page(source, page.number).pixels, options.jpeg_quality
        if page.redactions:
            pixels = blacked_out(pixels, page)
            quality = quality or (REENCODING_QUALITY if was_jpeg else None)
        strips, orientation = [image_of(pdf, pixels, quality)], 1
    operators, top = [f"{_UPRIGHT.get(orientation, _UPRIGHT[1])} cm"], 1.0
    height = sum(int(strip.Height) for strip in strips)
    for index, strip in enumerate(strips):
        name = sheet.add_resource(strip, Name.XObject, Name(f"/Scan{index or ''}"))
        top -= (fraction := int(strip.Height) / height)
        operators.append(f"q 1 0 0 {fraction:.8f} 0 {top:.8f} cm {name} Do Q")
    return " ".join(operators)


def image_of(pdf: pikepdf.Pdf, pixels: Array, jpeg_quality: int | None) -> pikepdf.Stream:
    """Without loss, unless JPEG is asked for. Black and white gains nothing from JPEG."""
    is_grey = bool((pixels == pixels[..., :1]).all())
    if is_grey and np.isin(pixels[..., 0], (0, 255)).all():
        image = Image.fromarray(pixels[..., 0] > 0)
        choices = _group_4(pdf, image), _deflated(pdf, image)
        return min(choices, key=lambda stream: len(stream.read_raw_bytes()))
    image = Image.fromarray(pixels[..., 0] if is_grey else pixels)
    if jpeg_quality and max(image.size) <= _LONGEST_JPEG:
        data = encoded(image, "JPEG", quality=jpeg_quality)
        return _stream(pdf, data, image, Name.DCTDecode)
    return _deflated(pdf, image if is_grey else _indexed(pixels, image))


def _is_jpeg(image: Image.Image) -> bool:
    compression = getattr(image, "tag_v2", {}).get(Tag.Compression)
    return image.format in ("JPEG", "MPO") or compression == _TIFF_JPEG


def _as_stored(
    pdf: pikepdf.Pdf, image: Image.Image, data: bytes, source: Source, options: PdfOptions
) -> list[pikepdf.Stream]:
    """The file's compressed data, in strips from the top. Empty if PDF cannot use that data."""
    # PDF/A allows no CMYK beside our RGB profile, and only some JPEG 2000.
    if image.mode not in _SPACES or (options.pdfa and image.mode == "CMYK"):
        return []
    if image.format in ("JPEG", "MPO"):
        stream = _stream(pdf, bare_jpeg(data), image, Name.DCTDecode)
        if image.mode == "CMYK" and "adobe" in image.info:  # Adobe stores the inks inverted
            stream.Decode = [1, 0] * 4
        return [stream]
    if image.format == "JPEG2000" and not options.pdfa:
        return [_stream(pdf, bare_jpeg_2000(data), image, Name.JPXDecode)]
    tags = getattr(image, "tag_v2", {})
    is_plain = tags.get(Tag.Orientation, 1) == tags.get(Tag.PlanarConfiguration, 1) == 1
    if tags.get(Tag.Compression) != _TIFF_JPEG or not is_plain or Tag.StripOffsets not in tags:
        return []
    return _jpeg_strips(pdf, image, tags, source)


def _jpeg_strips(
    pdf: pikepdf.Pdf, image: Image.Image, tags: Any, source: Source
) -> list[pikepdf.Stream]:
    """A TIFF keeps the tables of all its strips in one tag."""
    colours, strips = tags.get(Tag.PhotometricInterpretation), []
    if image.mode == "CMYK" or (image.mode == "L" and colours != _GREY):
        return []
    tables = bytes(tags.get(Tag.JPEGTables, b""))[2:-2]
    with source.path.open("rb") as file:
        for offset, size in zip(tags[Tag.StripOffsets], tags[Tag.StripByteCounts], strict=True):
            file.seek(offset)
            data = file.read(2) + tables + file.read(size - 2)
            with Image.open(io.BytesIO(data), formats=["JPEG"]) as strip:
                strips.append(_stream(pdf, bare_jpeg(data), strip, Name.DCTDecode))
            strips[-1].DecodeParms = {"/ColorTransform": int(colours == _YCBCR)}
    return strips if sum(int(x.Height) for x in strips) == image.height else []


def _group_4(pdf: pikepdf.Pdf, image: Image.Image) -> pikepdf.Stream:
    """Fax coding is made for black on white, and its white is a 0."""
    negative = Image.fromarray(~np.asarray(image))
    data = encoded(negative, "TIFF", compression="group4", strip_size=1 << 31)
    with Image.open(io.BytesIO(data)) as tiff:
        tags = tiff.tag_v2  # type: ignore[attr-defined]
        (offset,), (size,) = tags[Tag.StripOffsets], tags[Tag.StripByteCounts]
    stream = _stream(pdf, data[offset : offset + size], image, Name.CCITTFaxDecode)
    stream.DecodeParms = {"/K": -1, "/Columns": image.width, "/Rows": image.height}
    return stream


def _deflated(pdf: pikepdf.Pdf, image: Image.Image) -> pikepdf.Stream:
    """PDF's Flate filter takes the IDAT chunks of a PNG as they are."""
    png, place, chunks = encoded(image, "PNG", bits=8), 8, []
    while place < len(png):
        size, kind = struct.unpack_from(">I4s", png, place)
        chunks += [png[place + 8 : place + 8 + size]] * (kind == b"IDAT")
        place += size + 12
    stream = _stream(pdf, b"".join(chunks), image, Name.FlateDecode)
    stream.DecodeParms = {
        "/Predictor": 15,
        "/Colors": len(image.getbands()),
        "/BitsPerComponent": stream.BitsPerComponent,
        "/Columns": image.width,
    }
    return stream


def _indexed(pixels: Array, image: Image.Image) -> Image.Image:
    """With a palette, if that can hold all its colours."""
    if not (counted := image.getcolors(256)):
        return image
    palette, weights = np.array(sorted(x for _, x in counted), np.uint8), np.int32([65536, 256, 1])  # type: ignore[arg-type]
    places = np.searchsorted(palette @ weights, pixels @ weights)
    (indexed := Image.fromarray(places.astype(np.uint8))).putpalette(palette.tobytes())
    return indexed


def _stream(pdf: pikepdf.Pdf, data: bytes, image: Image.Image, coding: Name) -> pikepdf.Stream:
    stream = pdf.make_stream(data, Type=Name.XObject, Subtype=Name.Image, Filter=coding)
    stream.Width, stream.Height = image.size
    stream.BitsPerComponent = 1 if image.mode == "1" else 8
    stream.ColorSpace = _SPACES.get(image.mode, Name.DeviceGray)
    if image.mode == "P":
        palette = bytes(image.getpalette() or [])
        stream.ColorSpace = [Name.Indexed, Name.DeviceRGB, len(palette) // 3 - 1, palette]
    return stream
