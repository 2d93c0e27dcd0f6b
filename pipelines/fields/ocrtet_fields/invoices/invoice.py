"""An invoice's or a receipt's fields and items, with the checks that the print alone allows."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal

from ocrtet_client.fields import Value
from ocrtet_fields.findings import Findings
from ocrtet_fields.invoices.currency import find_currency
from ocrtet_fields.invoices.descriptions import descriptions_of
from ocrtet_fields.invoices.figures import Figure, find_figures
from ocrtet_fields.invoices.item_rows import ItemRow, ItemTable, find_item_table, sum_of
from ocrtet_fields.invoices.parties import Parties
from ocrtet_fields.invoices.references import find_dates, find_iban, find_number
from ocrtet_fields.invoices.totals import Totals, TotalsFinder
from ocrtet_fields.layout import value_of
from ocrtet_fields.printed import Printed
from ocrtet_fields.values.chinese import find_capital_sums
from ocrtet_fields.values.numbers import as_quantity
from ocrtet_fields.vocabulary import vocabulary

TYPES = {
    **dict.fromkeys(("seller", "buyer", "number"), "text"),
    **{"date": "date", "due_date": "date", "currency": "text"},
    **dict.fromkeys(("net", "tax", "total", "amount_due"), "amount"),
    **{"iban": "iban", "tax_id": "code", "credit_note": "text"},
}


def read_invoice(printed: Printed, is_receipt: bool) -> Findings:
    found, figures = Findings(), find_figures(printed)
    table = find_item_table(printed, figures)
    rates = {x.value for numbers in printed.numbers.values() for x in numbers if x.is_percentage}
    sums = {sum_of(rows) for rows in table.arrangements()}
    totals = TotalsFinder(figures, rates, sums).best() if figures else None
    if totals:
        _add_totals(found, printed, totals, figures, sums)
    _add_items(found, printed, table, totals)
    start = table.header[0].span.row if table.header else table.rows[0].row if table.rows else None
    parties = Parties(printed, start.index if start else len(printed.rows))
    found.fields |= parties.fields(has_buyer=not is_receipt) | find_dates(printed)
    found.fields |= {"number": number} if (number := find_number(printed)) else {}
    if iban := find_iban(printed):
        found.fields["iban"] = iban[0]
        found.add_check("check_digits", iban[1], ["iban"])
    _add_if_any(found, "tax_id", "check_digits", parties.tax_id())
    currency = find_currency(printed, figures, totals.total if totals else None)
    is_proven = "total" in found.proven - found.doubted
    _add_if_any(
        found, "currency", "one_currency", currency and (currency[0], currency[1] and is_proven)
    )
    _check_terms(found, printed)
    _note_a_credit(found, printed, totals)
    return found


def _add_if_any(found: Findings, name: str, check: str, result: tuple[Value, bool] | None) -> None:
    """For evidence whose absence says nothing against the value."""
    if result:
        found.fields[name] = result[0]
        if result[1]:
            found.add_check(check, True, [name])


def _add_totals(
    found: Findings,
    printed: Printed,
    totals: Totals,
    figures: Sequence[Figure],
    item_sums: Collection[Decimal],
) -> None:
    found.has_labelled_total = totals.is_labelled
    chosen = {"net": totals.net, "tax": totals.tax, "total": totals.total}
    sums = {name: figure for name, figure in chosen.items() if figure}
    dues = [figure for figure in figures if figure.fit("due") >= 0.7 and figure.number.is_money]
    for name, figure in (sums | ({"amount_due": dues[-1]} if dues else {})).items():
        certainty = 0.5 + 0.4 * max(figure.roles.values(), default=0)
        found.fields[name] = printed.sum_value(figure.span.row, figure.number, certainty)
    if totals.adjustments is not None:
        # With freight or a discount between them, the subtotal is not all that tax is due on.
        is_net = not any(x.fit("charge", "discount") for x in totals.adjustments)
        is_net &= bool(totals.tax) or not totals.adjustments
        found.add_check("net_plus_tax", True, sums, [x for x in sums if is_net or x != "net"])
    elif totals.net and totals.tax:
        found.add_check("net_plus_tax", False, sums)
        found.doubted |= {"net", "tax"} if len(totals.tender) == 2 else set(sums)
        found.suspects += [figure.span for figure in sums.values()]
        detail = "Net plus tax is not the total. Check all three against the page."
        found.warn("sum_differs", detail, "total")
    if totals.tender:
        found.add_check(
            "cash_less_change" if len(totals.tender) == 2 else "payment", True, ["total"]
        )
    else:
        cash, change = ([x for x in figures if x.fit(y) >= 0.7][-1:] for y in ("cash", "change"))
        if cash and change:
            found.add_check("cash_less_change", False, ["total"])
            found.suspects += [figure.span for figure in (totals.total, *cash, *change)]
    if in_words := {value for row in printed.rows for value in find_capital_sums(row.text)}:
        found.add_check("total_in_words", totals.total.value in in_words, ["total"])
    if totals.is_contested:
        detail = "Another figure is labelled as a total too. Check that the right one was taken."
        found.warn("several_totals", detail, "total")
    is_paid_for_items = bool(totals.tender) and totals.total.value in item_sums
    if totals.is_contested or not (totals.is_labelled or is_paid_for_items):
        found.doubted |= set(sums)
    if dues and dues[-1].value == totals.total.value and "total" in found.proven - found.doubted:
        found.proven.add("amount_due")


def _add_items(found: Findings, printed: Printed, table: ItemTable, totals: Totals | None) -> None:
    goals = {"total": totals.total, "net": totals.net} if totals else {}
    sums = {name: figure.value for name, figure in goals.items() if figure}
    if totals and totals.tax and not totals.net:
        sums["tax"] = totals.total.value - totals.tax.value
    adding_up = table.adding_up_to(sums.values())
    if not (rows := adding_up or list(table.rows)):
        return
    for number, (row, words) in enumerate(
        zip(rows, descriptions_of(printed, table, rows), strict=True)
    ):
        found.items.append(
            ({"description": value_of(words, certainty=0.9)} if words else {})
            | _figures_of(printed, row)
        )
        if row.quantity and row.price:
            names = [f"items.{number}.{name}" for name in ("quantity", "unit_price", "amount")]
            found.add_check("quantity_times_price", row.multiplies, names)
    amounts = [f"items.{number}.amount" for number in range(len(rows))]
    if adding_up:
        # The same figure as an item and as the total proves nothing.
        own = {(row.row, row.amount.start) for row in rows}
        met = [
            name
            for name, figure in goals.items()
            if figure
            and figure.value == sum_of(rows)
            and (figure.span.row, figure.number.start) not in own
        ]
        is_sure = bool(totals and (totals.adjustments is not None or not totals.tax))
        proven = [
            name
            for name in met
            if name == "total" or (is_sure and totals and not totals.adjustments and totals.tax)
        ]
        if sum_of(rows) == sums.get("tax"):  # the items and the tax come to the total
            met = proven = ["tax", "total"]
        found.add_check("items_add_up", bool(met), [*amounts, *met], [*amounts, *proven])
    elif sums:
        found.add_check("items_add_up", False, [*amounts, "net" if "net" in sums else "total"])
        doubtful = [
            row.row.span(row.amount.start, row.amount.end) for row in rows if not row.multiplies
        ]
        found.suspects += sorted(doubtful, key=lambda span: span.confidence)[:3]
        detail = "The items do not add up to the net or the total. Some may be missing or misread."
        found.warn("items_differ", detail)


def _figures_of(printed: Printed, item: ItemRow) -> dict[str, Value]:
    values = {}
    if quantity := item.quantity:
        span = item.row.span(quantity.start, quantity.end)
        values["quantity"] = value_of([span], as_quantity(quantity.value), 0.9)
    if item.price:
        values["unit_price"] = printed.sum_value(item.row, item.price, 0.9)
    return values | {"amount": printed.sum_value(item.row, item.amount, 0.9)}


def _check_terms(found: Findings, printed: Printed) -> None:
    """The days of credit lead from the date to the due date, in one order of day and month."""
    if not {"date", "due_date"} <= found.fields.keys():
        return
    before = (x.span.row.text[: x.span.start] for x in printed.all_labels(vocabulary("days")))
    terms = {int(days[1]) for text in before if (days := re.search(r"\b([1-9]\d{0,2}) ?$", text))}
    issued, due = found.fields["date"], found.fields["due_date"]
    readings = [
        (issued.value, due.value),
        ((issued.alternatives or [issued.value])[0], (due.alternatives or [due.value])[0]),
    ]
    fitting = {
        x for x in readings if (date.fromisoformat(x[1]) - date.fromisoformat(x[0])).days in terms
    }
    if len(fitting) == 1:
        (issued.value, due.value), issued.alternatives, due.alternatives = fitting.pop(), [], []
        found.add_check("date_plus_terms", True, ["date", "due_date"])


def _note_a_credit(found: Findings, printed: Printed, totals: Totals | None) -> None:
    """Sums keep the sign that is printed, so a caller must learn that they are owed and not due."""
    for row in printed.rows[:40]:
        for title, _ in printed.labels(vocabulary("credit_note"), row):
            phrase = row.phrase_at(title.start)
            if (
                (title.start == phrase.start or not title.text.isascii())
                and len(phrase.text) < 50
                and not any(x.is_money for x in printed.numbers[row])
            ):
                found.fields["credit_note"] = value_of([title], "true")
                if totals and totals.total.value > 0:
                    detail = "This is a credit note whose sums are printed without a minus sign."
                    found.warn("credit_note", f"{detail} Book them as a credit.", "total")
                return
