"""Draw a page's boxes, reading order and regions on its picture, for checking a result by eye."""

from __future__ import annotations

import base64
import io

from PIL import Image, ImageDraw, ImageFont

from ocrtet_client import Box, Page
from ocrtet_document.images.pixels import encoded

_COLOURS = ("#d62728", "#1f77b4", "#2ca02c", "#9467bd", "#e07000")  # by paragraph
_REGIONS, _CELLS = "#222222", "#c000c0"
_MIN_SIDE = 800  # pixels; a much smaller preview is enlarged, so that the labels fit


def preview_in(page: Page) -> Image.Image:
    preview = base64.b64decode(page.extras["preview"].partition(",")[2])
    return Image.open(io.BytesIO(preview)).convert("RGB")


def draw_page(page: Page) -> bytes:
    """A PNG, drawn on the page's `extras.preview`."""
    image = preview_in(page)
    zoom = max(1, _MIN_SIDE // max(image.size))
    image = with_boxes(image.resize((image.width * zoom, image.height * zoom)), page)
    return encoded(image, "PNG", compress_level=3)


def with_boxes(picture: Image.Image, page: Page) -> Image.Image:
    image = picture.copy()
    pen = ImageDraw.Draw(image, "RGBA")
    font = ImageFont.load_default(max(11, max(image.size) // 130))

    def scaled(box: Box) -> list[tuple[float, float]]:
        return [(x * image.width / page.width, y * image.height / page.height) for x, y in box]

    for number, line in enumerate(page.lines, 1):
        colour, corners = _COLOURS[line.block % len(_COLOURS)], scaled(line.box)
        for word in line.words:
            pen.polygon(scaled(word.box), fill=colour + "28")
        pen.polygon(corners, outline=colour)
        x, y = corners[0]
        label = (max(x, font.getlength(str(number))), y), str(number)
        pen.rectangle(pen.textbbox(*label, font, anchor="ra"), fill=colour)
        pen.text(*label, "white", font, anchor="ra")
    for region in page.regions or []:
        for cell in region.cells or []:
            pen.polygon(scaled(cell.box), "#00000018" if cell.header else None, _CELLS)
        pen.polygon(corners := scaled(region.box), outline=_REGIONS, width=2)
        label = corners[1], f"{region.kind} {region.level or ''}".strip()
        pen.rectangle(pen.textbbox(*label, font, anchor="rd"), fill=_REGIONS)
        pen.text(*label, "white", font, anchor="rd")
    return image
