"""A document as its writers see it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ocrtet_client import Cell
from ocrtet_client.results import RegionKind


@dataclass(slots=True)
class Part:
    kind: RegionKind
    page: int
    """Where it begins."""
    text: str = ""
    level: int = 1
    marker: str = ""
    """A list item's number or letter, as printed. A bullet leaves it empty."""
    cells: list[Cell] = field(default_factory=list)

    @property
    def columns(self) -> int:
        return max((cell.column + cell.column_span for cell in self.cells), default=0)

    @property
    def row_count(self) -> int:
        return max((cell.row + cell.row_span for cell in self.cells), default=0)

    def rows(self) -> list[list[Cell]]:
        """The cells that begin in each row."""
        rows: list[list[Cell]] = [[] for _ in range(self.row_count)]
        for cell in self.cells:
            rows[cell.row].append(cell)
        return rows

    @property
    def header_rows(self) -> int:
        return max((cell.row + cell.row_span for cell in self.cells if cell.header), default=0)
