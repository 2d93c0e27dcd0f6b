"""A rendered page as callers may see it, once the ensemble has said what is masked."""

from __future__ import annotations

import io

import numpy as np
from PIL import Image

from ocrtet_client import Page
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.images.decoding import decode_image
from ocrtet_document.source import Rendering, as_png, preview_of


def masked_preview(rendering: Rendering, page: Page, side: int) -> str:
    """Made anew, since JPEG and scaling spread a letter's traces beyond its box."""
    return preview_of(np.asarray(_masked(rendering, page)), side)


def masked_png(rendering: Rendering, page: Page | None) -> bytes:
    if not (page and page.redactions):
        return as_png(rendering.image)
    _masked(rendering, page).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _masked(rendering: Rendering, page: Page) -> Image.Image:
    width, height = rendering.size
    return blacked_out(Image.fromarray(decode_image(rendering.image, width * height).pixels), page)
