"""Parse one printed number, and give its value and a number format for either decimal mark."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from ocrtet_document.text.currencies import ALSO_WORDS, CURRENCY

MAX_INTEGER_DIGITS = 9  # a longer run of digits is an account or telephone number
_MAX_DIGITS = 15  # a spreadsheet rounds any more
_MAX_LENGTH = 40  # characters
_MINUS = "-−–"
_SPACES = re.compile("[\u00a0\u2007\u2009\u202f]")
# Only these pieces can stand around the digits, so no other text reaches a number format.
_AFFIX = rf"(?:{CURRENCY}|[{_MINUS}+()%％ ])*"
_PARTS = re.compile(
    rf"(?P<before>{_AFFIX})(?P<digits>\.?[0-9](?:[0-9.,'’ ]*[0-9])?)"
    rf"(?P<dash>[.,][{_MINUS}—]{{1,2}})?(?P<after>{_AFFIX})"
)
# The orders in which they may come, with C for a currency and N for the digits.
_ORDERS = re.compile(
    r"[-+]?(?:C?N|N[C%])|C[-+]N|C?N-|N-[C%]|N[C%]-|\((?:C?N|N[C%])\)|C\(N\)|\(N\)[C%]"
)
_PIECE = re.compile(rf"({CURRENCY})|\S")
_INDIAN = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores: 12,34,567
_GROUPED = "[1-9][0-9]{0,2}(?:%s[0-9]{3})+"
_FORMS = {
    mark: re.compile(
        rf"(0|[1-9][0-9]*|{'|'.join(_GROUPED % x for x in separators)}{more})(?:[{mark}]([0-9]+))?"
    )
    for mark, separators, more in (
        (".", (",", " ", "['’]"), f"|{_INDIAN}|"),  # the whole part may be missing, as in .05
        (",", (r"\.", " ", "['’]"), ""),
    )
}


class Amount(NamedTuple):
    value: float
    pattern: str
    """A number format that shows it as printed, but with the spreadsheet's own two marks."""


@dataclass(frozen=True, slots=True)
class Numeral:
    digits: str
    """With their marks, and without anything before or after them."""
    order: str
    """What is printed, such as `(CN)`: C stands for the currency, and N for the digits."""
    currency: str
    amounts: dict[str, Amount]
    """What it means with each decimal mark that its form allows."""

    @property
    def is_bare(self) -> bool:
        return self.order == "N"

    @property
    def has_unit(self) -> bool:
        return "C" in self.order or "%" in self.order

    @property
    def is_ambiguous(self) -> bool:
        """Whether its value depends on the decimal mark, as that of 14.000 does."""
        return len(set(self.amounts.values())) > 1

    @property
    def decimal_mark(self) -> str | None:
        """The only one that its form allows, if there is just one."""
        return next(iter(self.amounts)) if len(self.amounts) == 1 else None


def numeral_of(text: str) -> Numeral | None:
    """None for all that is no amount by its form alone, such as a date, a code or a range."""
    if len(text) > _MAX_LENGTH or not (found := _PARTS.fullmatch(_SPACES.sub(" ", text))):
        return None
    before, digits, dash, after = (part or "" for part in found.groups())
    order = f"{_order_of(before)}N{_order_of(after)}"
    currency = next((x[1] for x in _PIECE.finditer(f"{before} {after}") if x[1]), "")
    if not _ORDERS.fullmatch(order) or _is_code(before, digits, dash, order, currency):
        return None
    amounts = {
        mark: amount
        for mark in dash[:1] or _FORMS
        if (form := _FORMS[mark].fullmatch(digits))
        and not (dash and form[2])  # in 12,- the dash stands for the decimals
        and (amount := _amount(before, form[1], form[2] or "", dash, after))
    }
    return Numeral(digits, order, currency, amounts) if amounts else None


def _order_of(affix: str) -> str:
    pieces = "".join("C" if piece[1] else piece[0] for piece in _PIECE.finditer(affix))
    return re.sub(f"[{_MINUS}]", "-", pieces).replace("％", "%")


def _is_code(before: str, digits: str, dash: str, order: str, currency: str) -> bool:
    """Whether it could as well be a telephone number, a year or an article's code."""
    has_cents = bool(dash or re.search(r"[.,][0-9]{2}$", digits))
    if currency:
        is_prefix = bool(re.search(rf"[A-Za-z][{_MINUS}]?$", before)) and digits.isdecimal()
        return is_prefix or (currency in ALSO_WORDS and not (has_cents or len(digits) > 4))
    if has_cents or "%" in order:
        return False
    if digits.isdecimal():
        is_year = order == "(N)" and re.fullmatch("(?:19|20)..", digits)
        return bool(is_year or len(digits) > MAX_INTEGER_DIGITS or order == "+N" or " " in before)
    has_decimals = re.search(r"[.,][0-9]+$", digits)
    return (" " in digits and not has_decimals) or (order == "+N" and digits.count(".") > 1)


def _amount(before: str, whole: str, fraction: str, dash: str, after: str) -> Amount | None:
    integer = re.sub("[^0-9]", "", whole)
    if len(integer + fraction) > _MAX_DIGITS:
        return None
    signs = _order_of(before + after)
    value = Decimal(f"0{integer}.{fraction}").scaleb(-2 * ("%" in signs))
    if re.fullmatch(_INDIAN, whole):
        places = re.sub("[0-9]", "#", whole[:-1]).replace(",", r"\,") + "0"
    else:
        places = "#,##0" if integer != whole else "0" if whole else "#"
    places += ("." + "0" * len(fraction)) * bool(fraction) + _literal(dash)
    printed = _literal(before) + places + _literal(after)
    if not (value and re.search("[-(]", signs)):
        return Amount(float(value), printed)
    if (before, after) == ("-", ""):
        return Amount(-float(value), places)
    # A format's second section is for negative numbers, and shows no minus of its own.
    before, after = (re.sub(f"[{_MINUS}()]", "", affix) for affix in (before, after))
    positive = _literal(before.lstrip()) + places + _literal(after.rstrip())
    return Amount(-float(value), f"{positive};{printed}")


def _literal(affix: str) -> str:
    """In quotes, but for the percent sign, which makes the format show hundredths."""
    return "%".join(f'"{piece}"' if piece else "" for piece in re.split("[%％]", affix))
