"""Find a page's tables and their cells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ocrtet import report_progress
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.tables.cells import Grid, TableCell
from ocrtet_structure.tables.columns import column_dividers, split_at_columns
from ocrtet_structure.tables.finding import (
    Words,
    aligned_areas,
    banded_areas,
    framed_areas,
    is_parted,
    with_outlying_rows,
)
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
    for witness, area in _candidates(page, words):
        report_progress()
        if any(
            area.share_in(table.area) > 0.3 or table.area.share_in(area) > 0.3 for table in tables
        ):
            continue
        if table := _table_in(area, witness, page, words):
            tables.append(table)
            words.taken.update(table.lines)
    return tables


def _candidates(page: Evidence, words: Words) -> Iterator[tuple[Witness, Rect]]:
    """The surest witness first."""
    frames, bands = framed_areas(page), list(banded_areas(page, words))
    aligned = list(aligned_areas(page, words))
    boxes = [area for area in frames if len(words.rows(area)) > 3]
    boxed = {word for area in boxes for word in words.within(area)}
    long = [*boxes, *(area for area in bands if len(words.rows(area)) > 3)]

    def completed(area: Rect) -> Rect:
        """Often only the header is boxed or shaded, or every other row."""
        for wider in (x for x in bands if area.share_in(x.grown(page.size, page.size)) > 0.9):
            if any(is_parted(row) and row.words[0] not in boxed for row in words.rows(wider)):
                area = around([area, wider])
        for wider in (
            x
            for x in aligned
            if x.shared_height(area) > 0.5 * area.height
            and x.share_in(Rect(area.left, x.top, area.right, x.bottom)) > 0.8
        ):
            if area not in boxes and not any(
                x.share_in(wider) > 0.3 > x.share_in(area) for x in long
            ):
                area = around([area, wider])
        for zone in (
            x for x in page.zones if x.label == "table" and x.score > 0.7 and area.share_in(x) > 0.8
        ):
            rest = [
                row for row in words.rows(zone) if not area.holds(row) and row.words[0] not in boxed
            ]
            if sum(map(is_parted, rest)) > max(2, len(rest) / 2) and not any(
                CAPTION.match(x.text) for x in rest
            ):
                area = around([area, *filter(is_parted, rest)])
        return area

    yield from (("frame", completed(area)) for area in frames)
    yield from (("bands", completed(area)) for area in bands)
    yield from (("alignment", area) for area in list(aligned_areas(page, words)))
    yield from (
        ("network", zone.grown(0.5 * page.size, 0)) for zone in page.zones if zone.label == "table"
    )


def _table_in(area: Rect, witness: Witness, page: Evidence, words: Words) -> Table | None:
    area = _without_title_and_notes(area, page, words)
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


def _without_title_and_notes(area: Rect, page: Evidence, words: Words) -> Rect:
    """A frame may hold them too, in bands of their own above and below the cells."""
    size, area = page.size, area.grown(0, 0)
    walls = [
        x
        for x in page.drawing.upright
        if area.left + size < x.x < area.right - size and area.holds(x)
    ]
    across = [
        x.y
        for x in page.drawing.level
        if x.shared_width(area) > 0.8 * area.width and area.top < x.y < area.bottom
    ]
    if not walls:
        return area
    top = max((y for y in across if y < min(x.top for x in walls) + size), default=area.top)
    bottom = min(
        (y for y in across if y > max(x.bottom for x in walls) - size), default=area.bottom
    )
    above = words.rows(Rect(area.left, area.top, area.right, top))
    below = words.rows(Rect(area.left, bottom, area.right, area.bottom))
    if any(CAPTION.match(row.text) for row in above) or (
        len(above) > 2 and all(len(x.phrases) == 1 for x in above)
    ):
        area.top = top
    if any(NOTE.match(row.text) for row in below):
        area.bottom = bottom
    return area
