"""Which rows are items, and which of their numbers are the quantity, the price and the amount."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import permutations
from statistics import median

from ocrtet_fields.invoices.figures import ADJUSTMENTS, TOTALS, Figure, column_labels
from ocrtet_fields.layout import Row, Span
from ocrtet_fields.printed import Label, Printed
from ocrtet_fields.values.numbers import Number

_SUMMARY = (*TOTALS, "net", "tax", "cash", "payment", "change", "other_amount", "carried")
_MAX_NUMBERS = 8  # of a row's, counted from the right
_ASIDE = 0.2  # of the table's width: a sum that ends this far left of the amounts is none of them


@dataclass(frozen=True, slots=True)
class ItemRow:
    row: Row
    sums: Sequence[Number]
    amount: Number
    quantity: Number | None = None
    price: Number | None = None
    multiplies: bool = False
    """Whether the quantity times the price is the amount."""
    is_adjustment: bool = False


@dataclass(frozen=True, slots=True)
class ItemTable:
    """All the rows that may be items. `arrangements` are the ways to read their amounts."""

    header: Sequence[Label]
    rows: Sequence[ItemRow]
    end: int
    """The index of the first row after the table."""

    def column(self, role: str) -> Span | None:
        labels = [x.span for x in self.header if role in x.roles]
        return labels[-1 if role == "amount_column" else 0] if labels else None

    def arrangements(self) -> Iterator[list[ItemRow]]:
        """The likeliest first. With net and gross columns, either may be what adds up."""
        if not (rows := list(self.rows)):
            return
        yield rows
        yield [row for row in rows if not row.is_adjustment] or rows
        for place in (-1, -2, -3):
            if all(len(row.sums) >= -place for row in rows):
                yield [_with_amount(row, row.sums[place]) for row in rows]
        if not self.header:  # a sum in the letterhead, or one whose label was misread
            yield from filter(None, (rows[1:], rows[:-1], rows[:-2]))

    def adding_up_to(self, values: Collection[Decimal]) -> list[ItemRow] | None:
        return next((rows for rows in self.arrangements() if sum_of(rows) in values), None)


def sum_of(rows: Sequence[ItemRow]) -> Decimal:
    return sum((row.amount.value for row in rows), Decimal(0))


def find_item_table(printed: Printed, figures: Sequence[Figure]) -> ItemTable:
    by_row: dict[Row, list[Figure]] = {}
    for figure in figures:
        by_row.setdefault(figure.span.row, []).append(figure)
    header = next(filter(None, (column_labels(printed, row) for row in printed.rows)), [])
    table = _table_from(printed, by_row, header)
    return table if table.rows or not header else _table_from(printed, by_row, [])


def _table_from(
    printed: Printed, by_row: dict[Row, list[Figure]], header: Sequence[Label]
) -> ItemTable:
    """It ends at the first total, unless that only closes a section or a page of it."""
    table, rows, end = ItemTable(header, [], 0), list[ItemRow](), None
    start, since = header[0].span.row.index + 1 if header else 0, 0
    for row in printed.rows[start:]:
        if not (own := by_row.get(row)):
            if end is not None and (labels := column_labels(printed, row)):
                if [x.span.text for x in labels] != [x.span.text for x in header]:
                    break
                end = None  # the same header again
            continue
        item = _item_row(printed, table, row, own)
        fit = max(figure.fit(*_SUMMARY) for figure in own)
        # An item's row may name its tax, but only after its first figure.
        is_item = item and item.multiplies and own[0].fit(*_SUMMARY) < 0.9
        if fit >= 0.6 and not (is_item or (header and len(own) > 2 and not own[0].roles)):
            if rows and end is None:
                end, since = row.index, len(rows)
                continue
            if (
                rows
                and max(figure.fit("grand_total", "due", "tax", "cash") for figure in own) >= 0.6
            ):
                break
        elif item and (
            end is None or (header and item.multiplies and _is_like(item, rows[since - 1]))
        ):
            rows.append(item)
            end = None
    return ItemTable(header, _in_one_column(rows), len(printed.rows) if end is None else end)


def _is_like(item: ItemRow, other: ItemRow) -> bool:
    ends = [x.row.span(x.amount.start, x.amount.end) for x in (item, other)]
    return abs(ends[0].right - ends[1].right) < 2 * ends[0].height


def _in_one_column(rows: Sequence[ItemRow]) -> list[ItemRow]:
    """A price in a description, or a discount under a unit price, is no item of its own."""
    if not rows:
        return []
    rights = [x.row.span(x.sums[-1].start, x.sums[-1].end).right for x in rows]
    edge = median(sorted(rights)[len(rights) // 2 :])
    width = edge - min(x.row.span().left for x in rows)
    pairs = zip(rows, rights, strict=True)
    return [
        row
        for row, right in pairs
        if edge - right < (_ASIDE if row.multiplies else 0.6 * _ASIDE) * width
    ]


def _item_row(
    printed: Printed, table: ItemTable, row: Row, own: Sequence[Figure]
) -> ItemRow | None:
    numbers = [x for x in printed.numbers[row] if not x.is_percentage][-_MAX_NUMBERS:]
    if not (sums := [x for x in numbers if x.is_money]):
        return None
    item = ItemRow(row, sums, sums[-1], is_adjustment=own[-1].fit(*ADJUSTMENTS) >= 0.6)
    products = [
        replace(item, quantity=quantity, price=price, amount=amount, multiplies=True)
        for amount in sums
        for quantity, price in permutations([x for x in numbers if x.end <= amount.start], 2)
        if _multiplies(quantity, price, amount)
    ]
    if products:
        return max(products, key=lambda found: _plausibility(found, table))
    others = [x for x in numbers if x.end <= item.amount.start]
    quantity = _under(row, others, table.column("quantity_column"))
    price = _under(row, [x for x in others if x is not quantity], table.column("price_column"))
    if not table.header and others and re.match(r"\d{1,2} ?[xX×]?\s+[^\d\s]", row.text):
        quantity = others[0]
    return replace(item, quantity=quantity, price=price)


def _multiplies(quantity: Number, price: Number, amount: Number) -> bool:
    if quantity.currency or not (amount.value and price.value.as_tuple().exponent):
        return False
    return abs(quantity.value * price.value - amount.value) <= Decimal("0.005")


def _plausibility(item: ItemRow, table: ItemTable) -> float:
    """Which factor is the quantity, which the product alone cannot tell."""
    assert item.quantity and item.price
    score = 1.0 * (item.quantity.value == int(item.quantity.value)) + (not item.quantity.has_cents)
    score += bool(item.price.currency) + 0.1 * (item.quantity.start < item.price.start)
    score += 0.001 * (item.quantity.start + item.amount.start)  # not the position's number
    for number, role in ((item.quantity, "quantity_column"), (item.price, "price_column")):
        score += 3 * (_under(item.row, [number], table.column(role)) is not None)
    return score


def _under(row: Row, numbers: Sequence[Number], column: Span | None) -> Number | None:
    if not column:
        return None
    overlaps = {x: row.span(x.start, x.end).overlap(column) for x in numbers}
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    return best if best and overlaps[best] > -1.5 * column.height else None


def _with_amount(row: ItemRow, amount: Number) -> ItemRow:
    return replace(row, amount=amount, multiplies=row.multiplies and amount is row.amount)
