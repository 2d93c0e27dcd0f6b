"""The pages of a multi-page TIFF, or the frames of an animation."""

from __future__ import annotations

from ocrtet.images import Picture, decode_frame, open_image, page_frames
from ocrtet_gateway.documents.source import Rendering, Source, rendering_of

_MOST_FRAMES = 100_000


def count_pages(source: Source) -> int:
    with open_image(source.path.read_bytes()) as image:
        return len(page_frames(image, at_most=_MOST_FRAMES))


def decode_page(source: Source, number: int) -> Picture:
    data = source.path.read_bytes()
    with open_image(data) as image:
        return decode_frame(image, data, page_frames(image, at_most=number)[-1], source.max_pixels)


def render_page(source: Source, number: int, dpi: int | None, preview: int | None) -> Rendering:
    """`dpi` is for PDFs: an image has the pixels that it has."""
    picture = decode_page(source, number)
    return rendering_of(picture.pixels, picture.dpi, preview, picture.warnings)
