"""Divide a table into rows, at horizontal rules and wherever a new record starts."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import Rect
from ocrtet_structure.tables.body import body_starts
from ocrtet_structure.tables.columns import Divider, PlacedRow, columns_of
from ocrtet_structure.tables.header import header_length, header_starts
from ocrtet_structure.tables.phrases import TextRow


def row_dividers(
    rows: Sequence[TextRow], columns: list[Divider], horizontal: list[Rect], area: Rect, size: float
) -> tuple[list[Divider], int]:
    """The dividers, and the number of header rows."""
    ruled = _ruled(rows, columns, horizontal, area, size)
    places, heights = [x.place for x in columns], [x.place for x in ruled]
    table = []
    for row in rows:
        cells = {columns_of(phrase, places, size)[0]: phrase for phrase in row.phrases[::-1]}
        table.append(PlacedRow(row, cells, bisect(heights, row.y)))
    head = header_length(table, ruled, area)
    starts = header_starts(table[:head], any(x.rules for x in columns), size)
    starts += body_starts(table[head:], columns, head > 0, size)
    dividers = list(ruled)
    for (above, below), is_start in zip(pairwise(table), starts[1:], strict=True):
        if is_start and above.band == below.band:
            dividers.append(Divider((above.text.y + below.text.y) / 2))
    dividers.sort(key=lambda divider: divider.place)
    return dividers, bisect([x.place for x in dividers], table[head - 1].text.y) + 1 if head else 0


def _ruled(
    rows: Sequence[TextRow], columns: list[Divider], horizontal: list[Rect], area: Rect, size: float
) -> list[Divider]:
    middles = [row.y for row in rows]
    is_grid = any(column.rules for column in columns)
    inner = [
        rule
        for rule in horizontal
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
            dividers[-1].absorb(Divider(place, rules), lambda rule: rule.width)
    if dividers and (last := dividers[-1].place) > middles[-1]:
        has_empty_row = is_grid and area.bottom - last > 1.15 * size
        return dividers if has_empty_row else dividers[:-1]
    return dividers


def _crosses(rules: list[Rect], area: Rect) -> bool:
    return sum(rule.width for rule in rules) > 0.4 * area.width


def _underlines(
    rule: Rect, rows: Sequence[TextRow], above: int, columns: list[Divider], size: float
) -> bool:
    """Whether the rule only underlines a phrase of the row of text with index `above`."""
    if above < 0 or rule.y > rows[above].bottom + 0.15 * size:
        return False
    ends = (rule.left, rule.right)
    if any(x.rules and abs(x.place - end) < 0.25 * size for x in columns for end in ends):
        return False
    return any(
        x.left - 0.5 * size < rule.left and rule.right < x.right + 0.5 * size
        for x in rows[above].phrases
    )
