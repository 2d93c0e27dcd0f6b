"""Mend the reading order, now that the page's tables and fonts are known.

Plain OCR keeps rows of figures together, even those of two tables in neighbouring columns, and so
may read across the gutter there. It also reads two addresses side by side as rows of a table.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby, pairwise

from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.patterns import AMOUNT, is_number, is_postal_address
from ocrtet_structure.tables import Table
from ocrtet_structure.text import TextLine

_PROSE_WORDS = 4
_LEAST_PROSE = 2  # lines on each side of a gutter


def reading_ranks(lines: Sequence[TextLine], tables: Sequence[Table]) -> dict[int, int]:
    """The place in reading order of each line and of each table's first line, by their indices."""
    items: dict[int, Rect] = {line.index: line for line in lines}
    items |= {table.lines[0]: table.area for table in tables}
    order = sorted(items)
    prose = [line for line in lines if line.is_horizontal and len(line.words) >= _PROSE_WORDS]
    if tables and (gutter := _gutter(prose)) is not None:
        crossing = {n for n, x in items.items() if x.left < gutter < x.right}
        heights = sorted(items[n].y for n in crossing)

        def place(number: int) -> tuple[int, int]:
            """Its band between the things that cross the gutter, and its side."""
            rect = items[number]
            band = 2 * bisect(heights, rect.y) - (number in crossing)
            return band, number not in crossing and rect.x > gutter

        in_columns = {place(x.index) for x in prose} | {place(x.lines[0]) for x in tables}
        order.sort(key=lambda n: place(n) if (place(n)[0], 1) in in_columns else (place(n)[0], 0))
    ranks = {number: rank for rank, number in enumerate(order)}
    for _, paragraph in groupby(sorted(lines, key=lambda x: x.index), lambda line: line.block):
        if len(columns := _blocks_side_by_side(list(paragraph))) > 1:
            numbers = [line.index for column in columns for line in column]
            ranks |= dict(zip(numbers, sorted(ranks[n] for n in numbers), strict=True))
    return ranks


def _blocks_side_by_side(lines: list[TextLine]) -> list[list[TextLine]]:
    """Columns of lines that each have a title or look like an address, and hold no amounts."""
    columns = clusters(lines, lambda line: line.left, lines[0].style.size)
    columns = [sorted(column, key=lambda line: line.y) for column in columns]
    if min(map(len, columns)) < 3 or any(
        is_number(x.text) and AMOUNT.search(x.text) for x in lines
    ):
        return []
    if any(around(left).right > right[0].left for left, right in pairwise(columns)):
        return []

    def is_block(column: list[TextLine]) -> bool:
        title, *rest = column
        has_title = title.text.endswith(":") or (title.style.bold and not rest[-1].style.bold)
        is_address = is_postal_address([line.text for line in rest])
        return (has_title or is_address) and not any(line.text.endswith(":") for line in rest)

    return columns if all(map(is_block, columns)) else []


def _gutter(prose: Sequence[TextLine]) -> float | None:
    """The place that has the most lines of prose wholly on each side, if few lines cross it."""
    lefts, rights = sorted(x.left for x in prose), sorted(x.right for x in prose)
    best, most = None, _LEAST_PROSE - 1
    for left in lefts:
        place = left - 1
        before, after = bisect(rights, place), len(lefts) - bisect(lefts, place)
        if min(before, after) > most and before + after > 0.6 * len(prose):
            best, most = (rights[before - 1] + left) / 2, min(before, after)
    return best
