"""One region's lines as rows, and its rows as paragraphs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from ocrtet_ocr.layout.boxes import LineBoxes

Paragraph = list[list[int]]
"""Rows of line numbers, each from left to right."""


@dataclass(slots=True)
class Row:
    lines: list[tuple[float, float, int]]
    """Left, right and number of each."""
    middle: float
    size: float

    @property
    def left(self) -> float:
        return min(line[0] for line in self.lines)

    @property
    def right(self) -> float:
        return max(line[1] for line in self.lines)

    def takes(self, left: float, right: float, middle: float, size: float) -> bool:
        smaller = min(size, self.size)
        if middle - self.middle > 0.3 * smaller + 0.2 * max(size, self.size):
            return False
        return all(min(right, x[1]) - max(left, x[0]) < smaller for x in self.lines)


def rows_of(region: LineBoxes) -> list[Row]:
    rows: list[Row] = []
    for left, right, middle, size, number in region[
        ["left", "right", "middle", "size", "number"]
    ].tolist():
        if rows and rows[-1].takes(left, right, middle, size):
            row = rows[-1]
            row.lines.append((left, right, number))
            row.middle += (middle - row.middle) / len(row.lines)
            row.size += (size - row.size) / len(row.lines)
        else:
            rows.append(Row([(left, right, number)], middle, size))
    return rows


def paragraphs_of(rows: list[Row]) -> list[Paragraph]:
    """A paragraph ends at a wider gap than usual, a change of type size, or an indent."""
    steps = [after.middle - before.middle for before, after in pairwise(rows)]
    margin = median(row.right for row in rows)
    paragraphs: list[Paragraph] = [[_numbers(rows[0])]]
    for index, (before, row) in enumerate(pairwise(rows)):
        size = min(before.size, row.size)
        nearby = sorted(steps[max(0, index - 3) : index + 4])
        usual = nearby[(len(nearby) - 1) // 3]
        spaced = steps[index] > min(1.35 * usual, 2.6 * size)
        resized = max(before.size, row.size) > 1.5 * size
        following = rows[index + 2] if index + 2 < len(rows) else before
        indented = (
            0.6 * size < row.left - following.left < 4 * size
            and row.left - before.left > 0.6 * size
            and row.right > margin - 3 * size
        )
        if spaced or resized or indented:
            paragraphs.append([])
        paragraphs[-1].append(_numbers(row))
    return paragraphs


def _numbers(row: Row) -> list[int]:
    return [line[2] for line in sorted(row.lines)]
