"""Compare the print with what a QR code or embedded XML says. The print is what is returned."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ocrtet_client.fields import Value
from ocrtet_fields.findings import Findings
from ocrtet_fields.invoices.invoice import TYPES
from ocrtet_fields.layout import value_of
from ocrtet_fields.printed import Printed
from ocrtet_fields.vocabulary import bare, find_text

_ITEM_TYPES = {"quantity": "number", "amount": "amount"}
_GUESSED = ("seller", "buyer", "tax_id", "iban")
"""A page may print several of these. If the one that is meant is there too, it is taken."""


@dataclass(frozen=True, slots=True)
class Witness:
    check: str
    title: str
    may_quote: bool
    """False where a step may have masked what it says."""


def compare_fields(
    found: Findings, printed: Printed, claims: Mapping[str, str], by: Witness
) -> None:
    for name, claim in claims.items():
        if name == "payable":
            name = "amount_due" if "amount_due" in found.fields else "total"
        kind, field = TYPES[name], found.fields.get(name)
        is_settled = name in found.proven and name not in _GUESSED
        is_weak = (
            not field
            or name in _GUESSED
            or (field.confidence < 0.7 and not is_settled and kind != "amount")
        )
        if field and (
            meant := next(
                (x for x in (field.value, *field.alternatives) if _agree(kind, x, claim)), None
            )
        ):
            field.value, field.alternatives = meant, []
        elif is_weak and (located := next(_locate(printed, kind, claim), None)):
            found.fields[name] = located
            found.forget(name)
        elif field:
            _record_difference(found, name, field, claim, by)
            continue
        else:
            continue
        found.add_check(by.check, True, [name])
        found.confirmed.add(name)


def compare_items(found: Findings, claims: Sequence[Mapping[str, str]], by: Witness) -> None:
    if claims and len(claims) != len(found.items):
        detail = (
            f"{by.title} has {len(claims)} items, and {len(found.items)} were found in the print."
        )
        found.warn("embedded_differs", detail)
        return
    for number, (claim, item) in enumerate(zip(claims, found.items, strict=False)):
        for key in claim.keys() & item.keys():
            name = f"items.{number}.{key}"
            if _agree(_ITEM_TYPES.get(key, "text"), item[key].value, claim[key]):
                found.add_check(by.check, True, [name])
            elif key in _ITEM_TYPES:
                _record_difference(found, name, item[key], claim[key], by)


def _record_difference(found: Findings, name: str, field: Value, claim: str, by: Witness) -> None:
    found.add_check(by.check, False, [name])
    found.contradicted.add(name)
    says = f"says {claim[:80]!r}" if by.may_quote else "says something else"
    detail = f"For {name}, the print has {field.value[:80]!r} and {by.title} {says}."
    found.warn("embedded_differs", f"{detail} Ask the sender which is right.", name)


def _agree(kind: str, printed: str, claim: str) -> bool:
    """XML gives a credit note's sums as positive, even where they are printed with a minus."""
    if kind in ("amount", "number"):
        return Decimal(printed) in (Decimal(claim), -abs(Decimal(claim)))
    return bare(printed) == bare(claim)


def _locate(printed: Printed, kind: str, claim: str) -> Iterator[Value]:
    for row in printed.each_row():
        if kind == "amount":
            same = (
                x
                for x in printed.numbers[row]
                if x.is_money and x.value and x.value == Decimal(claim)
            )
            yield from (printed.sum_value(row, number) for number in same)
        elif kind == "date":
            dates = (x for x in printed.dates[row] if claim in map(str, x.readings.values()))
            yield from (value_of([row.span(x.start, x.end)], claim) for x in dates)
        elif len(bare(claim)) > 2 and (place := find_text(row.text, claim)):
            span = row.span(*place)
            yield value_of([span], None if kind == "text" else bare(claim).upper())
