"""A document's pages, whichever kind it is."""

from __future__ import annotations

from dataclasses import replace

from ocrtet.images import is_pdf
from ocrtet_gateway.documents import frames, pdf
from ocrtet_gateway.documents.source import Rendering, Source


def indexed(source: Source) -> Source:
    """With its pages counted and, where that saves a search for each, located."""
    if is_pdf(source.start()):
        return replace(source, count=pdf.count_pages(source))
    return frames.indexed(source)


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
        return pdf.render_page(source, number, dpi, preview, allowed, with_text)
    return frames.render_page(source, number, dpi, preview, allowed)
