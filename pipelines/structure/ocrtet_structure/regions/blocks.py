"""A row is the lines that stand side by side, and a block is the rows of one region."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, pstdev

from ocrtet.system.caching import cached_property
from ocrtet_client.results import RegionKind
from ocrtet_document.grouping import runs
from ocrtet_document.text.outline import BULLET, DASH, ENUMERATOR
from ocrtet_structure.boxes import Rect, around, edges_of
from ocrtet_structure.font_style import Style
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.text import TextLine

_ITEM = re.compile(rf"{BULLET}|{DASH} (?!\d)|{ENUMERATOR}(?: |$|(?=[^\x00-\x7f]|[A-Z][a-z]))")


@dataclass(eq=False)
class Row(Rect):
    lines: list[TextLine]
    marker_left: float | None = None
    """Where its marker begins, if it has one that only the page shows, such as an unread bullet."""

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def style(self) -> Style:
        return max(self.lines, key=lambda line: len(line.text)).style

    @property
    def is_item(self) -> bool:
        return self.marker_left is not None or _ITEM.match(self.text) is not None

    @property
    def is_bold(self) -> bool:
        worded = (line for line in self.lines if sum(map(str.isalpha, line.text)) > 2)
        return self.style.bold and all(line.style.bold for line in worded)


@dataclass(eq=False)
class Block:
    rows: list[Row]
    kind: RegionKind = "paragraph"
    level: int | None = None
    style_name: str | None = None
    cells: list[TableCell] | None = None
    confidence: float | None = None
    extent: Rect | None = None
    """The area of a table, a figure or a formula, which is larger than that of its text."""

    @property
    def area(self) -> Rect:
        return self.extent or around(self.rows)

    @property
    def text(self) -> str:
        return " ".join(row.text for row in self.rows)

    @property
    def style(self) -> Style:
        return max(self.rows, key=lambda row: len(row.text)).style

    @property
    def lines(self) -> list[TextLine]:
        return [line for row in self.rows for line in row.lines]


def rows_of(lines: Sequence[TextLine]) -> list[Row]:
    rows = []
    for group in runs(lines, lambda group, line: _is_beside(group[-1], line)):
        main = max(group, key=lambda line: len(line.text))
        left, _, right, _ = edges_of(group)
        rows.append(Row(left, main.top, right, main.bottom, group))
    return rows


def _is_beside(last: TextLine, line: TextLine) -> bool:
    if not (last.is_horizontal and line.is_horizontal and line.x > last.x):
        return False
    small, large = sorted((last.style.size, line.style.size))
    few, many = sorted((len(last.words), len(line.words)))
    are_columns = line.left - last.right > 0.9 * small and (
        few > 3 or (many > 5 and large > 1.4 * small and len(last.text) > 3)
    )
    return not are_columns and last.shared_height(line) > 0.4 * min(last.height, line.height)


def has_known_pitch(row: Row) -> bool:
    return row.style.from_pdf or len(row.text) >= 12


def is_monospaced(row: Row) -> bool:
    if row.style.from_pdf:
        return all(line.style.monospaced for line in row.lines)
    words = [word for line in row.lines for word in line.words]
    if not has_known_pitch(row) or not row.text.isascii():
        return False
    if len(words) < 3:
        return 0.53 < row.width / len(row.text) / row.style.size < 0.8
    # From the start of one word to that of the next, every character and space takes the same room.
    steps = [(b.left - a.left) / (len(a.text) + 1) for a, b in pairwise(words)]
    return fmean(steps) > 0.53 * row.style.size and pstdev(steps) < 0.1 * fmean(steps)
