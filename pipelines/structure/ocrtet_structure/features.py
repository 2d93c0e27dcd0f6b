"""All that is known of a page before its regions are found, in the deskewed page's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ocrtet_structure.boxes import Rect
from ocrtet_structure.graphics import Graphics
from ocrtet_structure.layout import LayoutBox, best_score
from ocrtet_structure.text import TextLine


@dataclass(frozen=True, slots=True)
class PageFeatures:
    bounds: Rect
    lines: list[TextLine]
    font_size: float
    """The median over the page's characters. Most tolerances are multiples of it."""
    graphics: Graphics
    layout: list[LayoutBox]
    detected: Sequence[LayoutBox] = ()
    """The table detector's boxes."""

    def layout_score(self, area: Rect, *labels: str) -> float:
        """How confident the layout network is, from 0 to 1, that the area has one of the labels."""
        return best_score(self.layout, area, *labels)
