"""Decode what a viewer would show of a damaged image, and tell how much of it is lost."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass

import numpy as np
import simplejpeg
from PIL import Image

from ocrtet.tensors import Array
from ocrtet_document.images.pixels import rgb_pixels

# libjpeg only warns of these, and fills the rest of the picture with grey or noise.
_JPEG_DAMAGE = re.compile(r"premature end|bad huffman|bad arithmetic|instead of RST", re.IGNORECASE)
_END_MARKER = b"\xff\xd9"
_START_OF_SCAN = b"\xff\xda"
_MIN_SCANS = 6  # of the usual ten in a progressive JPEG, for its text to be legible
_DECODED_IN_ROWS = ("PNG", "BMP", "PPM")


@dataclass(frozen=True, slots=True)
class Damage:
    cause: str
    lost: Array
    """bool [H]: the rows, as stored, that have no data. Damage in the middle may leave none."""


def decode_pixels(image: Image.Image, data: bytes) -> tuple[Array, Damage | None]:
    """uint8 [H, W, 3] as stored, with any lost rows blank. Raises where nothing can be shown."""
    decode = _jpeg if image.format in ("JPEG", "MPO") else _other
    pixels, damage = decode(image, data)
    if damage and damage.lost.any() and not damage.lost.all():
        pixels = pixels.copy()
        pixels[damage.lost] = np.median(pixels[~damage.lost][::8, ::8], axis=(0, 1))
    return pixels, damage


def jpeg_fault(data: bytes) -> str | None:
    """What is wrong with a JPEG's data, found without making its full-size pixels."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_factor=8, min_height=1, min_width=1, strict=True)
    except (ValueError, KeyError) as error:
        if _JPEG_DAMAGE.search(str(error)) or not data.startswith(b"\xff\xd8"):
            return str(error).strip()
    return None


def _jpeg(image: Image.Image, data: bytes) -> tuple[Array, Damage | None]:
    try:
        pixels = np.asarray(simplejpeg.decode_jpeg(data, strict=True))
        return (rgb_pixels(image) if image.mode == "CMYK" else pixels), None
    except (ValueError, KeyError) as error:
        if not _JPEG_DAMAGE.search(cause := str(error).strip()):
            return rgb_pixels(image), None  # a harmless fault, which Pillow ignores
        if image.info.get("progressive") and data.count(_START_OF_SCAN) < _MIN_SCANS:
            raise
    pixels = rgb_pixels(Image.open(io.BytesIO(data + _END_MARKER), formats=["JPEG"]))
    # Blocks that have no data come out as one flat grey.
    filled = (pixels == pixels[-1, -1]).all(axis=(1, 2))
    is_grey = image.mode == "CMYK" or bool((pixels[-1, -1] == 128).all())
    return pixels, Damage(cause, _at_the_end(filled) & is_grey)


def _other(image: Image.Image, data: bytes) -> tuple[Array, Damage | None]:
    try:
        pixels = rgb_pixels(image)
    except (OSError, SyntaxError) as error:
        if image.format not in _DECODED_IN_ROWS or image.tell() or image.info.get("interlace"):
            raise
        image.tile = []  # type: ignore[attr-defined]  # keeps the rows that were decoded
        stored = np.asarray(image)
        empty = ~stored.reshape(len(stored), -1).any(axis=1)
        lost = _at_the_end(empty) | _at_the_end(empty[::-1])[::-1]  # BMP is stored bottom up
        return rgb_pixels(image), Damage(str(error).strip(), lost)
    try:
        if image.format == "PNG":  # loading skips the checksums
            Image.open(io.BytesIO(data), formats=["PNG"]).verify()
    except (OSError, SyntaxError) as error:
        return pixels, Damage(str(error).strip(), np.zeros(len(pixels), bool))
    return pixels, None


def _at_the_end(rows: Array) -> Array:
    """Clear all true values except the unbroken run of them at the end."""
    return np.asarray(np.logical_and.accumulate(rows[::-1])[::-1])
