"""Encoded images to RGB pixels as a viewer shows them. The content decides, never the name."""

from __future__ import annotations

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pillow_heif
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from ocrtet.pixels import rgb_pixels
from ocrtet.tensors import Array
from ocrtet_client.errors import DamagedFile, EmptyFile, OcrError, UnsupportedFormat
from ocrtet_client.limits import MAX_PIXELS, check_pixels

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM", "AVIF", "HEIF")
_FORMAT_NAMES = "JPEG, PNG, TIFF, WebP, BMP, GIF, JPEG 2000, PNM, HEIC or AVIF"
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|RIFF....WEBP|GIF8[79]a|....jP  |....ftyp(hei|avif)",
    re.DOTALL,
)
# libjpeg only warns of these, and fills the rest of the picture with grey or noise.
_JPEG_DAMAGE = re.compile(r"premature end|bad huffman|bad arithmetic|instead of RST", re.IGNORECASE)

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # `check_pixels` takes its place, with the operator's limit
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


@dataclass(frozen=True, slots=True)
class Picture:
    pixels: Array
    """uint8 [H, W, 3], RGB."""
    dpi: int | None


def decode_image(data: bytes, max_pixels: int = MAX_PIXELS) -> Picture:
    """Decode a file of one page, raising a `BadInput` for anything less than a whole image."""
    with open_image(data) as image:
        frames = page_frames(image, at_most=2)
        if len(frames) > 1:
            raise UnsupportedFormat(
                f"This {image.format} has several pages and the ensemble reads one; "
                "send it to the gateway's POST /ocr, or send each page alone."
            )
        return decode_frame(image, data, frames[0], max_pixels)


def is_pdf(data: bytes) -> bool:
    """Readers accept some junk before a PDF's header, so we do too."""
    return b"%PDF-" in data[:1024] and not _SIGNATURE.match(data)


def looks_readable(start: bytes) -> bool:
    """Whether a file's first bytes are those of a PDF or a common kind of image."""
    return is_pdf(start) or _SIGNATURE.match(start) is not None


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Read the header only. Whatever a decoder raises inside the block is a `DamagedFile`."""
    if not data:
        raise EmptyFile("The file is empty (0 bytes); send the image's bytes.")
    if is_pdf(data):
        raise UnsupportedFormat("The ensemble reads images; send a PDF to the gateway's POST /ocr.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            yield image
    except (OcrError, MemoryError):
        raise
    except Exception as error:
        unknown = isinstance(error, UnidentifiedImageError)
        if unknown and not _SIGNATURE.match(data):
            raise UnsupportedFormat(
                f"The file is not an image that we can read; send {_FORMAT_NAMES}."
            ) from None
        cause = "unreadable header" if unknown else str(error).strip()
        raise DamagedFile(
            f"The image is damaged or cut short ({cause}); save or upload it again."
        ) from error


def may_have_pages(image: Image.Image) -> bool:
    """The further pictures in a phone's JPEG or HEIC are previews and depth maps, not pages."""
    return image.format not in ("JPEG", "MPO", "HEIF") and getattr(image, "is_animated", False)


def page_frames(image: Image.Image, at_most: int) -> list[int]:
    """The frames that are pages, leaving out a TIFF's previews and masks."""
    if not may_have_pages(image):
        return [image.tell()]
    frames: list[int] = []
    while len(frames) < at_most:
        tags = getattr(image, "tag_v2", {})
        preview_or_mask = tags.get(ExifTags.Base.NewSubfileType, 0) & 0b101
        if not preview_or_mask:
            frames.append(image.tell())
        try:
            image.seek(image.tell() + 1)
        except EOFError:
            break
    return frames or [0]


def decode_frame(image: Image.Image, data: bytes, frame: int, max_pixels: int) -> Picture:
    """Decode one frame of `image`, which `open_image(data)` gave."""
    image.seek(frame)
    check_pixels(*image.size, max_pixels)
    if image.format == "PNG":
        Image.open(io.BytesIO(data), formats=["PNG"]).verify()  # loading skips the checksums
    pixels = _strict_jpeg(data) if image.format in ("JPEG", "MPO") else None
    if pixels is None or image.mode == "CMYK":
        pixels = rgb_pixels(image)
    return Picture(_upright(pixels, orientation_of(image)), _dpi(image))


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation still to be applied. Pillow applies a TIFF's as it loads."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # broken metadata does not spoil the pixels
        return 1


def _strict_jpeg(data: bytes) -> Array | None:
    """Decode, noticing the damage that Pillow hides. None leaves a harmless oddity to Pillow."""
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, strict=True))
    except (ValueError, KeyError) as error:
        if _JPEG_DAMAGE.search(str(error)):
            raise
        return None


def _upright(pixels: Array, orientation: int) -> Array:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _dpi(image: Image.Image) -> int | None:
    try:
        dpi = float(image.info["dpi"][0])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    # Pillow reports 1 for a TIFF that states nothing.
    return round(dpi) if math.isfinite(dpi) and dpi >= 2 else None
