"""Limits on a stored result, for values that its types allow but that OCR never produces.

A few bytes can name a million rows, so the work of writing a result is limited to a multiple of the
size of its JSON.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ocrtet_client import Cell, Line, Page, Word
from ocrtet_document.boxes import bounds
from ocrtet_document.export.corrections.additions import is_added

_MAX_SIDE = 1 << 24  # pixels
_MAX_CELLS = 1_000_000  # in the grids of one page
_MAX_MEAN_SPAN = 32  # places of its table's grid that a cell covers, on average
_MAX_LEVEL = 100  # of a list item or a heading
_MAX_REDACTIONS = 100_000
_MAX_ADDITIONS = 1000  # added lines and corrected cells, each of which costs a pass over its page
_MAX_COVERAGE = 100  # how many times over a page's redactions may cover it
_MAX_COMPARISONS_PER_BYTE = 100
_MAX_WORDS_PER_BYTE = 4


def faults_of(page: Page, size: int) -> Iterator[str]:
    """`size` is the length of its JSON. Take only the first, as later checks rely on earlier."""
    least = 1 if page.lines or page.redactions else 0
    if not all(least <= x <= _MAX_SIDE for x in (page.width, page.height)):
        yield "the width or the height is out of range"
    if page.dpi is not None and not 0 < page.dpi < 1 << 31:
        yield "the dpi is out of range"
    texts: list[Line | Word] = [*page.lines, *(word for x in page.lines for word in x.words)]
    if not all(0 <= x.confidence <= 1 for x in texts):
        yield "a confidence is not between 0 and 1"
    regions, redactions = page.regions or [], page.redactions or []
    cells = [cell for region in regions for cell in region.cells or []]
    boxes = [*(x.box for x in (*texts, *regions, *cells)), *redactions]
    reach = 2 * max(page.width, page.height)
    if any(abs(n) > reach for box in boxes for point in box for n in point):
        yield "a box lies far outside the page"
    if len(redactions) > _MAX_REDACTIONS:
        yield f"there are more than {_MAX_REDACTIONS:,} redactions"
    corrected = sum(cell.correction is not None for cell in cells)
    if corrected + sum(map(is_added, page.lines)) > _MAX_ADDITIONS:
        yield f"more than {_MAX_ADDITIONS:,} lines were added or cells corrected"
    masked = (bounds([box]) for box in redactions)
    area = sum((x.right - x.left) * (x.bottom - x.top) for x in masked)
    if area > _MAX_COVERAGE * page.width * page.height:
        yield f"the redactions cover the page more than {_MAX_COVERAGE} times"
    if any(x.level is not None and not 0 < x.level <= _MAX_LEVEL for x in regions):
        yield "a level is out of range"
    if any(min(x.row, x.column, x.row_span - 1, x.column_span - 1) < 0 for x in cells):
        yield "a cell has a negative place, or no span"
    if sum(x.row_span * x.column_span for x in cells) > _MAX_CELLS:
        yield f"the tables have more than {_MAX_CELLS:,} cells"
    for region in regions:
        yield from _faults_of_grid(region.cells) if region.cells else ()
    # Once a line has changed, each line is tried in each region, and each word in each cell.
    words = sum(max(len(x.words), len(x.text.split())) for x in page.lines)
    words += sum(len(cell.correction or "") for cell in cells)
    largest = max((len(region.cells or []) for region in regions), default=0)
    if len(page.lines) * len(regions) + words * largest > _MAX_COMPARISONS_PER_BYTE * size:
        yield "there is far more text than its regions and cells account for"


def has_too_many_pieces(page: Page, size: int) -> bool:
    """Whether cells cut long lines into very many pieces, each of which costs a pass over its line.

    The page's cells must be filled first.
    """
    cells = (cell for region in page.regions or [] for cell in region.cells or [])
    pieces = (line for cell in cells for line, _ in groupby(line for line, _ in cell.words))
    return sum(len(page.lines[line].words) for line in pieces) > _MAX_WORDS_PER_BYTE * size


def _faults_of_grid(cells: list[Cell]) -> Iterator[str]:
    covered = sum(x.row_span * x.column_span for x in cells)
    if covered > _MAX_MEAN_SPAN * len(cells):
        yield "a table's cells span far more rows and columns than it has cells"
    places = {
        (x.row + row, x.column + column)
        for x in cells
        for row in range(x.row_span)
        for column in range(x.column_span)
    }
    if len(places) < covered:
        yield "two cells overlap"
    rows, columns = (1 + max(numbers) for numbers in zip(*places, strict=True))
    if rows * columns > covered:
        yield "a table's cells do not cover its grid, as they must even where they are empty"
