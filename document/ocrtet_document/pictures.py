"""Cut pictures of a page's regions out of it, with whatever was masked in black."""

from __future__ import annotations

import base64
import math

import numpy as np
from PIL import Image

from ocrtet.tensors import Array
from ocrtet_client import Box, Page
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.images.decoding import decode_image
from ocrtet_document.images.pixels import encoded
from ocrtet_document.regions import UNREAD

_DRAWING_COLOURS = 4096  # a picture with more is taken for a photograph
_JPEG_MAX_SIDE = 65_500


def visible_pixels(image: bytes, page: Page, max_pixels: int) -> Array | None:
    """None if a user's step read another picture, so that the page's boxes do not fit this one."""
    pixels = decode_image(image, max_pixels).pixels
    if pixels.shape[:2] != (page.height, page.width):
        return None
    return blacked_out(pixels, page) if page.redactions else pixels


def upright_crop(page: Image.Image, box: Box) -> Image.Image:
    """The box's content, turned so that its first edge is at the top."""
    first, second, third, last = box
    size = max(1, round(math.dist(first, second))), max(1, round(math.dist(first, last)))
    corners = tuple(np.ravel([first, last, third, second]).tolist())
    return page.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)


def data_url(picture: Image.Image, lossless: bool = False) -> str:
    # Only a drawing has few enough colours for `getcolors` to list them.
    if lossless or max(picture.size) > _JPEG_MAX_SIDE or picture.getcolors(_DRAWING_COLOURS):
        kind, data = "png", encoded(picture, "PNG")
    else:
        kind, data = "jpeg", encoded(picture, "JPEG", quality=90)
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def embed_pictures(page: Page, image: bytes, max_pixels: int) -> None:
    """Set `image` on the figures, and on the formulas that could not be read."""
    regions = [x for x in page.regions or [] if x.kind == "figure" or x.style == UNREAD]
    if regions and (pixels := visible_pixels(image, page, max_pixels)) is not None:
        whole = Image.fromarray(pixels)
        for region in regions:
            region.image = data_url(upright_crop(whole, region.box), region.kind == "formula")
