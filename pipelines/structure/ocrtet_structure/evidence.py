"""All that is known of a page before its regions are chosen, in the levelled page's pixels."""

from __future__ import annotations

from dataclasses import dataclass

from ocrtet_structure.boxes import Rect
from ocrtet_structure.drawing import Drawing
from ocrtet_structure.text import TextLine
from ocrtet_structure.zones import Zone


@dataclass(frozen=True, slots=True)
class Evidence:
    page: Rect
    lines: list[TextLine]
    size: float
    """That of the page's usual type."""
    drawing: Drawing
    zones: list[Zone]
