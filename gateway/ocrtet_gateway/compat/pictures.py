"""The pictures in PaddleX's replies, as base64 JPEG."""

from __future__ import annotations

import base64
import io
import math

from PIL import Image, ImageDraw, ImageFont

from ocrtet_client import Page
from ocrtet_document.export.drawing import preview_in, with_boxes
from ocrtet_document.images.decoding import decode_image

_LONGEST_SIDE, _SHORTEST_SIDE = 2000, 300
_PAGES_IN_FULL = 20


def side_for(pages: int) -> int:
    """The whole reply is held in memory, so a long document's pictures are smaller."""
    side = _LONGEST_SIDE * math.sqrt(min(1, _PAGES_IN_FULL / pages))
    return max(_SHORTEST_SIDE, round(side))


def page_pictures(page: Page, turned: bool) -> dict[str, str]:
    if "preview" not in page.extras:
        return {}
    image, plain = preview_in(page), page.extras["preview"].partition(",")[2]
    pictures = {"ocrImage": _encoded(with_boxes(image, page))}
    if turned:
        upright = _encoded(image.rotate(page.angle, expand=True)) if page.angle else plain
        pictures["docPreprocessingImage"] = upright
    return pictures | {"inputImage": plain}


def labelled(data: bytes, label: str, max_pixels: int) -> str:
    image = Image.fromarray(decode_image(data, max_pixels).pixels)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(11, image.width // 30))
    pen.rectangle(pen.textbbox((0, 0), label, font), fill="white")
    pen.text((0, 0), label, "black", font)
    return _encoded(image)


def _encoded(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(file.getvalue()).decode()
