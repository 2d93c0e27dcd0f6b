"""Count, measure and render the pages of a file, whether it is a PDF or an image."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ocrtet_document.images import frames
from ocrtet_document.pdf import rendering
from ocrtet_document.source import Rendering, Source


def indexed(source: Source) -> Source:
    """The source with its page count and, for a TIFF, the offset of each page."""
    if source.is_pdf:
        return replace(source, count=rendering.count_pages(source))
    return frames.indexed(source)


def page_sizes(source: Source, numbers: Sequence[int]) -> Iterator[tuple[float, float]]:
    """In points for a PDF, and in pixels as they are stored for an image."""
    if source.is_pdf:
        with rendering.open_pdf(source) as document:
            yield from (document.get_page_size(number - 1) for number in numbers)
        return
    for number in numbers:
        with frames.open_page(source, number) as (image, _):
            yield image.size


def render(
    source: Source,
    number: int,
    dpi: int | None,
    preview: int | None,
    allowed: float,
    with_text: bool = False,
) -> Rendering:
    """A page of more than `allowed` pixels is only measured: its `image` is empty."""
    if source.is_pdf:
        return rendering.render_page(source, number, dpi, preview, allowed, with_text)
    return frames.render_page(source, number, dpi, preview, allowed)
