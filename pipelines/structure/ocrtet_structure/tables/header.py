"""Where a table's header ends, and which of its rows of text belong together."""

from __future__ import annotations

from itertools import pairwise

from ocrtet_structure.boxes import Rect
from ocrtet_structure.patterns import YEAR
from ocrtet_structure.tables.columns import Divider, PlacedRow

_MAX_HEADER_ROWS = 8  # rows of text


def header_length(table: list[PlacedRow], ruled: list[Divider], area: Rect) -> int:
    """In rows of text: down to the first rule across the table, or else to the first numbers."""

    def is_data(row: PlacedRow) -> bool:
        values = [row.cells[column].text for column in row.values - {0}]
        return 2 * sum(not YEAR.fullmatch(text) for text in values) >= max(1, len(row.cells) - 1)

    data = next((n for n, row in enumerate(table) if is_data(row)), len(table))
    across = [x.place for x in ruled if sum(rule.width for rule in x.rules) > 0.9 * area.width]
    ends = [
        n for n in (sum(row.text.y < y for row in table) for y in across[:4]) if 0 < n < len(table)
    ]
    for end in ends:
        last = [row for row in table[:end] if row.band == table[end - 1].band]
        filled = {column for row in last for column in row.cells}
        below = {column for row in table[end : end + 6] for column in row.cells}
        is_first_record = data == 0 and end == 1 and len(ends) > 2 and not _is_bold(table[0])
        if end > min(_MAX_HEADER_ROWS, data + 2) or is_first_record:
            break
        if len(filled) >= len(below) - 1 or end >= data:
            return end
    if 0 < data <= _MAX_HEADER_ROWS and data < len(table):
        while data > 1 and _is_before_data(table[data - 1], table[data], table[0]):
            data -= 1
        full = [n for n in range(data) if 0 in table[n].cells and len(table[n].cells) > 1]
        return data if len(full) < 3 or all(map(_is_bold, table[:data])) else 1
    return int(data > 0 and len(table) > 1 and (not ruled or table[1].band > 0 or not ends))


def _is_before_data(row: PlacedRow, following: PlacedRow, first: PlacedRow) -> bool:
    """Whether it is the title of a group of rows, or the start of a cell that wraps."""
    is_lone = len(row.cells) == 1 and (0 in row.cells or row.continues_in(following))
    return is_lone or (_is_bold(first) and len(row.cells) == 1 and not _is_bold(row))


def _is_bold(row: PlacedRow) -> bool:
    return all(phrase.words[0].style.bold for phrase in row.cells.values())


def header_starts(header: list[PlacedRow], is_grid: bool, size: float) -> list[bool]:
    """Whether each row of text starts a row of cells. Most are only wrapped headings."""
    starts = [True][: len(header)]
    upper = header[0] if header else None
    for before, row in pairwise(header):
        upper = before if before.cells.keys() != {0} or not upper else upper
        lower = list(row.cells.values())
        is_over_several = any(
            sum(x.shared_width(y) > 0 for y in lower) > 1 for x in upper.text.phrases
        )
        is_offset = len(lower) > len(upper.cells) and not all(
            any(
                min(abs(x.left - y.left), abs(x.x - y.x), abs(x.right - y.right)) < 0.7 * size
                for y in lower
            )
            for column, x in upper.cells.items()
            if column
        )
        is_under = bool(row.cells.keys() & before.cells.keys())
        apart = is_under and row.text.y - before.text.y > 2.1 * size
        starts.append(is_over_several or (not is_grid and (is_offset or apart)))
    return starts
