"""A document's rows, with their dates and numbers and the conventions that these follow."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocrtet import report_progress
from ocrtet.system.caching import cached_property
from ocrtet_client import Page
from ocrtet_client.fields import Value
from ocrtet_fields.layout import Row, Span, below, rows_of, value_of
from ocrtet_fields.values.dates import Order, PrintedDate, find_dates
from ocrtet_fields.values.numbers import Number, as_sum, decimal_mark_of, find_numbers
from ocrtet_fields.vocabulary import Vocabulary, language_of

SEPARATORS = ":：#.,;*=-–_…|>"
"""What may stand between a label and its value."""
_STATES = (
    "AL AK AZ AR CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH "
    "NJ NM NV NY OH OK OR PA RI SC SD TN TX UT VA VT WA WI WV WY"
).replace(" ", "|")
_US_ADDRESS = re.compile(rf"(?i:[a-z])[,. ]+(?:{_STATES})(?:[,. ]{{0,2}}\d{{5}}(?!\d)|$)", re.M)
_US_PHONE = re.compile(r"(?<![\d-])(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-.]\d{4}(?![\d-])")
_DAY_FIRST_MONEY = re.compile(
    r"[£₹]|\b(?:GBP|INR|Rs|MYR|AUD|NZD|SGD|ZAR|CHF|ABN|GSTIN)\b|\bRM(?![a-zB])"
)


class Label(NamedTuple):
    span: Span
    roles: frozenset[str]


class Printed:
    def __init__(self, pages: Sequence[Page]) -> None:
        self.rows = rows_of(pages)
        self.text = "\n".join(row.text for row in self.rows)
        self.decimal_mark = decimal_mark_of(row.text for row in self.rows)
        self._labels: dict[tuple[Vocabulary, Row], list[Label]] = {}

    @cached_property
    def language(self) -> str | None:
        return language_of(row.text for row in self.rows[:300])

    @cached_property
    def dates(self) -> dict[Row, list[PrintedDate]]:
        return {row: list(find_dates(row.text)) for row in self.each_row()}

    @cached_property
    def numbers(self) -> dict[Row, list[Number]]:
        """Without the parts of dates."""
        return {
            row: [
                number
                for number in find_numbers(row.text, self.decimal_mark)
                if not any(x.start < number.end and number.start < x.end for x in self.dates[row])
            ]
            for row in self.each_row()
        }

    @cached_property
    def has_us_address(self) -> bool:
        return bool(_US_ADDRESS.search(self.text.replace("\t", "\n")))

    @cached_property
    def date_order(self) -> tuple[Order, bool]:
        """Whether the day or the month comes first, and whether the document leaves no doubt."""
        numeric = [x for dates in self.dates.values() for x in dates if None not in x.readings]
        shown = {order for x in numeric if len(x.readings) == 1 for order in x.readings if order}
        if len(shown) == 1:
            return shown.pop(), True
        is_dotted = bool(numeric) and all(date.separator == "." for date in numeric)
        if self.language not in ("en", "zh", None) or _DAY_FIRST_MONEY.search(self.text):
            return "day_first", not shown and not (self.language == "en" and self.has_us_address)
        if not is_dotted and (self.has_us_address or _US_PHONE.search(self.text)):
            return "month_first", not shown and self.has_us_address and "€" not in self.text
        in_dollars = "$" in self.text and not re.search("GST|VAT", self.text)
        return "month_first" if in_dollars and not is_dotted else "day_first", False

    def each_row(self) -> Iterator[Row]:
        for row in self.rows:
            report_progress()
            yield row

    def labels(self, words: Vocabulary, row: Row) -> list[Label]:
        if (words, row) not in self._labels:
            found = words.find(row.text)
            self._labels[words, row] = [Label(Span(row, x.start, x.end), x.roles) for x in found]
        return self._labels[words, row]

    def all_labels(self, words: Vocabulary) -> Iterator[Label]:
        return (label for row in self.each_row() for label in self.labels(words, row))

    def beside(self, label: Span) -> Iterator[tuple[Span, float]]:
        """Where a label's value may begin, and how usual that is: after it, or else under it."""
        row = label.row
        own = row.phrase_at(label.end - 1)
        if rest := row.span(label.end, own.end).stripped(SEPARATORS.replace("-", "") + "°º)"):
            yield row.span(rest.start, own.end), 1
        following = (x.part(len(x.text) - len(x.text.lstrip(":：# "))) for x in row.phrases)
        if after := next((x for x in following if x and x.start >= own.end), None):
            yield after, 0.5 if rest else 0.95
        under = next(below(self.rows, row.span(label.start, own.end), 3.2), None)
        if under:
            yield under, 0.4 if rest else 0.85

    def above(self, span: Span, reach: float) -> Iterator[Span]:
        """The phrases over a span, up to `reach` of its heights, with the nearest first."""
        for row in reversed(self.rows[max(0, span.row.index - 12) : span.row.index]):
            near = [x for x in row.phrases if span.middle - x.middle < reach * span.height]
            if row.page != span.row.page or not near:
                return
            if (best := max(near, key=span.overlap)).overlap(span) > -0.5 * span.height:
                yield best

    def sum_value(self, row: Row, number: Number, certainty: float = 1) -> Value:
        value = value_of([row.span(number.start, number.end)], as_sum(number.value), certainty)
        value.alternatives = [as_sum(number.alternative)] if number.alternative else []
        return value

    def date_value(self, row: Row, date: PrintedDate, certainty: float = 1) -> Value:
        order, is_sure = self.date_order
        value = value_of([row.span(date.start, date.end)], date.read(order).isoformat(), certainty)
        if date.is_ambiguous and not is_sure:
            value.alternatives = sorted(
                {x.isoformat() for x in date.readings.values()} - {value.value}
            )
        return value
