"""Sums in the capital numerals with which Chinese invoices guard their totals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal

_DIGITS = {
    c: n
    for n, forms in enumerate(["零", "壹", "贰貳", "叁參", "肆", "伍", "陆陸", "柒", "捌", "玖"])
    for c in forms
}
_PLACES: dict[str, int | Decimal] = {
    "拾": 10,
    "佰": 100,
    "仟": 1000,
    "角": Decimal("0.1"),
    "分": Decimal("0.01"),
}
_GROUPS = {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8, "圆": 1, "圓": 1, "元": 1}
_SUM = re.compile(
    f"[{''.join(_DIGITS)}拾][{''.join([*_DIGITS, *_PLACES, *_GROUPS])}]+(?<=[圆圓元角分])"
)


def find_capital_sums(text: str) -> Iterator[Decimal]:
    for found in _SUM.finditer("".join(text.split())):
        total, group, digit = Decimal(0), Decimal(0), None
        for character in found[0]:
            if character in _DIGITS:
                digit = _DIGITS[character]
            elif character in _PLACES:
                group, digit = group + (1 if digit is None else digit) * _PLACES[character], None
            else:
                total += (group + (digit or 0)) * _GROUPS[character]
                group, digit = Decimal(0), None
        yield total + group
