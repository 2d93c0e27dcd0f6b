"""Decide which rows of text in a table's body start a row of cells, and which are wrapped lines.

A band is the rows between two horizontal rules. A pitch is the distance between two rows, in ems.
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from ocrtet_structure.tables.columns import Divider, PlacedRow

_UNFINISHED = re.compile(r"(?:[-,/&(]|\b(?:and|or|of|the|to|for|in|with|by|on|from|a))$")
_OVERLAPPING = 0.85  # rows this close are lines of cells that are centred beside one another
_PADDING = 0.1  # a pitch this much larger than that of wrapped lines starts a new row


def body_starts(
    body: list[PlacedRow], columns: list[Divider], has_header: bool, size: float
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
        has_records = has_records or _has_described_values(band, numeric)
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
                and not row.starts_in_lower_case
                for before, row in pairwise(band)
            ]
    return starts


def _has_described_values(band: list[PlacedRow], numeric: set[int]) -> bool:
    """Whether several amounts each have their own text, as under one date of a statement."""
    described = [
        row
        for row in band
        if row.values & (numeric - {0})
        and not row.starts_in_lower_case
        and any(not x.is_value and x.text[:1].isalpha() for x in row.cells.values())
    ]
    return any(a.values & b.values & numeric for a, b in pairwise(described))


def _starts_without_rules(rows: list[PlacedRow], numeric: set[int], size: float) -> list[bool]:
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
            leads_in = following and following.values & numeric and row.continues_in(following)
            is_wrapped = _continues(group, row, numeric, bool(taken), capitalised)
            is_start = bool(taken and leads_in) or not is_wrapped
        group = [row] if is_start else [*group, row]
        starts.append(is_start)
    return starts


def _pitches_in_columns(rows: list[PlacedRow], size: float) -> list[float]:
    """For each row but the first, the pitch to the nearest text above it in its columns."""
    last, pitches = dict.fromkeys(rows[0].cells, rows[0].text.y), []
    for before, row in pairwise(rows):
        above = max((last[column] for column in row.cells if column in last), default=before.text.y)
        pitches.append((row.text.y - above) / size)
        last |= dict.fromkeys(row.cells, row.text.y)
    return pitches


def _pitch_in_cells(rows: list[PlacedRow], pitches: list[float], numeric: set[int]) -> float | None:
    """The pitch of wrapped lines, if the table's rows are further apart than those."""
    pairs = [x for x in zip(pitches, rows, rows[1:], strict=False) if x[0] > _OVERLAPPING]
    if not pairs:
        return None
    tightest = min(pitch for pitch, _, _ in pairs)
    tight = [pair for pair in pairs if pair[0] < tightest + _PADDING]
    usual = median(pitch for pitch, _, _ in tight)
    full = max(len(row.cells) for row in rows)
    new = sum(
        bool(a.values & b.values & numeric) or (len(b.cells) == full and not b.starts_in_lower_case)
        for _, a, b in tight
    )
    is_mixed = any(pitch > usual + _PADDING for pitch in pitches)
    return usual if is_mixed and usual < 1.7 and 4 * new <= len(tight) else None


def _continues(
    group: list[PlacedRow], row: PlacedRow, numeric: set[int], has_values: bool, capitalised: bool
) -> bool:
    """Whether the wording shows that `row` continues `group`, for when the spacing does not."""
    above = {column: phrase for member in group for column, phrase in member.cells.items()}
    if row.values & numeric and has_values:
        return False
    if 0 not in row.cells:
        return not (row.values & numeric) or above.keys().isdisjoint(row.cells)
    if 0 not in above:
        return False
    label = row.cells[0].text
    is_rest = capitalised and (label[:1].islower() or label[:1] == "(")
    is_unfinished = bool(_UNFINISHED.search(above[0].text)) and not above[0].is_value
    return (is_rest and (len(row.cells) == 1 or not has_values)) or is_unfinished
