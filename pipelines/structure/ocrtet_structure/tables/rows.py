"""Which rows of text make one row of a table. A cell's text may wrap over several."""

from __future__ import annotations

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median

from ocrtet_structure.boxes import Rect, clusters
from ocrtet_structure.patterns import YEAR
from ocrtet_structure.tables.columns import Divider, columns_of
from ocrtet_structure.tables.phrases import Phrase, TextRow

_UNFINISHED = re.compile(r"(?:[-,/&(]|\b(?:and|or|of|the|to|for|in|with|by|on|from|a))$")
_TALLEST_HEADER = 8  # rows of text
# In sizes of the type.
_OVERLAPPING = 0.85  # rows this close are lines of cells that are centred beside one another
_PADDING = 0.1


@dataclass(frozen=True, eq=False)
class _Row:
    text: TextRow
    cells: dict[int, Phrase]
    """By its first column."""
    spans: bool
    band: int
    """How many rules lie above it."""

    @cached_property
    def values(self) -> set[int]:
        return {column for column, phrase in self.cells.items() if phrase.is_value}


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
            _Row(row, cells, any(last > first for first, last in reach), bisect(heights, row.y))
        )
    head = _header_length(table, ruled, area)
    starts = _header_starts(table[:head], any(x.rules for x in columns), size) + _body_starts(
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


def _header_length(table: list[_Row], ruled: list[Divider], area: Rect) -> int:
    """In rows of text: down to the first rule across the table, or else to the first values."""

    def is_data(row: _Row) -> bool:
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
        if (
            end > _TALLEST_HEADER
            or end > data + 2
            or (data == 0 and end == 1 and len(ends) > 2 and not _is_bold(table[0]))
        ):
            break
        if len(filled) >= len(below) - 1 or end >= data:
            return end
    if 0 < data <= _TALLEST_HEADER and data < len(table):
        while data > 1 and _is_before_data(table[data - 1], table[data], table[0]):
            data -= 1
        full = [n for n in range(data) if 0 in table[n].cells and len(table[n].cells) > 1]
        return data if len(full) < 3 or all(map(_is_bold, table[:data])) else 1
    return int(data > 0 and len(table) > 1 and (not ruled or table[1].band > 0 or not ends))


def _is_before_data(row: _Row, following: _Row, first: _Row) -> bool:
    """Whether it is the title of a group of rows, or the start of a cell that wraps."""
    is_lone = len(row.cells) == 1 and (0 in row.cells or _runs_into(row, following))
    return is_lone or (_is_bold(first) and len(row.cells) == 1 and not _is_bold(row))


def _is_bold(row: _Row) -> bool:
    return all(phrase.words[0].style.bold for phrase in row.cells.values())


def _header_starts(header: list[_Row], is_grid: bool, size: float) -> list[bool]:
    """Headings wrap. Only one that spans columns has a row to itself."""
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
        apart = row.text.y - before.text.y > 2.1 * size and bool(
            row.cells.keys() & before.cells.keys()
        )
        starts.append(is_over_several or (not is_grid and (is_offset or apart)))
    return starts


def _body_starts(
    body: list[_Row], columns: list[Divider], has_header: bool, size: float
) -> list[bool]:
    counts = Counter(column for row in body for column in row.cells)
    values = Counter(column for row in body for column in row.values)
    numeric = {column for column, count in values.items() if count >= max(2, 0.6 * counts[column])}
    bands = [list(rows) for _, rows in groupby(body, lambda row: row.band)]
    is_grid = any(column.rules for column in columns)
    starts = []
    for band in bands:
        stacked = Counter(column for row in band for column in row.values & numeric)
        has_records = 2 * sum(count > 1 for count in stacked.values()) > max(0, len(numeric) - 1)
        if len(bands) > 2 and sum(bool(0 in row.cells) for row in band) < 2 and is_grid:
            has_records = False
        few_rules = len(bands) <= 2 - has_header * is_grid and len(band) > 0.5 * len(body)
        if is_grid:
            labels = sum(0 in row.cells and not row.cells[0].text[:1].islower() for row in band)
            few_rules = few_rules and labels > 2 and len(columns) > 1
        if has_records or few_rules:
            starts += _starts_without_rules(band, numeric, size)
        else:
            # A blank line across the table, and then text in every column.
            starts += [True] + [
                row.text.y - before.text.y > 1.9 * size
                and len(row.cells) > len(columns) > 1
                and not _runs_on(row)
                for before, row in pairwise(band)
            ]
    return starts


def _runs_on(row: _Row) -> bool:
    return any(phrase.text[:1].islower() for phrase in row.cells.values())


def _starts_without_rules(rows: list[_Row], numeric: set[int], size: float) -> list[bool]:
    pitches = [(b.text.y - a.text.y) / size for a, b in pairwise(rows)]
    in_columns = _pitches_in_columns(rows, size)
    wrapped = _pitch_in_cells(rows, in_columns, numeric)
    tightest = min((pitch for pitch in pitches if pitch > _OVERLAPPING), default=0)
    labels = [row.cells[0].text[:1] for row in rows if 0 in row.cells and row.values & numeric]
    capitalised = 2 * sum(map(str.islower, labels)) <= len(labels)
    starts, group = [True], [rows[0]]
    for pitch, in_column, row, following in zip(
        pitches, in_columns, rows[1:], [*rows[2:], None], strict=False
    ):
        taken = {column for member in group for column in member.values} & numeric
        if taken & row.values:
            is_start = True
        elif pitch < _OVERLAPPING:
            is_start = False
        elif wrapped:
            is_start = in_column > wrapped + _PADDING
        elif pitch > 1.25 * tightest and (0 in row.cells or bool(row.values) or pitch > 2):
            is_start = True
        else:
            leads_in = (
                following and taken and following.values & numeric and _runs_into(row, following)
            )
            is_start = bool(leads_in) or not _continues(
                group, row, numeric, bool(taken), capitalised
            )
        group = [row] if is_start else [*group, row]
        starts.append(is_start)
    return starts


def _pitches_in_columns(rows: list[_Row], size: float) -> list[float]:
    """From the nearest text above in one of its own columns, for each row but the first."""
    last, pitches = dict.fromkeys(rows[0].cells, rows[0].text.y), []
    for before, row in pairwise(rows):
        above = max((last[column] for column in row.cells if column in last), default=before.text.y)
        pitches.append((row.text.y - above) / size)
        last |= dict.fromkeys(row.cells, row.text.y)
    return pitches


def _pitch_in_cells(rows: list[_Row], pitches: list[float], numeric: set[int]) -> float | None:
    """That of wrapped lines, if the table's rows are set further apart than they are."""
    pairs = [
        (pitch, *pair)
        for pitch, pair in zip(pitches, pairwise(rows), strict=True)
        if pitch > _OVERLAPPING
    ]
    if not pairs:
        return None
    tightest = min(pitch for pitch, _, _ in pairs)
    tight = [pair for pair in pairs if pair[0] < tightest + _PADDING]
    usual = median(pitch for pitch, _, _ in tight)
    full = max(len(row.cells) for row in rows)
    new = sum(
        bool(a.values & b.values & numeric) or (len(b.cells) == full and not _runs_on(b))
        for _, a, b in tight
    )
    is_mixed = any(pitch > usual + _PADDING for pitch in pitches)
    return usual if is_mixed and usual < 1.7 and 4 * new <= len(tight) else None


def _runs_into(row: _Row, following: _Row) -> bool:
    """Whether it begins a cell whose values stand on a later line."""
    return not _runs_on(row) and any(
        following.cells[column].text[:1].islower()
        for column in row.cells.keys() & following.cells.keys()
    )


def _continues(
    group: list[_Row], row: _Row, numeric: set[int], has_values: bool, capitalised: bool
) -> bool:
    """Whether the wording runs on, where the spacing does not say."""
    above = {column: phrase for member in group for column, phrase in member.cells.items()}
    if row.values & numeric and has_values:
        return False
    if 0 not in row.cells:
        return not (row.values & numeric) or above.keys().isdisjoint(row.cells)
    if 0 not in above:
        return False
    label = row.cells[0].text
    return (
        capitalised
        and (label[:1].islower() or label[:1] == "(")
        and (len(row.cells) == 1 or not has_values)
    ) or bool(_UNFINISHED.search(above[0].text) and not above[0].is_value)
