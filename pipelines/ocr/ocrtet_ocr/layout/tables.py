"""Keep a table's rows whole, where a gap between its columns lines up with a gutter of the page."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ocrtet import Array
from ocrtet_ocr.layout.boxes import LineBoxes, on_rows_of

_NEAR = 8  # in heights of a line
_LONG_COLUMN = 8  # lines


def with_rows_spanned(boxes: LineBoxes) -> LineBoxes:
    """A copy in which the first cell of each row of figures reaches to its last, so blocks gutters.

    Otherwise a note above an invoice's last columns makes them a column of the page, and separates
    every amount from its label.
    """
    spanned, columns = boxes.copy(), np.searchsorted(_page_gutters(boxes), boxes["right"])
    for column in np.unique(columns):
        spanned[columns == column] = _spanned(boxes[columns == column])
    return spanned


def _page_gutters(boxes: LineBoxes) -> list[float]:
    """Those between long columns of running text. Figures on either side are not one table."""
    text = np.sort(boxes[boxes["prose"] & (boxes["words"] >= 5)], order="left")
    starts = np.flatnonzero(text["left"][1:] > np.maximum.accumulate(text["right"])[:-1]) + 1
    columns = [column for column in np.split(text, starts) if len(column) >= _LONG_COLUMN]
    return [
        right["left"].min()
        for left, right in pairwise(columns)
        if left["top"].min() < right["bottom"].max() and right["top"].min() < left["bottom"].max()
    ]


def _spanned(boxes: LineBoxes) -> LineBoxes:
    spanned, rows = boxes.copy(), _rows(boxes)
    cells = [_cells(boxes, row) for row in rows]
    is_table = np.array([boxes["figure"][x].sum() >= 2 for x in cells])
    middles = np.array([boxes["middle"][row[0]] for row in rows])
    for number, row in enumerate(rows):
        size = boxes["size"][row[0]]
        near = range(*np.searchsorted(middles, middles[number] + np.array([-_NEAR, _NEAR]) * size))
        tables = [cells[n] for n in near if is_table[n]]
        own = cells[number]
        if not tables:
            continue
        if not len(own) and number + 1 < len(rows) and is_table[number + 1]:  # a header
            end = boxes["right"][cells[number + 1][-1]] + 2 * size
            own = _left_of(boxes, row[boxes["right"][row] < end])
            own = own if len(own) > 2 else own[:0]
        elif len(own) and not is_table[number]:  # a total, under a column of figures
            edges = np.concatenate([boxes["right"][x] for x in tables])
            own = own if np.abs(edges - boxes["right"][own[-1]]).min() < 2 * size else own[:0]
        if len(own) > 1:
            spanned["right"][own[0]], spanned["prose"][own] = boxes["right"][own[-1]], False
    return spanned


def _rows(boxes: LineBoxes) -> list[Array]:
    """The indices of the lines at each height of the page, from the left."""
    breaks = np.diff(boxes["middle"]) > 0.25 * boxes["size"][1:]
    rows = np.split(np.arange(len(boxes)), np.flatnonzero(breaks) + 1)
    return [row[np.argsort(boxes["left"][row])] for row in rows]


def _cells(boxes: LineBoxes, row: Array) -> Array:
    """A row's last figure, and what stands left of it."""
    figures = np.flatnonzero(boxes["figure"][row])
    return _left_of(boxes, row[: figures[-1] + 1]) if len(figures) else row[:0]


def _left_of(boxes: LineBoxes, row: Array) -> Array:
    """From the row's end back to the first line that is in a column of running text."""
    for place in reversed(range(len(row))):
        line = boxes[row[place]]
        if not line["figure"] and _is_in_running_text(boxes, line):
            return row[place + 1 :]
    return row


def _is_in_running_text(boxes: LineBoxes, line: Array) -> bool:
    reach = line["middle"] + np.array([-_NEAR, _NEAR]) * line["size"]
    near = boxes[slice(*np.searchsorted(boxes["middle"], reach))]
    near = near[near["prose"] & (near["words"] >= 5)]
    near = near[(near["left"] < line["right"]) & (near["right"] > line["left"])]
    widths = near["right"] - near["left"]
    return bool((widths > 0.85 * widths.max(initial=0)).sum() >= 5)


def outside_tables(boxes: LineBoxes, bands: Array, run: Array, x: float) -> Array:
    """Leave out a table above or below the columns that merely has a gap in line with theirs."""
    with_prose = bands[run & boxes["prose"]]
    for end in (run & (bands < with_prose.min()), run & (bands > with_prose.max())):
        left, right = boxes[end & (boxes["right"] <= x)], boxes[end & (boxes["right"] > x)]
        if min(len(left), len(right)) < 3:
            continue
        if min(on_rows_of(left, right).mean(), on_rows_of(right, left).mean()) > 0.8:
            run = run & ~end
    return run
