"""What the writers of Markdown, HTML, Excel and CSV take: a document as a list of parts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ocrtet_client import Cell, Page, Region
from ocrtet_client.results import RegionKind
from ocrtet_document.boxes import centre
from ocrtet_document.export.document.inline import unmarked
from ocrtet_document.text.bidi import is_read_from_right


@dataclass(slots=True)
class Part:
    """A heading, paragraph, table or other region, joined with its rest from later pages."""

    kind: RegionKind | Literal["watermark", "line_numbers"]
    page: int
    """The number of the page on which it begins."""
    text: str = ""
    level: int = 1
    marker: str = ""
    """A list item's number or letter, or a footnote's mark. A bullet leaves it empty."""
    label: str = ""
    """The name by which references know a footnote, if it has any."""
    style: str | None = None
    latex: str | None = None
    image: str | None = None
    last_page: int = 0
    cells: list[Cell] = field(default_factory=list)
    columns: int = 0
    row_count: int = 0
    header_rows: int = 0

    def __post_init__(self) -> None:
        self.last_page = self.page
        self._measure(self.cells)

    @property
    def heading_level(self) -> int:
        return min(max(self.level, 1), 6)

    @property
    def runs_right_to_left(self) -> bool:
        """For a table: whether its first column is at the right."""
        if not self.cells:
            return is_read_from_right(unmarked(self.text))
        row = next((row for row in self.rows() if len(row) > 1), self.cells[:1])
        first, last = row[0].box, row[-1].box
        along = np.subtract(first[1], first[0])
        return bool(np.subtract(centre(last), centre(first)) @ along < 0)

    def add_cells(self, cells: list[Cell]) -> None:
        self.cells += cells
        self._measure(cells)

    def rows(self) -> list[list[Cell]]:
        """The cells that begin in each row."""
        rows: list[list[Cell]] = [[] for _ in range(self.row_count)]
        for cell in self.cells:
            rows[cell.row].append(cell)
        return rows

    def _measure(self, cells: list[Cell]) -> None:
        for cell in cells:
            self.columns = max(self.columns, cell.column + cell.column_span)
            self.row_count = max(self.row_count, cell.row + cell.row_span)
            self.header_rows = max(self.header_rows, cell.header * (cell.row + cell.row_span))


class Piece(NamedTuple):
    """A part, and the latest region that went into it."""

    part: Part
    page: Page
    region: Region
