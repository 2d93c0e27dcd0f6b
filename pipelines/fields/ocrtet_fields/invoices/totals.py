"""Choose the net, the tax and the total together, by their labels and by the sums that hold."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, product

from ocrtet_fields.invoices.figures import ADJUSTMENTS, TOTALS, Figure

_CANDIDATES = 8  # different values for each of the three
_CLEAR_LABEL = 0.55
_ZERO, _CENT = Decimal(0), Decimal("0.01")
_HIGHEST_TAX_RATE = Decimal("0.3")


@dataclass(slots=True)
class Totals:
    total: Figure
    net: Figure | None = None
    tax: Figure | None = None
    score: float = 0
    adjustments: tuple[Figure, ...] | None = None
    """What lies between net plus tax and the total. None unless that sum holds."""
    tender: list[Figure] = field(default_factory=list)
    """The cash and the change, or the one payment, that come to the total."""
    is_contested: bool = False
    """Whether another figure claims to be the total, and nothing explains the difference."""

    @property
    def is_labelled(self) -> bool:
        """Whether the total is known by its own label, or by those of the figures that give it."""
        if self.total.fit(*TOTALS) >= 0.4 or len(self.tender) == 2:
            return True
        if self.adjustments is None or not (self.net and self.tax):
            return False
        return min(self.net.fit("net"), self.tax.fit("tax")) >= 0.5


class TotalsFinder:
    """`rates` are the percentages in the document, and `item_sums` what its items may add up to."""

    def __init__(
        self, figures: Sequence[Figure], rates: Collection[Decimal], item_sums: Collection[Decimal]
    ) -> None:
        self._figures, self._rates, self._item_sums = figures, rates, item_sums
        self._by_value: dict[Decimal, list[Figure]] = {}
        self._by_row: dict[int, list[Figure]] = {}
        for figure in figures:
            self._by_row.setdefault(figure.span.row.index, []).append(figure)
            self._by_value.setdefault(figure.value, []).append(figure)
        self._adjustments = dict(self._adjustment_sums())
        self._largest_total = max(
            (abs(x.value) for x in figures if x.fit(*TOTALS) >= 0.75 and x.number.has_cents),
            default=_ZERO,
        )
        self._tax_sums = self._sums_of_several_taxes()

    def best(self) -> Totals | None:
        nets = self._likeliest(_fit_as_net)
        taxes = self._likeliest(lambda figure: figure.fit("tax"))
        choices = [
            self._judge(total, net, tax, tender)
            for total in self._total_candidates()
            for tender in [self._tender_for(total)]
            for net, tax in self._pairs(total, nets, taxes)
        ]
        if not (best := max(choices, key=lambda choice: choice.score, default=None)):
            return None
        best.is_contested = any(self._contests(best, other) for other in self._figures)
        paid = {abs(cash.value) - abs(change.value) for cash, change in self._cash_and_change()}
        best.is_contested |= best.total.value not in paid and any(x in self._by_value for x in paid)
        return best

    def _total_candidates(self) -> list[Figure]:
        """Also what was paid, and the largest sums, in case the total's label was misread."""
        paid = [cash.value - abs(change.value) for cash, change in self._cash_and_change()]
        sums = [*paid, *sorted(self._by_value, key=abs)[-2:], *self._item_sums]
        others = [self._instance(value, _fit_as_total) for value in sums if value in self._by_value]
        return list(dict.fromkeys([*self._likeliest(_fit_as_total), *others]))

    def _pairs(
        self, total: Figure, nets: Sequence[Figure], taxes: Sequence[Figure]
    ) -> Iterator[tuple[Figure | None, Figure | None]]:
        yield from product([None, *nets], [None, *taxes])
        # One of the two may lack a label, if it is just what the other leaves of the total.
        for tax in taxes:
            roundings = (
                x
                for x, between in self._adjustments.items()
                if all(y.fit("rounding") for y in between)
            )
            for net in (total.value - tax.value - rounding for rounding in roundings):
                if tax.value and net in self._by_value:
                    yield self._instance(net, _fit_as_net), tax
        for known in nets:
            for rest in self._by_value.get(total.value - known.value, [])[:1]:
                if not rest.fit(*ADJUSTMENTS) and self._follows_a_rate(known.value, rest.value):
                    yield known, rest

    def _judge(
        self, total: Figure, net: Figure | None, tax: Figure | None, tender: list[Figure]
    ) -> Totals:
        choice = Totals(total, net, tax, tender=tender)
        score = 2 * _fit_as_total(total) + 0.15 * min(3, len(self._by_value[total.value]) - 1)
        score += (0, 0.5, 1.7)[len(tender)] + 0.6 * (total.value in self._item_sums)
        is_adjusted = self._follows_an_adjustment(total)
        score += 2 * is_adjusted - 2 * (not total.value)
        score -= 1e-4 * total.span.start  # of two in a row, the second is in another currency
        score += 0.1 * total.span.row.index / (self._figures[-1].span.row.index + 1)
        score -= 1.2 * (
            abs(total.value) < self._largest_total and not (is_adjusted or total.fit("due"))
        )
        if net:
            score += _fit_as_net(net) - 0.45 + 0.3 * (net.value in self._item_sums)
            choice.adjustments = self._explain(total, net, tax)
        if tax:
            is_plausible = abs(tax.value) <= _HIGHEST_TAX_RATE * abs(total.value)
            score += (
                tax.fit("tax") - 0.4 - 2 * (not is_plausible) + 0.3 * (tax.value in self._tax_sums)
            )
        if net and choice.adjustments is not None:
            is_trivial = net.value == total.value
            score += (0.5 if is_trivial else 1.6) - 0.2 * len(choice.adjustments) - 0.3 * (not tax)
        elif (
            net and tax and min(net.fit("net"), tax.fit("tax")) >= 0.9 and net.value != total.value
        ):
            pass  # both are plainly labelled, so the failed sum is reported and not hidden
        elif net and (abs(net.value) >= abs(total.value) or net.fit("net") < _CLEAR_LABEL):
            score -= 0.3 if net.value == total.value and not tax else 0.7
        if choice.adjustments is None:  # one rate's figures must not pass for those of all
            score -= sum(len(self._column_of(x)) > 1 for x in (net, tax) if x)
        choice.score = score
        return choice

    def _explain(self, total: Figure, net: Figure, tax: Figure | None) -> tuple[Figure, ...] | None:
        """Taxes at several rates count even if their sum is not printed."""
        if net is total or tax in (net, total):
            return None
        taxes = [tax.value] if tax else [*self._tax_sums, _ZERO]
        for rest in (total.value - net.value - amount for amount in taxes):
            between = self._adjustments.get(rest)
            is_untaxed = not tax and rest == total.value - net.value
            if between is not None and not (
                is_untaxed and (not between or net.fit("net") < _CLEAR_LABEL)
            ):
                return None if {net, tax, total} & set(between) else between
        return None

    def _adjustment_sums(self) -> Iterator[tuple[Decimal, tuple[Figure, ...]]]:
        """With the shortest explanation of each difference last. Tills often leave out a sign."""
        found = [x for x in self._figures if x.fit(*ADJUSTMENTS) >= 0.5 and x.value]
        found = [x for x in found if abs(x.value) < 1 or not x.fit("rounding")][-6:]
        for count in (3, 2, 1, 0):
            for chosen in combinations(found, count):
                for amounts in product(*map(_signed, chosen)):
                    yield sum(amounts, _ZERO), chosen

    def _sums_of_several_taxes(self) -> set[Decimal]:
        taxes = [x for x in self._figures if x.fit("tax") >= 0.45 and x.value][-8:]
        groups = (group for count in (2, 3, 4) for group in combinations(taxes, count))
        return {sum((x.value for x in group), _ZERO) for group in groups}

    def _follows_an_adjustment(self, total: Figure) -> bool:
        """Whether it is an earlier total plus a tip or a rounding, and so replaces that one."""
        for difference, between in self._adjustments.items():
            for earlier in self._by_value.get(total.value - difference, []) if between else ():
                rows = [x.span.row.index for x in (earlier, *between, total)]
                if earlier.fit(*TOTALS) >= _CLEAR_LABEL and rows == sorted(set(rows)):
                    return True
        return False

    def _cash_and_change(self) -> Iterator[tuple[Figure, Figure]]:
        given = [x for x in self._figures if x.fit("cash", "payment") >= 0.4][-4:]
        returned = [x for x in self._figures if x.fit("change") >= 0.4][-2:]
        return product(given, returned)

    def _tender_for(self, total: Figure) -> list[Figure]:
        for cash, change in self._cash_and_change():
            if abs(cash.value) - abs(change.value) == total.value and cash is not total:
                return [cash, change] if change.value else [cash]
        same = [*self._by_value[total.value], *self._by_value.get(-total.value, [])]
        return [x for x in same if x is not total and x.fit("cash", "payment") >= 0.5][:1]

    def _contests(self, best: Totals, other: Figure) -> bool:
        total = best.total
        is_beside = other.span.row is total.span.row and not other.fit("net", "tax")
        if (
            other.fit(*TOTALS) < (0.4 if is_beside else 0.7)
            or not other.number.is_money
            or not other.value
        ):
            return False
        parts = {abs(x.value) for x in (total, best.net, best.tax, *best.tender) if x}
        paid = {abs(x.value) for x in self._figures if x.fit("payment", "cash")}
        if self._is_for_one_rate(other, total):
            return False
        if abs(other.value) in parts or (other.fit("due") and total.value - other.value in paid):
            return False
        is_earlier = other.span.row.index < total.span.row.index
        if is_earlier and self._adjustments.get(total.value - other.value):
            return False
        # A smaller one may close a section, or a row in a table of taxes.
        is_plain = not other.fit("grand_total", "due") and not is_beside
        is_outranked = is_earlier or total.fit("grand_total", "due") >= 0.7 or bool(best.tender)
        return not (is_plain and is_outranked and abs(other.value) < abs(total.value))

    def _is_for_one_rate(self, gross: Figure, total: Figure) -> bool:
        """Whether it and the figures above or under it add up to the total."""
        column = self._column_of(gross) - {total.value}
        return len(column) > 1 and sum(column) == total.value

    def _column_of(self, figure: Figure) -> set[Decimal]:
        """The values that stand close above and under it with the same label, and its own."""
        row = figure.span.row.index
        near = (x for index in range(row - 3, row + 4) for x in self._by_row.get(index, []))
        role = max(figure.roles, key=figure.roles.__getitem__, default="none")
        alike = (x for x in near if x.fit(role) >= 0.5 and x.span.overlap(figure.span) > 0)
        return {x.value for x in alike if x.value} | {figure.value}

    def _follows_a_rate(self, net: Decimal, tax: Decimal) -> bool:
        return any(rate and abs(net * rate / 100 - tax) <= 2 * _CENT for rate in self._rates)

    def _likeliest(self, fit: Callable[[Figure], float]) -> list[Figure]:
        """For each value, its figure with the best label."""
        best = (self._instance(value, fit) for value in self._by_value)
        ranked = sorted(best, key=lambda x: (fit(x), x.span.row.index), reverse=True)
        return [figure for figure in ranked[:_CANDIDATES] if fit(figure) > 0.15]

    def _instance(self, value: Decimal, fit: Callable[[Figure], float]) -> Figure:
        return max(reversed(self._by_value[value]), key=fit)


def _fit_as_total(figure: Figure) -> float:
    weights = {"grand_total": 1, "due": 0.8, "total": 0.8, "payment": 0.35, "net": 0.25}
    return max(weight * figure.fit(role) for role, weight in weights.items())


def _fit_as_net(figure: Figure) -> float:
    return max(figure.fit("net"), 0.4 * figure.fit("total"), 0.25 * figure.fit("grand_total"))


def _signed(adjustment: Figure) -> list[Decimal]:
    size = abs(adjustment.value)
    if adjustment.fit("rounding"):
        return [size, -size]
    return [-size] if adjustment.fit("discount") else [adjustment.value]
