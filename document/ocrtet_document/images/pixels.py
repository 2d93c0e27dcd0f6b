"""Convert any of Pillow's pixel modes to 8-bit RGB without losing the text, and encode images."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from ocrtet.tensors import Array

_BAND = 1 << 20  # pixels that are converted at a time


def rgb_pixels(image: Image.Image) -> Array:
    """uint8 [H, W, 3]."""
    image.load()  # a TIFF's orientation may change its size
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    elif image.has_transparency_data:
        image = _flattened(image.convert("RGBA"))
    # In bands: converting it whole would hold three more copies of a large page at once.
    pixels, rows = np.empty((image.height, image.width, 3), np.uint8), 1 + _BAND // image.width
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = band if band.mode == "RGB" else band.convert("RGB")
    return pixels


def encoded(image: Image.Image, format: str, **options: Any) -> bytes:
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale by the brightest value: scanners put 10, 12 or 16 bits into a 16-bit file."""
    values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    values -= min(values.min(), 0)
    values *= 255 / (values.max() or 1)
    grey = values.round().astype(np.uint8)
    white_is_zero = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    return Image.fromarray(255 - grey if white_is_zero else grey)


def _flattened(image: Image.Image) -> Image.Image:
    """Without transparency, on a background against which the text shows."""
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image
    canvas = Image.new("RGB", image.size, (_background(image, alpha),) * 3)
    canvas.paste(image, mask=alpha)
    return canvas


def _background(image: Image.Image, alpha: Image.Image) -> int:
    """The grey that contrasts with whatever borders on the transparent part."""
    opacity = np.asarray(alpha)
    solid = opacity > opacity.max() // 2
    # Only the rim counts: text on an opaque panel has a background of its own.
    rim = np.zeros_like(solid)
    rim[:, 1:] = solid[:, 1:] & ~solid[:, :-1]
    rim[1:] |= solid[1:] & ~solid[:-1]
    ink = np.asarray(image.convert("L"))[rim if rim.any() else solid]
    light, dark = np.count_nonzero(ink > 170), np.count_nonzero(ink < 85)
    if min(light, dark) > 0.02 * ink.size:
        return 128
    return 0 if light > ink.size / 2 else 255
