"""Join a table that continues after a page break."""

from __future__ import annotations

from collections import defaultdict
from itertools import product, takewhile

import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Cell, Page, Region
from ocrtet_document.export.document.inline import unmarked
from ocrtet_document.export.document.joining import Joiner
from ocrtet_document.export.document.parts import Part, Piece

_MAX_SHIFT = 0.08  # how far a table's sides may move between pages, in widths of the page
_MAX_GROWTH = 8  # adding empty columns may multiply a page's cells by at most this


def continues_table(previous: Piece, piece: Piece) -> bool:
    """Whether the table on the next page has the same header or the same columns.

    If it lacks columns that are empty on its page, they are added to it.
    """
    last, table = previous.part, piece.part
    if piece.page.number != previous.page.number + 1 or not (table.cells and last.cells):
        return False
    if last.columns == table.columns and _repeated_rows(last, table):
        return True
    before, after = _extents(previous.page, previous.region), _extents(piece.page, piece.region)
    columns = np.searchsorted(before[:-1, 1], after.mean(axis=1))
    fits = len(before) == last.columns and (np.diff(columns) > 0).all()
    shift = max(abs(before[0, 0] - after[0, 0]), abs(before[-1, 1] - after[-1, 1]))
    if not fits or shift > _MAX_SHIFT or _has_a_header_of_its_own(table):
        return False
    if table.columns < last.columns:
        if table.row_count * last.columns > _MAX_GROWTH * len(table.cells):
            return False
        _spread(table, columns.tolist(), last.columns)
    return True


def append_rows(last: Part, table: Part, joiner: Joiner) -> None:
    repeated = _repeated_rows(last, table)
    if repeated < table.row_count and _join_cut_row(last, table, repeated, joiner):
        repeated += 1
    shift = last.row_count - repeated
    rest = [cell for cell in table.cells if cell.row >= repeated]
    last.add_cells([x.model_copy(update={"row": x.row + shift, "header": False}) for x in rest])


def _join_cut_row(last: Part, table: Part, row: int, joiner: Joiner) -> bool:
    """If this row of `table` holds only the rest of the last row's cells, add it to those."""
    rows = table.rows()
    cut = [cell for cell in rows[row] if cell.text]
    above = {x.column: x for x in last.cells[-last.columns :] if x.row == last.row_count - 1}
    if not cut or any(x.row_span > 1 or x.column not in above for x in rows[row]):
        return False
    if not all(above[x.column].text and any(map(str.isalpha, unmarked(x.text))) for x in cut):
        return False  # an amount of its own makes it a row of its own
    # A row with no key, where the others have one, or text that starts in mid-sentence.
    keys = [cells[0].text for cells in rows[row + 1 :] if cells and cells[0].column == 0]
    lacks_key = cut[0].column > 0 and 0 in above and bool(above[0].text) and all(keys)
    is_partial = len(cut) < sum(bool(cell.text) for cell in above.values())
    if not (is_partial and (lacks_key or all(unmarked(x.text)[:1].islower() for x in cut))):
        return False
    for cell in cut:
        above[cell.column].text = joiner.joined([above[cell.column].text, cell.text])
    return True


def _repeated_rows(last: Part, table: Part) -> int:
    """How many rows at the top of `table` repeat the header of `last`."""
    count = last.header_rows or 1
    if table.row_count < count:
        return 0

    def top(part: Part) -> list[tuple[int, int, int, str]]:
        cells = takewhile(lambda cell: cell.row < count, part.cells)
        return [(x.row, x.column, x.row_span, "".join(x.text.split()).lower()) for x in cells]

    is_header = last.header_rows or not any(c.isdigit() for *_, text in top(last) for c in text)
    return count if is_header and top(last) == top(table) else 0


def _has_a_header_of_its_own(table: Part) -> bool:
    """Whether its first row has words above a column of numbers."""
    by_column: dict[int, list[str]] = defaultdict(list)
    for cell in table.cells:
        if cell.row and cell.text:
            by_column[cell.column].append(unmarked(cell.text))
    for cell in table.rows()[0]:
        below = by_column[cell.column]
        numbers = sum(2 * sum(map(str.isdigit, text)) >= len(text) for text in below)
        if (
            cell.header
            and sum(map(str.isalpha, cell.text)) > 2
            and not any(map(str.isdigit, cell.text))
            and numbers > 0.7 * len(below)
        ):
            return True
    return False


def _extents(page: Page, region: Region) -> Array:
    """[columns, 2]: where each begins and ends along the text, in widths of the page."""
    along = np.subtract(region.box[1], region.box[0]).astype(float)
    page_width = max(1, page.height if page.angle % 180 else page.width)
    along /= max(1.0, float(np.linalg.norm(along))) * page_width
    cells = region.cells or []
    edges = {x.column + x.column_span: float(along @ x.box[1]) for x in cells} | {
        x.column: float(along @ x.box[0]) for x in cells
    }
    places = np.interp(range(max(edges) + 1), sorted(edges), [edges[n] for n in sorted(edges)])
    return np.column_stack([places[:-1], places[1:]])


def _spread(table: Part, columns: list[int], count: int) -> None:
    """Move its columns to these places among `count`, and fill the others with empty cells."""
    box, rows = table.cells[0].box, table.row_count
    covered: set[tuple[int, int]] = set()
    for cell in table.cells:
        first, last = columns[cell.column], columns[cell.column + cell.column_span - 1]
        cell.column, cell.column_span = first, last - first + 1
        covered.update(product(range(cell.row, cell.row + cell.row_span), range(first, last + 1)))
    empty = sorted(set(product(range(rows), range(count))) - covered)
    table.add_cells([Cell(row=row, column=column, box=box, text="") for row, column in empty])
    table.cells.sort(key=lambda cell: (cell.row, cell.column))
