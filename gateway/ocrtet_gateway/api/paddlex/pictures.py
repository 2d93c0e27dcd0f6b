"""The pictures in PaddleX's replies, as base64 JPEG."""

from __future__ import annotations

import base64
import io
import math

from PIL import Image, ImageDraw, ImageFont

from ocrtet_client import Page
from ocrtet_document.export.drawing import preview_in, with_boxes
from ocrtet_document.images.decoding import decode_image

_MAX_SIDE, _MIN_SIDE = 2000, 300  # pixels; the first is PaddleX's own limit
_PAGES_AT_FULL_SIZE = 20


def longest_side(pages: int) -> int:
    """The whole reply is held in memory, so a long document's pictures are smaller."""
    side = _MAX_SIDE * math.sqrt(min(1, _PAGES_AT_FULL_SIZE / pages))
    return max(_MIN_SIDE, round(side))


def page_pictures(page: Page, with_upright: bool) -> dict[str, str]:
    if "preview" not in page.extras:
        return {}
    image, plain = preview_in(page), page.extras["preview"].partition(",")[2]
    pictures = {"ocrImage": _base64_jpeg(with_boxes(image, page))}
    if with_upright:
        upright = _base64_jpeg(image.rotate(page.angle, expand=True)) if page.angle else plain
        pictures["docPreprocessingImage"] = upright
    return pictures | {"inputImage": plain}


def labelled(data: bytes, label: str, max_pixels: int) -> str:
    image = Image.fromarray(decode_image(data, max_pixels).pixels)
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(11, image.width // 30))
    pen.rectangle(pen.textbbox((0, 0), label, font), fill="white")
    pen.text((0, 0), label, "black", font)
    return _base64_jpeg(image)


def _base64_jpeg(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(file.getvalue()).decode()
