"""Pictures of a page for callers, with the areas that a pipeline masked in black."""

from __future__ import annotations

import io

from PIL import Image

from ocrtet.tensors import Array
from ocrtet_client import Page
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.images.decoding import decode_image
from ocrtet_document.images.pixels import encoded
from ocrtet_document.source import Rendering, preview_of


def masked_preview(rendering: Rendering, page: Page, side: int) -> str:
    """Made from the full page, since JPEG and scaling spread a letter's traces beyond its box."""
    return preview_of(_masked(rendering, page), side)


def masked_png(rendering: Rendering, page: Page | None) -> bytes:
    if page and page.redactions:
        return encoded(Image.fromarray(_masked(rendering, page)), "PNG", compress_level=1)
    if rendering.image.startswith(b"\x89PNG"):
        return rendering.image
    return encoded(Image.open(io.BytesIO(rendering.image)), "PNG", compress_level=1)


def _masked(rendering: Rendering, page: Page) -> Array:
    width, height = rendering.size
    return blacked_out(decode_image(rendering.image, width * height).pixels, page)
