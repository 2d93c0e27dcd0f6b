"""Find the numbers in a text, and settle their decimal marks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from ocrtet_document.text.currencies import CURRENCY

_DIGITS = (
    r"\d{1,3}(?:,\d{2})+,\d{3}(?:\.\d{1,2})?"  # 12,34,567.89, as in India
    r"|[1-9]\d{0,2}(?P<group>[.,'’ ])\d{3}(?:(?P=group)\d{3}){0,4}(?:[.,]\d{1,4})?(?!\d)"
    r"|\d{1,12}(?:[.,] | [.,])\d{2}(?![\d.,]?\d)"  # a gap that a till prints beside the mark
    r"|\d{1,12}(?:[.,]\d{1,10})?"
    r"|(?<![^\s$£€-])\.\d{2}"
)
_NUMBER = re.compile(
    rf"(?<!\d)(?<!\d[.,/:])(?:{_DIGITS})(?![\d]|[.,/:]\d)(?P<no_cents>[.,][-–—]{{1,2}}(?!\d))?"
)
_SIGN = "[-−–]"
_BEFORE = re.compile(
    rf"(?P<open>\( ?)?(?P<early>(?<![\w-]){_SIGN} ?)?(?:(?P<currency>{CURRENCY})[ :]?)?"
    rf"(?P<late>(?<![-\d]){_SIGN} ?)?$"
)
_AFTER = re.compile(
    rf"(?P<minus>{_SIGN}(?![\w-]))?(?: ?(?P<currency>{CURRENCY})(?![A-Za-z]| ?\d))?"
    r"(?P<credit> ?CR\b)?(?P<close> ?\))?"
)
_IN_A_CODE = re.compile(r"[A-Za-z][A-Za-z/]")  # as in 11.39AM, where one letter would be a tax code
_PERCENT = re.compile(r"[ \t]?%")


@dataclass(frozen=True, slots=True)
class Number:
    start: int
    end: int
    """With its sign and its currency."""
    value: Decimal
    alternative: Decimal | None = None
    """What it means if its one mark is of the other kind, where nothing settles that."""
    currency: str | None = None
    """As printed."""
    is_percentage: bool = False
    has_cents: bool = False

    @property
    def is_money(self) -> bool:
        return (self.has_cents or bool(self.currency)) and not self.is_percentage


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The mark of nearly all the numbers that can be read in only one way, if there is one."""
    marks = Counter(
        found[1]
        for text in texts
        for found in re.finditer(r"\d([.,])\d\d(?![.,]?\d)", text)
        if not re.search(r"\d[.,]\d?$", text[max(0, found.start() - 3) : found.start()])
    )
    mark, count = marks.most_common(1)[0] if marks else (None, 0)
    return mark if count >= 0.75 * marks.total() else None


def find_numbers(text: str, decimal_mark: str | None) -> Iterator[Number]:
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        before = _BEFORE.search(text, max(0, start - 12), start)
        after = _AFTER.match(text, end)
        assert before and after  # both match an empty text
        sign, first = before["currency"], before.start()
        if sign and sign[0].isalpha() and text[: before.start("currency")][-1:].isalpha():
            # The end of a word, or a label that OCR joined to the sign, as in TOTAL$5.00.
            sign, first = ("$", before.end("currency") - 1) if sign[-1] == "$" else (None, start)
        is_bracketed = bool(before["open"] and after["close"])
        first += len(before["open"] or "") * (not is_bracketed and first < start)
        last = after.end() - len(after["close"] or "") * (not is_bracketed)
        digits = found[0].removesuffix(found["no_cents"] or "")
        value, alternative = _value_of(digits, decimal_mark)
        has_cents = bool(found["no_cents"] or re.search(r"[.,] ?\d\d$", digits))
        has_cents &= bool(after["currency"] or after["credit"]) or not _IN_A_CODE.match(text, end)
        # A dash with a space after it is a minus sign only if nothing stands close before it.
        dash = before["early"] or before["late"] or ""
        is_dash = dash.endswith(" ") and bool(text[:first].rpartition("\t")[2].strip(" :"))
        first += len(dash) * (is_dash and text[first] == dash[0])
        is_minus = (dash and not is_dash) or after["minus"] or after["credit"]
        factor = -1 if is_minus or (is_bracketed and has_cents) else 1
        yield Number(
            first,
            last,
            value * factor if value else value,
            alternative and alternative * factor,
            sign or after["currency"],
            bool(_PERCENT.match(text, end)),
            has_cents,
        )


def _value_of(digits: str, decimal_mark: str | None) -> tuple[Decimal, Decimal | None]:
    *groups, last = re.split(r"\D+", digits)
    marks = [mark.strip() or " " for mark in re.findall(r"\D+", digits)]
    whole, fractional = Decimal("".join([*groups, last])), Decimal(f"{''.join(groups) or 0}.{last}")
    if not marks or marks[-1] not in ".,":
        return whole, None
    if len(last) != 3 or marks[-1] != marks[0] or not 0 < int(groups[0] or 0) < 1000:
        return fractional, None
    if len(marks) > 1 or decimal_mark:
        return (fractional if marks == [decimal_mark] else whole), None
    return whole, fractional


def as_sum(value: Decimal) -> str:
    """With at least two decimals, and no exponent."""
    return f"{value:.2f}" if value == round(value, 2) else f"{value:f}"


def as_quantity(value: Decimal) -> str:
    return f"{value.normalize():f}"
