"""Decode an image to RGB pixels as a viewer shows it. The content alone decides the format."""

from __future__ import annotations

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from ocrtet.tensors import Array
from ocrtet_client.errors import DamagedFile, EmptyFile, OcrError, UnsupportedFormat
from ocrtet_client.limits import MAX_PIXELS, check_pixels
from ocrtet_client.results import PageWarning
from ocrtet_document.boxes import Bounds
from ocrtet_document.images.damage import Damage, decode_pixels

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM", "AVIF", "HEIF")
_FORMAT_NAMES = "JPEG, PNG, TIFF, WebP, BMP, GIF, JPEG 2000, PNM, HEIC or AVIF"
SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpeg", ".jpg", ".pbm",
    ".pdf", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip
"""In a folder, a file with one of these is read whatever it begins with."""
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|RIFF....WEBP|GIF8[79]a|....jP  |....ftyp(hei|avif)",
    re.DOTALL,
)
_MAX_LOST = 0.3  # a damaged image is refused if a larger fraction of it is lost

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # `check_pixels` takes its place, with the operator's limit
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


@dataclass(frozen=True, slots=True)
class Picture:
    pixels: Array
    """uint8 [H, W, 3], RGB."""
    dpi: int | None
    warnings: tuple[PageWarning, ...] = ()


def decode_image(data: bytes, max_pixels: int = MAX_PIXELS) -> Picture:
    """Decode a file of one page. Raises `BadInput` if it is no image, or is badly damaged."""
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
def open_image(data: bytes, file: IO[bytes] | None = None) -> Iterator[Image.Image]:
    """Read the header only. Whatever a decoder raises inside the block is a `DamagedFile`.

    With a `file` to read from, `data` need only be its first kilobyte.
    """
    if not data:
        raise EmptyFile("The file is empty (0 bytes); send the image's bytes.")
    if is_pdf(data):
        raise UnsupportedFormat("The ensemble reads images; send a PDF to the gateway's POST /ocr.")
    try:
        with Image.open(file or io.BytesIO(data), formats=_FORMATS) as image:
            yield image
    except (OcrError, MemoryError):
        raise
    except Exception as error:
        unknown = isinstance(error, UnidentifiedImageError)
        if unknown and not _SIGNATURE.match(data):
            raise UnsupportedFormat(
                f"The file is not an image that we can read; send {_FORMAT_NAMES}, or a PDF "
                "to POST /ocr."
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
    pixels, damage = decode_pixels(image, data)
    orientation = orientation_of(image)
    found = (_damage_warning(damage, pixels.shape[1], orientation),) if damage else ()
    return Picture(np.ascontiguousarray(_oriented(pixels, orientation)), dpi_of(image), found)


def _damage_warning(damage: Damage, width: int, orientation: int) -> PageWarning:
    lost, box = float(damage.lost.mean()), None
    if lost > _MAX_LOST:
        raise DamagedFile(
            f"The image is damaged or cut short, and {lost:.0%} of it is lost ({damage.cause}); "
            "save or upload it again."
        )
    if lost:
        stored = np.broadcast_to(damage.lost[:, None], (len(damage.lost), width))
        shown = _oriented(stored, orientation)
        xs, ys = (np.flatnonzero(shown.any(axis)).tolist() for axis in (0, 1))
        box = Bounds(xs[0], ys[0], xs[-1], ys[-1]).box
    effect = f"{max(lost, 0.01):.0%} of it is lost" if lost else "parts may be lost or changed"
    detail = f"The image is damaged ({damage.cause}), and {effect}; save or upload it again."
    return PageWarning(code="damaged_image", detail=detail, box=box)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation still to be applied. Pillow applies a TIFF's as it loads."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # broken metadata does not spoil the pixels
        return 1


def _oriented(pixels: Array, orientation: int) -> Array:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels


def dpi_of(image: Image.Image, axis: int = 0) -> int | None:
    """As stored: axis 0 is across and 1 is down. A fax has fewer dots down than across."""
    try:
        dpi = float(image.info["dpi"][axis])
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return None
    # Pillow reports 1 for a TIFF that states nothing.
    return round(dpi) if math.isfinite(dpi) and dpi >= 2 else None


def pixel_aspect(image: Image.Image) -> float:
    """A pixel's height divided by its width, as a viewer shows it. In a fax that is about 2."""
    across, down = dpi_of(image, 0), dpi_of(image, 1)
    if not (across and down and 0.2 < across / down < 5):
        return 1.0
    return down / across if orientation_of(image) >= 5 else across / down
