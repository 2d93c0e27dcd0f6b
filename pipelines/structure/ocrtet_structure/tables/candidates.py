"""The areas of a page that may be tables, in the order in which to try them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.tables.areas import (
    FreeWords,
    aligned_areas,
    banded_areas,
    framed_areas,
    has_several_phrases,
    rule_stacks,
)
from ocrtet_structure.tables.checks import TableSource
from ocrtet_structure.tables.extents import snapped, without_captions
from ocrtet_structure.tables.phrases import TextRow

SURE = 0.9
"""Table Transformer gives nearly every table a higher score, and prose seldom."""
_FEW_ROWS = 3  # a frame with no more may hold just a header


def may_hold_a_table(page: PageFeatures, words: FreeWords) -> bool:
    """Whether anything on it lines up, so that the table detector is worth its time."""

    def split_rows(area: Rect) -> int:
        return sum(map(has_several_phrases, words.rows(area)))

    short = list(map(_begins_with_short_cell, words.rows(page.bounds)))
    if any(sum(short[n : n + 6]) >= 3 for n in range(len(short))):
        return True
    if any(len(stack) > 2 and words.within(around(stack)) for stack in rule_stacks(page)):
        return True
    boxes = [box for box in page.layout if box.label == "table"]
    areas = (*boxes, *banded_areas(page, words), *aligned_areas(page, words))
    return any(map(split_rows, framed_areas(page))) or any(split_rows(x) > 1 for x in areas)


def _begins_with_short_cell(row: TextRow) -> bool:
    """The last line of a paragraph, beside a second column of prose, does not count."""
    first = row.phrases[0].text
    return has_several_phrases(row) and len(first) < 25 and not first.endswith((".", "。"))


def drawn_grids(page: PageFeatures, words: FreeWords) -> list[Rect]:
    """The frames whose rules enclose a whole table."""
    return [area for area in framed_areas(page) if len(words.rows(area)) > _FEW_ROWS]


def sure_areas(page: PageFeatures, words: FreeWords, grids: Sequence[Rect]) -> list[Rect]:
    """The detector's sure boxes. Where one lies on drawn grids, those show the true edges."""
    frames = framed_areas(page)
    areas: list[Rect] = []
    for box in (box for box in page.detected if box.score > SURE):
        area = without_captions(snapped(box, page, words), words)
        covered = [grid for grid in grids if grid.fraction_in(area) > 0.4]
        if len(covered) > 1 and sum(area.fraction_in(grid) for grid in covered) > 0.75:
            found = covered
        else:
            own = [frame for frame in frames if _is_one_grid(frame, box, page)][:1]
            found = own if own and box.fraction_in(own[0]) > 0.8 else [around([area, *own])]
        areas += [new for new in found if not any(overlap(new, old) for old in areas)]
    return areas


def overlap(first: Rect, second: Rect) -> bool:
    """Whether the two share too much to be different tables."""
    return max(first.fraction_in(second), second.fraction_in(first)) > 0.3


def _is_one_grid(frame: Rect, box: Rect, page: PageFeatures) -> bool:
    """Whether the box is in the frame, and a vertical rule runs through both."""
    inner = box.padded(-page.font_size, 0)
    rules = page.graphics.vertical_index.between(box.top, box.bottom)
    crossing = [x for x in rules if inner.left < x.x < inner.right and x.shared_height(box) > 0]
    return box.fraction_in(frame) > 0.6 and (
        frame.fraction_in(box) > 0.6 or any(x.height > 0.7 * frame.height for x in crossing)
    )


def other_areas(
    page: PageFeatures, words: FreeWords, grids: Sequence[Rect]
) -> Iterator[tuple[TableSource, Rect]]:
    """Each kind is looked for among the words that the kinds before it have left."""
    yield from (("frame", area) for area in grids)
    yield from (("bands", area) for area in list(banded_areas(page, words)))
    yield from (
        ("frame", area) for area in framed_areas(page) if len(words.rows(area)) <= _FEW_ROWS
    )
    yield from (("alignment", area) for area in list(aligned_areas(page, words)))
    boxes = [box for box in (*page.detected, *page.layout) if box.label == "table"]
    yield from (("network", snapped(box, page, words)) for box in boxes)
