"""Each item's description, which may wrap above and below the row that has its figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ocrtet_document.text.scripts import is_unspaced
from ocrtet_fields.invoices.figures import column_labels
from ocrtet_fields.invoices.item_rows import ItemRow, ItemTable
from ocrtet_fields.layout import Row, Span
from ocrtet_fields.printed import Printed
from ocrtet_fields.vocabulary import vocabulary

_MAX_STEP = 2.1  # in line heights: a row further from the last is not of the same description
_MAX_ROWS = 12  # on either side


def descriptions_of(
    printed: Printed, table: ItemTable, items: Sequence[ItemRow]
) -> list[list[Span]]:
    own = [_own_words(item, table) for item in items]
    if not items:
        return []
    column = _column_of(own, items, table)
    first = table.header[0].span.row.index + 1 if table.header else items[0].row.index - 1
    edges = [max(0, first) - 1, *(item.row.index for item in items), table.end]
    between = [
        [span for row in printed.rows[start + 1 : end] for span in _words_in(printed, row, column)]
        for start, end in pairwise(edges)
    ]
    # Where the first description begins above its figures, so will the others.
    leading = _chain(items[0].row, between[0][::-1]) if table.header or not own[0] else []
    trailing = _chain(items[-1].row, between[-1])
    is_centred = len(leading) in (len(_chain(items[0].row, between[1])), len(trailing))
    lead = len(leading) if is_centred or not own[0] else 0
    above, under = [leading[:lead][::-1]], []
    for n, rows in enumerate(between[1:]):
        following = items[n + 1].row if n + 1 < len(items) else None
        cut = _cut(items[n].row, rows, following, lead) if following else len(rows)
        under.append(_chain(items[n].row, rows[:cut]))
        above.append(_chain(following, rows[cut:][::-1])[::-1] if following else [])
    return [[*a, *b, *c] for a, b, c in zip(above, own, under, strict=False)]


def _letters(span: Span) -> int:
    return sum(2 if is_unspaced(x) else 1 for x in span.text if x.isalpha())


def _own_words(item: ItemRow, table: ItemTable) -> list[Span]:
    """The longest text between the row's figures, if it is more than a unit or a tax code."""
    row = item.row
    used = sorted((x.start, x.end) for x in (item.quantity, item.price, item.amount) if x)
    if not table.header:  # a count or a price in the midst of the words is part of them
        used = [
            (a, b)
            for a, b in used
            if not row.text[:a].strip() or a >= item.amount.start or row.text[a - 1] == "\t"
        ]
    stretches = [
        row.span(a, b) for (_, a), (b, _) in pairwise([(0, 0), *used]) if b <= item.amount.start
    ]
    phrases = [
        [
            x
            for x in (
                row.span(max(p.start, s.start), max(s.start, min(p.end, s.end)))
                for p in row.phrases
                if p.shares_text_with(s)
            )
            if x and _letters(x)
        ]
        for s in stretches
    ]
    best = max(phrases, key=lambda spans: sum(map(_letters, spans)), default=[])
    if best and (column := table.column("description_column")):
        main = max(best, key=lambda x: _letters(x) * (4 if x.overlap(column) > 0 else 1))
        others = [x.span for x in table.header if "description_column" not in x.roles]
        best = [
            x
            for x in best
            if x is main
            or (
                x.start > main.start and len(best) < 3 and not any(x.overlap(y) > 0 for y in others)
            )
        ]
    text = "".join(x.text for x in best)
    is_unit = any(
        x.end - x.start >= len(text) - 1 for x in vocabulary("quantity_column").find(text)
    )
    return best if sum(map(_letters, best)) >= 3 and not is_unit else []


def _column_of(
    own: Sequence[Sequence[Span]], items: Sequence[ItemRow], table: ItemTable
) -> tuple[float, float]:
    """Where a further line of a description may begin."""
    starts = [spans[0] for spans in own if spans]
    amounts = min(item.row.span(item.amount.start, item.amount.end).left for item in items)
    if len(starts) < len(own) / 2 or not table.header:
        return -float("inf"), amounts - 4 * items[0].row.heights[0]
    return min(x.left - 1.5 * x.height for x in starts), max(x.left + 3 * x.height for x in starts)


def _words_in(printed: Printed, row: Row, column: tuple[float, float]) -> Iterator[Span]:
    inside = [x for x in row.phrases if column[0] <= x.left <= column[1] and _letters(x) >= 2]
    if inside and not column_labels(printed, row):
        yield max(inside, key=_letters)


def _chain(start: Row, spans: Sequence[Span]) -> list[Span]:
    """Those that follow the row closely, one after another."""
    chain, last = [], start.phrases[0]
    for span in spans[:_MAX_ROWS]:
        if span.row.page != start.page or abs(span.middle - last.middle) > _MAX_STEP * span.height:
            break
        chain.append(last := span)
    return chain


def _cut(upper: Row, spans: Sequence[Span], lower: Row, lead: int) -> int:
    """How many of the lines between two items are the upper one's: those above the widest gap."""
    if upper.page != lower.page:
        return sum(span.row.page == upper.page for span in spans)
    levels = [upper.middles[0], *(span.middle for span in spans), lower.middles[0]]
    gaps = [b - a for a, b in pairwise(levels)]
    if len(gaps) > 1 and max(gaps) > 1.25 * sorted(gaps)[-2]:
        return gaps.index(max(gaps))
    return max(0, len(spans) - lead)
