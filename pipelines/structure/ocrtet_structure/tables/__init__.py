"""Find a page's tables and their cells.

Networks and `areas` propose areas, and `extents` and `growth` adjust them. `columns`, `rows` and
`cells` read an area's grid from its rules and gaps, and `checks` weighs whether it is a table.
Networks then read the grid too, and `consensus` chooses. Throughout, `size` is a font size in
pixels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ocrtet import Array, report_progress
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.layout import TableNetworks
from ocrtet_structure.tables.areas import FreeWords
from ocrtet_structure.tables.candidates import (
    drawn_grids,
    may_hold_a_table,
    other_areas,
    overlap,
    sure_areas,
)
from ocrtet_structure.tables.cells import Grid, TableCell, without_spacers
from ocrtet_structure.tables.checks import (
    BY_NETWORKS_ALONE,
    Candidate,
    TableSource,
    agreement_needed,
)
from ocrtet_structure.tables.columns import column_dividers, split_at_columns
from ocrtet_structure.tables.consensus import Reading, best_reading
from ocrtet_structure.tables.extents import split_at_headers, without_title_and_notes
from ocrtet_structure.tables.growth import extended
from ocrtet_structure.tables.phrases import TextRow, text_rows
from ocrtet_structure.tables.predicted import predicted_cells
from ocrtet_structure.tables.rows import row_dividers
from ocrtet_structure.text import TextLine, median_font_size

_MAX_CELLS = 200_000
_MAX_ROWS_FOR_NETWORKS = 80  # rows of text. In their small pictures, more would run together


@dataclass(frozen=True, slots=True)
class Table:
    area: Rect
    cells: list[TableCell]
    lines: list[int]
    agreement: float | None
    """How far two readings of its cells agree, from 0 to 1, if there were several."""


def find_tables(
    page: PageFeatures, image: Array, networks: TableNetworks, excluded: Sequence[TextLine] = ()
) -> list[Table]:
    """The `excluded` lines go into no table."""
    words = FreeWords(page.lines, page.graphics.vertical_index)
    words.taken.update(line.index for line in excluded)
    if not may_hold_a_table(page, words):
        return []
    detected = networks.detector(image) if networks.detector else None
    page = replace(page, detected=[box for box in detected or [] if box.label == "table"])
    search, grids = _Search(page, image, networks, words), drawn_grids(page, words)
    sure = [
        part
        for area in sure_areas(page, words, grids)
        for part in ([area] if area in grids else split_at_headers(area, words))
    ]
    for area in sure:
        search.try_area(area, "detector", [*sure, *grids])
    for source, whole in other_areas(page, words, grids):
        parts = [whole] if source == "frame" else split_at_headers(whole, words)
        for area in parts:
            search.try_area(area, source, [*grids, *parts])
    return search.tables


class _Search:
    def __init__(
        self, page: PageFeatures, image: Array, networks: TableNetworks, words: FreeWords
    ) -> None:
        self._page, self._image, self._networks, self._words = page, image, networks, words
        self.tables: list[Table] = []

    def try_area(self, area: Rect, source: TableSource, others: Sequence[Rect]) -> None:
        """Add its table, if it has one. That does not grow into the `others`."""
        report_progress()
        found = [table.area for table in self.tables]
        if any(overlap(area, other) for other in found):
            return
        if table := self._table_in(
            area, source, [*found, *(x for x in others if not overlap(area, x))]
        ):
            self.tables.append(table)
            self._words.taken.update(table.lines)

    def _table_in(self, area: Rect, source: TableSource, others: Sequence[Rect]) -> Table | None:
        page, words = self._page, self._words
        area = without_title_and_notes(area, page, words)
        if not (rows := words.rows(area)):
            return None
        size = median_font_size(word for row in rows for word in row.words)
        if columns := column_dividers(rows, page.graphics.vertical, area, size):
            area = extended(area, rows, [x.place for x in columns], size, page, words, others)
        # A line belongs to the table with all of its words, or with none.
        inside = Counter(word.line for word in words.within(area))
        lines = sorted(n for n, count in inside.items() if 2 * count >= len(page.lines[n].words))
        if not lines:
            return None
        own = [word for n in lines for word in page.lines[n].words]
        rows = text_rows(own, page.graphics.vertical_index)
        area = around([area, *rows])
        columns = column_dividers(rows, page.graphics.vertical, area, size)
        rows = split_at_columns(rows, [x.place for x in columns], size)
        dividers, header = row_dividers(rows, columns, page.graphics.horizontal, area, size)
        if len(columns) * len(dividers) > _MAX_CELLS:
            return None
        is_grid = bool(columns and dividers)
        cells = Grid(area, rows, dividers, columns, header, size).cells() if is_grid else []
        is_drawn = is_grid and all(divider.rules for divider in (*columns, *dividers))
        needed = agreement_needed(Candidate(cells, rows, area, page), source, is_drawn)
        if needed is None:
            return None
        readings = self._readings(cells and without_spacers(cells), rows, area, size)
        best, agreement = best_reading(readings, page.graphics, trust_first=is_drawn)
        is_table = needed < BY_NETWORKS_ALONE if agreement is None else agreement >= needed
        return Table(area, best, lines, agreement) if best and is_table else None

    def _readings(
        self, by_rules: Reading, rows: list[TextRow], area: Rect, size: float
    ) -> Iterator[Reading]:
        yield by_rules
        wanted = area.padded(0.5 * size, 0.4 * size)
        picture = wanted.crop(self._image)
        if len(rows) > _MAX_ROWS_FOR_NETWORKS or not picture.size:
            return
        seen = Rect(max(0, wanted.left), max(0, wanted.top), wanted.right, wanted.bottom)
        for read in self._networks.grid_readers:
            if grid := read(picture):
                cells = predicted_cells(grid, seen, rows, area)
                is_grid = any(x.rows.start for x in cells) and any(x.columns.start for x in cells)
                yield cells if is_grid else []
