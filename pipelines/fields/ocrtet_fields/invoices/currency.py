"""The currency of the total. A sign that many countries use is settled by the rest of the page."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocrtet_client.fields import Value
from ocrtet_document.text.currencies import ALSO_WORDS, CURRENCY
from ocrtet_fields.invoices.figures import Figure
from ocrtet_fields.layout import Span, value_of
from ocrtet_fields.printed import Printed
from ocrtet_fields.vocabulary import currency_names

_DOLLARS = ["USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"]
_MEANINGS = {
    "$": _DOLLARS, "€": ["EUR"], "£": ["GBP"], "¥": ["CNY", "JPY"], "￥": ["CNY", "JPY"],
    "元": ["CNY"], "RMB": ["CNY"], "円": ["JPY"], "₹": ["INR"], "Rs": ["INR", "PKR", "LKR"],
    "RM": ["MYR"], "Rp": ["IDR"], "kr": ["SEK", "NOK", "DKK"], "Kr": ["SEK", "NOK", "DKK"],
    "Fr": ["CHF"], "SFr": ["CHF"], "zł": ["PLN"], "Kč": ["CZK"], "Ft": ["HUF"], "lei": ["RON"],
    "₩": ["KRW"], "원": ["KRW"], "₽": ["RUB"], "руб": ["RUB"], "₺": ["TRY"], "₱": ["PHP"],
    "₪": ["ILS"], "฿": ["THB"], "₫": ["VND"], "₴": ["UAH"], "грн": ["UAH"], "₦": ["NGN"],
    "US$": ["USD"], "C$": ["CAD"], "CA$": ["CAD"], "A$": ["AUD"], "AU$": ["AUD"], "NZ$": ["NZD"],
    "S$": ["SGD"], "HK$": ["HKD"], "NT$": ["TWD"], "R$": ["BRL"], "MX$": ["MXN"],
}  # fmt: skip
_COUNTRY_SIGNS = {
    "CAD": r"\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b|\b(?:HST|QST|TVQ|Canada)\b",
    "AUD": r"\b(?:ABN|Australia)\b",
    "NZD": "New Zealand",
    "SGD": "Singapore",
    "MXN": r"\b(?:RFC|México)\b",
    "INR": r"\b(?:GSTIN|India)\b",
    "JPY": "[\u3040-\u30ff]{2}",
    "CNY": "发票|人民币|合计|金额",
}
_STANDING_ALONE = re.compile(rf"(?<![A-Za-z]){CURRENCY}(?![A-Za-z])")


class _Mention(NamedTuple):
    span: Span
    codes: Sequence[str]
    weight: float


def find_currency(
    printed: Printed, figures: Sequence[Figure], total: Figure | None
) -> tuple[Value, bool] | None:
    """Also return whether it is printed more than once, and no other currency is."""
    mentions = list(_mentions(printed, figures, total))
    if not mentions:
        return None
    weights = defaultdict[tuple[str, ...], float](float)
    for mention in mentions:
        weights[tuple(mention.codes)] += mention.weight
    codes = list(max(weights, key=weights.__getitem__))
    span = max((x for x in mentions if list(x.codes) == codes), key=lambda x: x.weight).span
    if len(codes) > 1:
        named = [code for code in codes if (code,) in weights]
        placed = [x for x in codes if re.search(_COUNTRY_SIGNS.get(x, "(?!)"), printed.text)]
        placed += ["USD"] * (printed.has_us_address and "USD" in codes)
        codes = named or placed or codes
    value = value_of([span], codes[0], 1 if len(codes) == 1 else 0.6)
    value.alternatives = codes[1:]
    is_only = all(codes[0] in mention.codes for mention in mentions)
    return value, is_only and len(codes) == 1 and len(mentions) > 1


def _mentions(
    printed: Printed, figures: Sequence[Figure], total: Figure | None
) -> Iterator[_Mention]:
    rows_with_sums = {figure.span.row for figure in figures}
    for row in printed.each_row():
        attached = {(x.start, x.end) for x in printed.numbers[row] if x.currency and x.is_money}
        weight = 20 if total and row is total.span.row else 1 if row in rows_with_sums else 0.3
        for found in _STANDING_ALONE.finditer(row.text):
            sign, span = found[0].rstrip("."), row.span(*found.span())
            if sign * 2 in row.text:  # a row of marks that hide a card's number
                continue
            has_amount = any(start <= found.start() < end for start, end in attached)
            is_code = len(sign) == 3 and sign.isupper() and sign.isalpha() and sign != "RMB"
            codes = [sign] if is_code else _MEANINGS.get(sign, _DOLLARS if "$" in sign else [])
            # Without an amount, most abbreviations and rare codes are something else.
            is_known = (
                not sign.isalpha()
                or sign in ("RM", "RMB")
                or any(sign in x for x in _MEANINGS.values())
            )
            has_cents = any(
                x.has_cents and x.start <= found.start() < x.end for x in printed.numbers[row]
            )
            if codes and (
                has_cents or (is_known and sign not in ALSO_WORDS) or (has_amount and weight > 1)
            ):
                yield _Mention(span, codes, weight * (1 if has_amount else 0.5))
        for span, roles in printed.labels(currency_names(), row):
            yield _Mention(span, sorted(roles), weight * 0.5)
