"""Fill the grid that a network predicts with a table's words. Each word goes into one cell."""

from __future__ import annotations

from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from ocrtet_document.grouping import runs
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.layout import PredictedGrid
from ocrtet_structure.patterns import CURRENCY_SIGN, MARKER, is_number
from ocrtet_structure.tables.cells import TableCell, in_reading_order
from ocrtet_structure.tables.phrases import Phrase, TextRow
from ocrtet_structure.text import Word

_Place = tuple[int, int]
_WIDE_SPACE = 0.5  # ems. A network may divide a phrase only at a gap that is wider


def predicted_cells(
    grid: PredictedGrid, seen: Rect, text: Sequence[TextRow], area: Rect
) -> list[TableCell]:
    """`seen` is the part of the page that the network saw. Empty rows and columns are left out."""
    heights, places = [seen.top + y for y in grid.rows], [seen.left + x for x in grid.columns]
    phrases = [phrase for row in text for phrase in row.phrases]
    starts = sorted(phrase.left for phrase in phrases)
    parts = [part for phrase in phrases for part in _parts(phrase, places, starts)]
    homes = {part: (bisect(heights, part.y), bisect(places, part.x)) for part in parts}
    homes = _with_headings_over_their_columns(homes, grid)
    occupied = set(homes.values())
    spans: dict[_Place, tuple[range, range]] = {}
    for span in (_shortened(span, occupied, grid.header_rows) for span in grid.spans):
        if spans.keys().isdisjoint(product(*span)):
            spans |= dict.fromkeys(product(*span), span)
    for row, column in product(range(len(heights) + 1), range(len(places) + 1)):
        spans.setdefault((row, column), (range(row, row + 1), range(column, column + 1)))
    filled: dict[tuple[range, range], list[Phrase]] = defaultdict(list)
    for part, home in homes.items():
        filled[spans[home]].append(part)

    rows, columns = (sorted({span[axis].start for span in filled}) for axis in (0, 1))
    texts = {span: around(phrases) for span, phrases in filled.items()}
    tall = [(span[0], text.top, text.bottom) for span, text in texts.items()]
    wide = [(span[1], text.left, text.right) for span, text in texts.items()]
    ys = [area.top, *(_clear_of(tall, n, heights[n - 1]) for n in rows[1:]), area.bottom]
    xs = [area.left, *(_clear_of(wide, n, places[n - 1]) for n in columns[1:]), area.right]
    ys, xs = sorted(ys), sorted(xs)
    cells = []
    for span in dict.fromkeys(spans.values()):
        down, across = _renumbered(span[0], rows), _renumbered(span[1], columns)
        if down and across:
            edges = xs[across.start], ys[down.start], xs[across.stop], ys[down.stop]
            words = in_reading_order(filled.get(span, []))
            cells.append(TableCell(*edges, down, across, span[0].start < grid.header_rows, words))
    return sorted(cells, key=lambda cell: (cell.rows.start, cell.columns.start))


def _with_headings_over_their_columns(
    homes: dict[Phrase, _Place], grid: PredictedGrid
) -> dict[Phrase, _Place]:
    """A centred heading over short labels can get a column of its own, beside theirs."""
    first, second = ({row for row, column in homes.values() if column == n} for n in (0, 1))
    if not (first and second and max(second) < min(min(first), grid.header_rows)):
        return homes
    return {part: (row, max(column, 1)) for part, (row, column) in homes.items()}


def _shortened(
    span: tuple[range, range], occupied: set[_Place], header_rows: int
) -> tuple[range, range]:
    """A label spans only rows that are about as full as its own, and so not the totals below."""
    rows, columns = span
    counts = Counter(row for row, column in occupied if row in rows and column not in columns)
    last_text = max((row for row, column in occupied & set(product(*span))), default=rows.stop)
    sparse = (n for n in rows if n > last_text and 0 < counts[n] < 0.75 * counts[rows.start])
    return (
        span if rows.start < header_rows else (range(rows.start, next(sparse, rows.stop)), columns)
    )


def _parts(phrase: Phrase, places: Sequence[float], starts: Sequence[float]) -> list[Phrase]:
    """The phrase, divided where a column's border runs through a wide space in it.

    After a number any space will do, if other phrases start where the next word does.
    """

    def stays(part: list[Word], word: Word) -> bool:
        last = part[-1]
        is_sign = len(part) == 1 and (
            CURRENCY_SIGN.fullmatch(last.text) or MARKER.fullmatch(last.text)
        )
        is_across = bisect(places, (part[0].left + last.right) / 2) < bisect(places, word.x)
        is_wide = word.left - last.right > _WIDE_SPACE * word.style.size
        slack = 0.35 * word.style.size
        in_line = bisect(starts, word.left + slack) - bisect(starts, word.left - slack)
        is_gap = is_wide or (in_line > 1 and len(part) == 1 and is_number(last.text))
        return bool(is_sign) or not (is_across and is_gap and word.left < phrase.right)

    parts = runs(phrase.words, stays)
    return list(map(Phrase.of, parts)) if len(parts) > 1 else [phrase]


def _clear_of(texts: list[tuple[range, float, float]], number: int, border: float) -> float:
    """Move the border before row or column `number` out of the text on either side of it."""
    before = max((end for span, _, end in texts if span.stop <= number), default=border)
    after = min((start for span, start, _ in texts if span.start >= number), default=border)
    return min(max(border, before), after) if before < after else (before + after) / 2


def _renumbered(span: range, kept: list[int]) -> range:
    return range(bisect_left(kept, span.start), bisect_left(kept, span.stop))
