"""Find a page's check boxes, and write them into its lines as ☐ and ☒."""

from __future__ import annotations

from ocrtet.tensors import Array
from ocrtet_client import Page
from ocrtet_document.checkboxes.finding import find_ticks
from ocrtet_document.checkboxes.writing import write_ticks
from ocrtet_document.deskew import Deskew

__all__ = ["with_ticks"]


def with_ticks(page: Page, deskew: Deskew, image: Array) -> Page:
    """`image` is the deskewed page. The result is `page` itself if its text lacks no box."""
    ticks = find_ticks(page, deskew, image) if page.lines else []
    return write_ticks(page, deskew, ticks) if ticks else page
