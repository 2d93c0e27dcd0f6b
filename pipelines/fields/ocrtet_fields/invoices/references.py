"""An invoice's number, dates, IBAN and tax number."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ocrtet_client.fields import Value
from ocrtet_fields.layout import Row, Span, value_of
from ocrtet_fields.printed import Printed
from ocrtet_fields.values.dates import PrintedDate
from ocrtet_fields.values.identifiers import compact, find_ibans, find_vat_numbers
from ocrtet_fields.vocabulary import vocabulary

_NUMBER_ROLES = ("number", "weak_number", "other_number", "invoice", "credit_note", "tax_id")
_DATE_FITS = {"date": 1, "weak_date": 0.7, "other_date": 0, "due_date": 0}
_CODE = re.compile(r"(?:[A-Z]{1,4}[ ](?=\d))?[^\W_]+(?:[-/\\._][^\W_]+| [-/] [0-9]+)*")
_BETWEEN_TITLE_AND_NUMBER = re.compile(
    r"(?:\(\d+\))?[ :：#-]*(?i:(?:n[or°º]|n[uú]m\w*|n)\b[.°º]*|nº)?[ :：#.]*"
)
_TIME = re.compile(r"\d:\d\d")
_RANGE = re.compile(r" ?(?:[-–~]|to|bis(?: zum)?|au|al|t/m|tot) ?")


def code_at(printed: Printed, span: Span) -> Span | None:
    """The reference that a span begins with: letters and digits, and neither a date nor a sum."""
    if not ((found := _CODE.match(span.text)) and any(map(str.isdigit, found[0]))):
        return None
    code, row = span.part(0, found.end()), span.row
    is_date = any(x.start <= code.start and code.end <= x.end for x in printed.dates[row])
    sums = (x for x in printed.numbers[row] if x.has_cents or x.is_percentage)
    is_sum = any(x.start <= code.start < x.end and code.end <= x.end for x in sums)
    return None if is_date or is_sum or _TIME.match(span.text, found.end() - 1) else code


def find_number(printed: Printed) -> Value | None:
    candidates = list(_number_candidates(printed))
    if not (best := max(candidates, key=lambda x: x[0] - 0.0005 * x[1].row.index, default=None)):
        return None
    return value_of([best[1]], certainty=min(1, best[0]))


def _number_candidates(printed: Printed) -> Iterator[tuple[float, Span]]:
    for label, roles in printed.all_labels(vocabulary(*_NUMBER_ROLES, "weak_date", "date")):
        phrase = label.row.phrase_at(label.start)
        begins_phrase = not any(map(str.isalpha, label.row.text[phrase.start : label.start]))
        for place, usual in printed.beside(label):
            is_titled = bool(roles & {"invoice", "credit_note"})
            filler = _BETWEEN_TITLE_AND_NUMBER.match(place.text)
            code = code_at(
                printed, place.part(filler.end()) if filler and place.part(filler.end()) else place
            )
            if not code:
                continue
            fills_phrase = code.end == place.end
            if "number" in roles:
                yield usual * (1 if fills_phrase or usual == 1 else 0.7), code
            elif is_titled and len(code.text) > 2 and (usual == 1 or fills_phrase):
                has_sign = bool(re.search("[#:]", label.row.text[label.end : phrase.end]))
                yield usual * (0.9 if usual == 1 or has_sign else 0.55), code
            elif "weak_number" in roles and begins_phrase and fills_phrase and len(code.text) > 2:
                yield usual * 0.45, code


def find_dates(printed: Printed) -> dict[str, Value]:
    order = printed.date_order[0]
    dated = [(row, date) for row, dates in printed.dates.items() for date in dates]
    repeats = Counter(date.read(order) for _, date in dated)
    found: dict[str, tuple[float, Row, PrintedDate]] = {}
    for row, date in dated:
        name, fit = _meaning_of(printed, row, date)
        if fit and name == "date":
            fit += 0.1 * bool(_TIME.search(row.text)) + 0.03 * min(3, repeats[date.read(order)])
            fit += 0.2 * bool(printed.labels(vocabulary("invoice", "number"), row))
            fit += 0.1 * (row.phrase_at(date.start) == row.span(date.start, date.end))
            fit -= 0.3 * (date.read(order).year < 1990) + 0.002 * min(50, row.index)
        if fit > found.get(name, (0.1,))[0]:
            found[name] = fit, row, date
    return {
        name: printed.date_value(row, date, min(1, fit + 0.2))
        for name, (fit, row, date) in found.items()
    }


def _meaning_of(printed: Printed, row: Row, date: PrintedDate) -> tuple[str, float]:
    others = [x for x in printed.dates[row] if x is not date]
    if any(
        _RANGE.fullmatch(row.text[min(x.end, date.end) : max(x.start, date.start)]) for x in others
    ):
        return "period", 0
    words, span = vocabulary(*_DATE_FITS, allows_typos=True), row.span(date.start, date.end)
    start = max([0, *(x.end for x in others if x.end <= date.start)])
    before = row.span(start, date.start).stripped(":：")
    phrase = (
        row.span(max(start, row.phrase_at(before.end - 1).start), before.end) if before else None
    )
    labels = [x for x in printed.labels(words, row) if phrase and x.span.shares_text_with(phrase)]
    if not labels and (phrase := next(printed.above(span, 2.8), None)):
        near = (x for x in printed.labels(words, phrase.row) if x.span.shares_text_with(phrase))
        is_header = not printed.dates[phrase.row] and len(phrase.text) < 30
        labels = [x for x in near if is_header and x.span.overlap(span) > -span.height]
    if not (labels and phrase):
        return "date", 0.5 if len(row.phrase_at(date.start).text) < 45 else 0.2
    roles = frozenset[str]().union(*(label.roles for label in labels[-3:]))
    if "due_date" in roles:
        return "due_date", 0.8 if len(phrase.text) < 40 else 0.5
    if "other_date" in roles and "date" not in roles:
        return "other", 0
    # An unknown word before "date" makes it the date of something else.
    is_qualified = any(map(str.isalpha, phrase.row.text[phrase.start : labels[-1].span.start]))
    return "date", 1 if "date" in roles else 0.4 if is_qualified else 0.7


def find_iban(printed: Printed) -> tuple[Value, bool] | None:
    """The first that is valid, or else the first that is labelled, with whether it is valid."""
    found = [
        (value_of([row.span(x.start, x.end)], x.value), x.is_valid)
        for row in printed.each_row()
        for x in find_ibans(row.text.replace("\t", " "))
        if x.is_valid or "IBAN" in row.text + printed.rows[row.index - 1].text
    ]
    return max(found, key=lambda x: x[1], default=None)


def tax_id_candidates(printed: Printed) -> Iterator[tuple[Span, str]]:
    """The seller's and the buyer's alike, each with its value."""
    for row in printed.each_row():
        yield from ((row.span(x.start, x.end), x.value) for x in find_vat_numbers(row.text))
        for label, _ in printed.labels(vocabulary("tax_id"), row):
            for place, usual in printed.beside(label):
                found = re.match(
                    r"[A-Z]{0,3}[ -]?[A-Z]?\d(?:[ ./-]?\d|[A-Z])+(?:-[A-Z]\b)?", place.text
                )
                if found and len(compact(found[0])) > 7 and usual > 0.8:
                    yield place.part(0, found.end()), compact(found[0])
                    break
