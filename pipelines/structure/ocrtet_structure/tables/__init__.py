"""Find a page's tables and their cells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ocrtet import report_progress
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.tables.cells import Grid, TableCell
from ocrtet_structure.tables.columns import column_dividers, split_at_columns
from ocrtet_structure.tables.extents import candidates, with_outlying_rows, without_title_and_notes
from ocrtet_structure.tables.finding import Words
from ocrtet_structure.tables.judging import Candidate, Witness, is_table
from ocrtet_structure.tables.phrases import text_rows
from ocrtet_structure.tables.rows import row_dividers
from ocrtet_structure.text import TextLine, usual_size

_MOST_CELLS = 200_000


@dataclass(frozen=True, slots=True)
class Table:
    area: Rect
    cells: list[TableCell]
    lines: list[int]


def find_tables(page: Evidence, apart: Sequence[TextLine] = ()) -> list[Table]:
    """No table takes the lines that are `apart`."""
    words = Words(page.lines, page.drawing.upright)
    words.taken.update(line.index for line in apart)
    tables: list[Table] = []
    for witness, area in candidates(page, words):
        report_progress()
        if any(
            area.share_in(table.area) > 0.3 or table.area.share_in(area) > 0.3 for table in tables
        ):
            continue
        if table := _table_in(area, witness, page, words):
            tables.append(table)
            words.taken.update(table.lines)
    return tables


def _table_in(area: Rect, witness: Witness, page: Evidence, words: Words) -> Table | None:
    area = without_title_and_notes(area, page, words)
    if not (rows := words.rows(area)):
        return None
    size = usual_size(word for row in rows for word in row.words)
    if not (columns := column_dividers(rows, page.drawing.upright, area, size)):
        return None
    grown = with_outlying_rows(
        area, [x.place for x in columns], words, size, witness in ("frame", "bands")
    )
    # A line belongs to the table with all of its words, or with none.
    inside = Counter(word.line for word in words.within(grown))
    lines = sorted(n for n, count in inside.items() if 2 * count >= len(page.lines[n].words))
    if not lines:
        return None
    rows = text_rows([word for n in lines for word in page.lines[n].words], page.drawing.upright)
    area = around([grown, *rows])
    columns = column_dividers(rows, page.drawing.upright, area, size)
    rows = split_at_columns(rows, [x.place for x in columns], size)
    dividers, header = row_dividers(rows, columns, page.drawing.level, area, size)
    if not (columns and dividers) or len(columns) * len(dividers) > _MOST_CELLS:
        return None
    cells = Grid(area, rows, dividers, columns, header, size).cells()
    return (
        Table(area, cells, lines) if is_table(Candidate(cells, rows, area, page), witness) else None
    )
