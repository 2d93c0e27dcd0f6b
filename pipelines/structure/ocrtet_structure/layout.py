"""What networks say about a page. They are often wrong, so the words and rules check them.

Any network fits in that can be called as a `Detector` or a `GridReader`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ocrtet import Array
from ocrtet_structure.boxes import Rect


@dataclass(eq=False, slots=True)
class LayoutBox(Rect):
    label: str
    score: float


@dataclass(frozen=True, slots=True)
class PredictedGrid:
    """A table's structure, in pixels of the picture that the network saw."""

    rows: list[float]
    """The borders between its rows, from the top. The table's own edges are not among them."""
    columns: list[float]
    spans: list[tuple[range, range]]
    """The rows and columns of each merged cell, the likeliest first."""
    header_rows: int


Detector = Callable[[Array], list[LayoutBox] | None]
"""From an RGB page to its labelled boxes, or to None if it cannot tell."""
GridReader = Callable[[Array], PredictedGrid | None]
"""From an RGB picture of one table to its grid, or to None if it cannot tell."""


@dataclass(frozen=True, slots=True)
class TableNetworks:
    """With none at all, tables come from ruling lines and aligned words alone."""

    detector: Detector | None = None
    grid_readers: Sequence[GridReader] = ()
    """The cheapest first: once two readings of a table agree, no further one is made."""


def best_score(boxes: Sequence[LayoutBox], area: Rect, *labels: str) -> float:
    """The best score of a box that has one of these labels and covers most of the area."""
    covering = (box for box in boxes if box.label in labels and area.fraction_in(box) > 0.6)
    return max((box.score for box in covering), default=0)
