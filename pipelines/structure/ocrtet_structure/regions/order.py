"""Mend the reading order of a page of columns, now that its tables are known.

Plain OCR keeps rows of figures together, even those of two tables in neighbouring columns, and so
may read across the gutter there.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence

from ocrtet_structure.boxes import Rect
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
    return {number: rank for rank, number in enumerate(order)}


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
