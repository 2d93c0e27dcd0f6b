"""The sums of money in a document, each with what its label says that it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ocrtet_fields.layout import Row, Span
from ocrtet_fields.printed import Label, Printed
from ocrtet_fields.values.numbers import Number
from ocrtet_fields.vocabulary import Vocabulary, vocabulary

TOTALS = ("grand_total", "total", "due")
ADJUSTMENTS = ("rounding", "tip", "charge", "discount")
_BY_PRECEDENCE = ("other_amount", "carried", "change", *ADJUSTMENTS, "cash", "payment")
_ROLES = (*_BY_PRECEDENCE, *TOTALS, "net", "tax", "including", "excluding")
COLUMNS = ("description_column", "quantity_column", "price_column", "amount_column")
_MOST_RATES = 5
_LONGEST_LABEL = 60  # characters


@dataclass(eq=False, slots=True)
class Figure:
    span: Span
    number: Number
    roles: dict[str, float] = field(default_factory=dict)
    """How well its label fits each, from 0 to 1."""

    @property
    def value(self) -> Decimal:
        return self.number.value

    def fit(self, *roles: str) -> float:
        return max(self.roles.get(role, 0) for role in roles)


def find_figures(printed: Printed) -> list[Figure]:
    """In the order of the rows. A whole number counts only where a label stands right before it."""
    words = vocabulary(*_ROLES, allows_typos=True)
    rows = [own for row in printed.each_row() if (own := list(_figures_in(printed, row, words)))]
    for end in range(2, len(rows)):
        for start in range(end - 2, max(-1, end - _MOST_RATES - 1), -1):
            _move_roles_to_sums(rows[start:end], rows[end])
    return [figure for own in rows for figure in own]


def _move_roles_to_sums(parts: Sequence[Sequence[Figure]], sums: Sequence[Figure]) -> None:
    """A table of taxes has a row for each rate. A row that adds them up gets their labels."""
    columns = []
    for figure in sums if len(sums) > 1 else ():
        above = [x for own in parts for x in own if x.span.overlap(figure.span) > 0 and x.value]
        if len(above) == len(parts) and sum(x.value for x in above) == figure.value:
            columns.append((figure, above))
    for figure, above in columns if len(columns) > 1 else ():
        for role in (*TOTALS, "net", "tax"):
            if fit := max(x.fit(role) for x in above):
                figure.roles[role] = max(figure.fit(role), fit)
        for part in above:
            part.roles = {role: fit / 3 for role, fit in part.roles.items()}


def column_labels(printed: Printed, row: Row) -> list[Label]:
    """The labels of a row that heads a table of items, and none for any other row."""
    labels = printed.labels(vocabulary(*COLUMNS, allows_typos=True), row)
    kinds = {min(label.roles) for label in labels}
    if len(kinds) < 2 or not kinds & {"description_column", "quantity_column"}:
        return []
    has_sums = any(number.is_money for number in printed.numbers[row])
    return [] if has_sums or _coverage(row.span(), labels) < 0.25 else labels


def _figures_in(printed: Printed, row: Row, words: Vocabulary) -> Iterator[Figure]:
    numbers = [x for x in printed.numbers[row] if not x.is_percentage]
    labels = printed.labels(words, row) if numbers else []
    sums = [x for x in numbers if x.is_money]
    if not sums and labels and row.span(labels[-1].span.end, numbers[-1].start).text in ("", ":"):
        sums = (
            numbers[-1:]
            if numbers[-1].start >= labels[-1].span.end and not row.text[numbers[-1].end :]
            else []
        )
    for place, number in enumerate(sums):
        figure = Figure(row.span(number.start, number.end), number)
        before = [x for x in labels if x.span.end <= number.start]
        if before:
            role, fit = _role_of(row, before, sums)
            is_first = not any(before[-1].span.end <= x.start for x in sums[:place])
            following = sums[place + 1].start if place + 1 < len(sums) else len(row.text)
            is_last = following == len(row.text) or any(
                number.end <= x.span.start < following for x in labels
            )
            # "VAT on 100.00  19.00" means the last. A total's second figure is in another currency.
            if not (is_first and is_last):
                is_meant = is_first if role in TOTALS else is_last
                fit *= 0.8 if is_meant else 0.72 if is_first or is_last else 0.4
            figure.roles[role] = fit * (1 if number.is_money else 0.6)
        elif labels and len(sums) == 1 and not any(map(str.isalnum, row.text[: number.start][:-1])):
            role, fit = _role_of(row, labels, sums)
            figure.roles[role] = 0.7 * fit
        _add_column_role(printed, figure, words, len(sums))
        if number.is_money or figure.fit(*TOTALS, "net", "tax", "cash", "change") > 0.45:
            yield figure


def _role_of(row: Row, labels: Sequence[Label], sums: Sequence[Number]) -> tuple[str, float]:
    """The meaning of the last phrase that has labels, and how much of it they make up."""
    last = labels[-1].span
    start = max([row.phrase_at(last.start).start, *(x.end for x in sums if x.end <= last.start)])
    end = min([row.phrase_at(last.end - 1).end, *(x.start for x in sums if x.start >= last.end)])
    own = [label for label in labels if label.span.end > start]
    phrase = row.span(min(start, own[0].span.start), end)
    fit = 0.35 + 0.65 * _coverage(phrase, own) if len(phrase.text) <= _LONGEST_LABEL else 0.3
    return _combined([label.roles for label in own]), fit


def _combined(meanings: Sequence[frozenset[str]]) -> str:
    """What several words mean together, as "total", "excluding" and "VAT" do."""
    roles = frozenset[str]().union(*meanings)
    is_total = not roles.isdisjoint(TOTALS)
    if "including" in roles and is_total and not roles & {"other_amount", "net"}:
        return "grand_total"
    if "due" in meanings[0] and "change" not in roles:
        return "due"
    if special := next((role for role in _BY_PRECEDENCE if role in roles), None):
        return special
    if "net" in roles or ("excluding" in roles and is_total):
        return "net"
    if "tax" in roles and "grand_total" not in meanings[0]:
        return "tax"
    return next((role for role in ("grand_total", "due", "total") if role in roles), "none")


def _add_column_role(printed: Printed, figure: Figure, words: Vocabulary, in_row: int) -> None:
    """Tables of taxes, and some rows of totals, have their labels above their figures."""
    if figure.roles and (in_row == 1 or not figure.fit("total", "tax", "none")):
        return
    for steps, head in enumerate(printed.above(figure.span, 7 if in_row > 1 else 2.5)):
        if any(number.is_money for number in printed.numbers[head.row]):
            continue
        in_head = printed.labels(words, head.row)
        if (
            in_head
            and (nearest := max((x.span for x in in_head), key=figure.span.overlap)).overlap(
                figure.span
            )
            > -head.height
        ):
            head = head.row.phrase_at(nearest.start)
        labels = [x for x in in_head if x.span.shares_text_with(head)]
        near = [x for x in labels if x.span.overlap(figure.span) > -1.5 * head.height]
        if near and not column_labels(printed, head.row):
            role = _combined([label.roles for label in near])
            # The one row of such a table is its total, as is a row that says so.
            fit = 0.85 if figure.fit("total") else 0.7 - 0.05 * steps
            figure.roles = {name: x / 2 for name, x in figure.roles.items()}
            figure.roles[role] = fit * (0.5 + 0.5 * _coverage(head, labels))
        return


def _coverage(span: Span, labels: Sequence[Label]) -> float:
    """A few letters may be left over, as a currency's are."""
    letters = sum(map(str.isalpha, span.text))
    known = sum(sum(map(str.isalpha, label.span.text)) for label in labels)
    return min(1.0, (known + min(3, known)) / max(1, letters))
