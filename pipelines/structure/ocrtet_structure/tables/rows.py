"""Where a table's rows part: at horizontal rules, and between the records in a band."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from ocrtet_structure.boxes import Rect, clusters
from ocrtet_structure.tables.body import body_starts
from ocrtet_structure.tables.columns import Divider, columns_of
from ocrtet_structure.tables.header import header_length, header_starts
from ocrtet_structure.tables.phrases import TextRow
from ocrtet_structure.tables.placed_rows import PlacedRow


def row_dividers(
    rows: Sequence[TextRow], columns: list[Divider], level: Sequence[Rect], area: Rect, size: float
) -> tuple[list[Divider], int]:
    """Also how many of the table's rows are its header."""
    ruled = _ruled(rows, columns, level, area, size)
    places, heights = [x.place for x in columns], [x.place for x in ruled]
    table = []
    for row in rows:
        reach = [columns_of(phrase, places, size) for phrase in row.phrases]
        cells = {
            first: phrase for (first, _), phrase in list(zip(reach, row.phrases, strict=True))[::-1]
        }
        table.append(
            PlacedRow(
                row, cells, any(last > first for first, last in reach), bisect(heights, row.y)
            )
        )
    head = header_length(table, ruled, area)
    starts = header_starts(table[:head], any(x.rules for x in columns), size) + body_starts(
        table[head:], columns, head > 0, size
    )
    dividers = list(ruled)
    for (above, below), is_start in zip(pairwise(table), starts[1:], strict=True):
        if is_start and above.band == below.band:
            dividers.append(Divider((above.text.y + below.text.y) / 2))
    dividers.sort(key=lambda divider: divider.place)
    return dividers, bisect([x.place for x in dividers], table[head - 1].text.y) + 1 if head else 0


def _ruled(
    rows: Sequence[TextRow], columns: list[Divider], level: Sequence[Rect], area: Rect, size: float
) -> list[Divider]:
    middles = [row.y for row in rows]
    is_grid = any(column.rules for column in columns)
    inner = [
        rule
        for rule in level
        if area.top + 0.6 * size < rule.y < area.bottom - 0.6 * size
        and rule.shared_width(area) > size
        and not _underlines(rule, rows, bisect(middles, rule.y) - 1, columns, size)
    ]
    dividers: list[Divider] = []
    for rules in clusters(inner, lambda rule: rule.y, 0.3 * size):
        place = max(rules, key=lambda rule: rule.width).y
        last = dividers[-1].place if dividers else area.top
        is_empty = bisect(middles, place) == bisect(middles, last)
        if not is_empty or (is_grid and place - last > 1.15 * size and _crosses(rules, area)):
            dividers.append(Divider(place, rules))
        elif dividers:
            if sum(x.width for x in rules) > sum(x.width for x in dividers[-1].rules):
                dividers[-1].place = place
            dividers[-1].rules += rules
    if (
        dividers
        and dividers[-1].place > middles[-1]
        and not (is_grid and area.bottom - dividers[-1].place > 1.15 * size)
    ):
        dividers.pop()
    return dividers


def _crosses(rules: list[Rect], area: Rect) -> bool:
    return sum(rule.width for rule in rules) > 0.4 * area.width


def _underlines(
    rule: Rect, rows: Sequence[TextRow], above: int, columns: list[Divider], size: float
) -> bool:
    if above < 0 or rule.y > rows[above].bottom + 0.15 * size:
        return False
    if any(
        x.rules and min(abs(x.place - rule.left), abs(x.place - rule.right)) < 0.25 * size
        for x in columns
    ):
        return False
    return any(
        x.left - 0.5 * size < rule.left and rule.right < x.right + 0.5 * size
        for x in rows[above].phrases
    )
