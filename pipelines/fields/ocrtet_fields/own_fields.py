"""The fields of a user's schema: each is a value of its type, beside one of its labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ocrtet_client.fields import Pair, Value
from ocrtet_document.boxes import bounds
from ocrtet_document.fields.schema import FieldSpec, FieldType, Schema
from ocrtet_fields.findings import Findings
from ocrtet_fields.invoices.references import code_at
from ocrtet_fields.layout import Span, value_of
from ocrtet_fields.printed import SEPARATORS, Printed
from ocrtet_fields.values.identifiers import find_ibans
from ocrtet_fields.values.numbers import as_quantity
from ocrtet_fields.vocabulary import Vocabulary, bare, find_text

_MAX_OFFSET = 6  # characters that may stand before a value, as "EUR" or "No." do
_ANSWER_CERTAINTY = 0.5


def add_own_fields(
    found: Findings, printed: Printed, schema: Schema, answers: Mapping[str, Sequence[str]]
) -> None:
    """`answers` are what a vision-language model said for each field, on any page."""
    names = {name: spec.labels or [name] for name, spec in schema.fields.items()}
    words = Vocabulary(names)
    labels = list(printed.all_labels(words))
    for name, spec in schema.fields.items():
        if spec.type == "checkbox":
            value = _tick(found, Vocabulary({name: names[name]}))
        else:
            own = (label.span for label in labels if name in label.roles)
            candidates = [
                x for label in own for x in _beside(printed, label, spec, words, found.pairs)
            ]
            value = max(candidates, key=lambda x: x[0], default=(0, None))[1]
            value = value or next(_answered(printed, spec, answers.get(name, [])), None)
        if not value or (name in found.fields and found.fields[name].value == value.value):
            continue  # a built-in field of that name keeps its proof
        found.fields[name] = value
        found.forget(name)
        if spec.type == "iban":
            found.add_check("check_digits", next(find_ibans(value.value)).is_valid, [name])


def _beside(
    printed: Printed, label: Span, spec: FieldSpec, words: Vocabulary, pairs: Sequence[Pair]
) -> Iterator[tuple[float, Value]]:
    """A label counts most where it is a whole phrase, and least in the midst of a sentence."""
    row, phrase = label.row, label.row.phrase_at(label.start)
    follows = row.text[label.end : phrase.end].lstrip(" .#)")
    is_closed = not follows or follows[0] in ":："
    fit = (
        1
        - 0.4 * any(map(str.isalpha, row.text[phrase.start : label.start]))
        - 0.2 * (not is_closed)
    )
    for place, usual in printed.beside(label):
        others = [
            x.span for x in printed.labels(words, place.row) if x.span.shares_text_with(place)
        ]
        others = [
            x
            for x in others
            if x.end == place.end or place.row.text[x.end : x.end + 2].strip()[:1] in ":："
        ]
        place = place.row.span(place.start, min([place.end, *(x.start for x in others)]))
        if spec.type == "text" and (
            (not is_closed and fit < 0.7) or place.text.endswith((":", "："))
        ):
            return
        if place and (value := _read(printed, place, spec.type, usual * fit)):
            yield usual * fit, _with_further_lines(value, pairs) if spec.type == "text" else value


def _read(printed: Printed, place: Span, kind: FieldType, certainty: float) -> Value | None:
    row, latest = place.row, min(place.end - 1, place.start + _MAX_OFFSET)
    if kind == "date":
        date = next((x for x in printed.dates[row] if place.start <= x.start < place.end), None)
        return printed.date_value(row, date, certainty) if date else None
    if kind == "iban":
        iban = next(find_ibans(row.text[place.start :].replace("\t", " ")), None)
        return iban and value_of(
            [row.span(place.start + iban.start, place.start + iban.end)], iban.value, certainty
        )
    if kind in ("amount", "number"):
        numbers = (x for x in printed.numbers[row] if place.start < x.end and x.start <= latest)
        if not (
            number := next((x for x in numbers if kind == "number" or not x.is_percentage), None)
        ):
            return None
        value = printed.sum_value(row, number, certainty)
        if kind == "number":
            value.value = as_quantity(number.value)
        return value
    span = (
        code_at(printed, place) if kind == "code" else place.stripped(SEPARATORS.replace(".", ""))
    )
    return value_of([span], certainty=certainty) if span else None


def _with_further_lines(value: Value, pairs: Sequence[Pair]) -> Value:
    """A form's pair knows where a value of several lines ends."""
    top = bounds([value.box]).top
    for other in (pair.value for pair in pairs if pair.value.page == value.page):
        is_lower = bounds([other.box]).bottom > bounds([value.box]).bottom + 2
        if (
            is_lower
            and other.text.startswith(value.text)
            and abs(bounds([other.box]).top - top) < 3
        ):
            return other.model_copy(update={"verified": False})
    return value


def _tick(found: Findings, words: Vocabulary) -> Value | None:
    def share(label: str) -> float:
        return max((x.end - x.start for x in words.find(label)), default=0) / max(1, len(label))

    box = max(found.checkboxes, key=lambda x: share(x.label), default=None)
    if not box or not share(box.label):
        return None
    state, sign = ("true", "☒") if box.checked else ("false", "☐")
    return Value(value=state, text=sign, confidence=0.9, page=box.page, box=box.box)


def _answered(printed: Printed, spec: FieldSpec, answers: Sequence[str]) -> Iterator[Value]:
    """The model only points. The value is read from the page, where its answer must stand."""
    for answer in (x for x in answers if len(bare(x)) > 1):
        for row in printed.each_row():
            place = find_text(row.text, answer)
            if place and (value := _read(printed, row.span(*place), spec.type, _ANSWER_CERTAINTY)):
                yield value
