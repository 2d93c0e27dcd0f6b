"""A document's pages, whichever kind it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ocrtet_document.images import frames
from ocrtet_document.images.decoding import is_pdf
from ocrtet_document.pdf import rendering
from ocrtet_document.source import Rendering, Source


def indexed(source: Source) -> Source:
    """With its pages counted and, where that saves a search for each, located."""
    if is_pdf(source.start()):
        return replace(source, count=rendering.count_pages(source))
    return frames.indexed(source)


def page_sizes(source: Source, numbers: Sequence[int]) -> Iterator[tuple[float, float]]:
    """In points or in pixels, as stored."""
    if is_pdf(source.start()):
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
    if is_pdf(source.start()):
        return rendering.render_page(source, number, dpi, preview, allowed, with_text)
    return frames.render_page(source, number, dpi, preview, allowed)
