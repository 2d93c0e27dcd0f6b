"""Pictures and charts, with the labels that belong to them."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.regions.blocks import Block

_MAX_PICTURES = 200


def figure_areas(page: PageFeatures, tables: Sequence[Rect]) -> list[Rect]:
    """Where the layout network finds a figure and something is drawn, or where much is drawn."""
    found = [box for box in page.layout if box.label == "figure" and _has_graphics(box, page)]
    pictures = page.graphics.pictures(page.font_size)[:_MAX_PICTURES]
    drawn = [x for x in pictures if page.graphics.picture_density(x) > 0.06]
    areas: list[Rect] = []
    for area in sorted([*found, *drawn], key=lambda area: -area.area):
        is_table = any(area.fraction_in(x) > 0.4 or x.fraction_in(area) > 0.6 for x in tables)
        # A photograph of a page has edges all over, but its text shows that it is no figure.
        if is_table or _text_density(area, page) > 0.22:
            continue
        touched = [other for other in areas if area.fraction_in(other) > 0.3]
        areas = [*(other for other in areas if other not in touched), around([area, *touched])]
    return areas


def is_label(block: Block, area: Rect, size: float) -> bool:
    """Whether it belongs to the figure. Running text that reaches into its area does not."""
    words = sum(len(line.words) for line in block.lines)
    is_long = max(len(line.text) for line in block.lines) > 45 and words > 14
    is_prose = is_long and block.style.size > 0.85 * size
    return block.area.fraction_in(area.padded(size, 0.6 * size)) > 0.7 and not is_prose


def _has_graphics(area: Rect, page: PageFeatures) -> bool:
    rules = sum(map(area.contains, page.graphics.horizontal + page.graphics.vertical))
    if area.area > 0.5 * page.bounds.area:  # a form in a frame is no figure
        return page.graphics.picture_density(area) > 0.08
    return page.graphics.picture_density(area) > 0.01 or rules > 5


def _text_density(area: Rect, page: PageFeatures) -> float:
    return sum(line.area for line in page.lines if area.contains(line)) / max(area.area, 1)
