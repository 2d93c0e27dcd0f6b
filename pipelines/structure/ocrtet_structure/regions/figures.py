"""Pictures and charts, with the labels that belong to them."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.regions.blocks import Block

_MOST_PICTURES = 200


def figure_areas(page: Evidence, tables: Sequence[Rect]) -> list[Rect]:
    """Where the network sees a figure and something is drawn, or where much is drawn."""
    seen = [zone for zone in page.zones if zone.label == "figure" and _has_drawing(zone, page)]
    drawn = [
        x
        for x in page.drawing.pictures(page.size)[:_MOST_PICTURES]
        if page.drawing.busy_share(x) > 0.06
    ]
    areas: list[Rect] = []
    for area in sorted([*seen, *drawn], key=lambda area: -area.area):
        # A photograph of a page is marks all over, and still no figure.
        if _text_share(area, page) > 0.22 or any(
            area.share_in(x) > 0.4 or x.share_in(area) > 0.6 for x in tables
        ):
            continue
        touched = [other for other in areas if area.share_in(other) > 0.3]
        areas = [*(other for other in areas if other not in touched), around([area, *touched])]
    return areas


def is_label(block: Block, area: Rect, size: float) -> bool:
    """Running text that strays into a figure's area is not part of it."""
    words = sum(len(line.words) for line in block.lines)
    is_prose = max(len(line.text) for line in block.lines) > 45 and words > 14
    return block.area.share_in(area.grown(size, 0.6 * size)) > 0.7 and not (
        is_prose and block.style.size > 0.85 * size
    )


def _has_drawing(area: Rect, page: Evidence) -> bool:
    rules = sum(area.holds(rule) for rule in (*page.drawing.level, *page.drawing.upright))
    if area.area > 0.5 * page.page.area:  # a form in a frame is no figure
        return page.drawing.busy_share(area) > 0.08
    return page.drawing.busy_share(area) > 0.01 or rules > 5


def _text_share(area: Rect, page: Evidence) -> float:
    return sum(line.area for line in page.lines if area.holds(line)) / max(area.area, 1)
