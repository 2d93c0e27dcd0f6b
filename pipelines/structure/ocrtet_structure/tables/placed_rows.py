"""A row of text, with its phrases placed in the table's columns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ocrtet_structure.tables.phrases import Phrase, TextRow


@dataclass(frozen=True, eq=False)
class PlacedRow:
    text: TextRow
    cells: dict[int, Phrase]
    """By its first column."""
    spans: bool
    band: int
    """How many rules lie above it."""

    @cached_property
    def values(self) -> set[int]:
        return {column for column, phrase in self.cells.items() if phrase.is_value}


def runs_on(row: PlacedRow) -> bool:
    return any(phrase.text[:1].islower() for phrase in row.cells.values())


def runs_into(row: PlacedRow, following: PlacedRow) -> bool:
    """Whether it begins a cell whose values stand on a later line."""
    return not runs_on(row) and any(
        following.cells[column].text[:1].islower()
        for column in row.cells.keys() & following.cells.keys()
    )
