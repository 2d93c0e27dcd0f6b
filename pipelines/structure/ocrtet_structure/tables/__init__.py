"""Find a page's tables and their cells.

`areas` and `extents` propose areas, `columns` and `rows` divide each one, `cells` builds its grid,
and `checks` decides whether it is a table. Throughout, `size` is a font size in pixels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ocrtet import report_progress
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.tables.areas import FreeWords
from ocrtet_structure.tables.cells import Grid, TableCell
from ocrtet_structure.tables.checks import Candidate, TableSource, is_table
from ocrtet_structure.tables.columns import column_dividers, split_at_columns
from ocrtet_structure.tables.extents import candidates, with_outlying_rows, without_title_and_notes
from ocrtet_structure.tables.phrases import text_rows
from ocrtet_structure.tables.rows import row_dividers
from ocrtet_structure.text import TextLine, median_font_size

_MAX_CELLS = 200_000


@dataclass(frozen=True, slots=True)
class Table:
    area: Rect
    cells: list[TableCell]
    lines: list[int]


def find_tables(page: PageFeatures, excluded: Sequence[TextLine] = ()) -> list[Table]:
    """The `excluded` lines go into no table."""
    words = FreeWords(page.lines, page.graphics.vertical_index)
    words.taken.update(line.index for line in excluded)
    tables: list[Table] = []
    for source, area in candidates(page, words):
        report_progress()
        if any(max(area.fraction_in(x.area), x.area.fraction_in(area)) > 0.3 for x in tables):
            continue
        if table := _table_in(area, source, page, words):
            tables.append(table)
            words.taken.update(table.lines)
    return tables


def _table_in(
    area: Rect, source: TableSource, page: PageFeatures, words: FreeWords
) -> Table | None:
    area = without_title_and_notes(area, page, words)
    if not (rows := words.rows(area)):
        return None
    size = median_font_size(word for row in rows for word in row.words)
    if not (columns := column_dividers(rows, page.graphics.vertical, area, size)):
        return None
    is_ruled = source in ("frame", "bands")
    area = with_outlying_rows(area, [x.place for x in columns], words, size, is_ruled)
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
    if not (columns and dividers) or len(columns) * len(dividers) > _MAX_CELLS:
        return None
    cells = Grid(area, rows, dividers, columns, header, size).cells()
    candidate = Candidate(cells, rows, area, page)
    return Table(area, cells, lines) if is_table(candidate, source) else None
