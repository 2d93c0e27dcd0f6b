"""IBANs and tax numbers, whose check digits tell whether they were read right."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from stdnum import iban, numdb, vatin
from stdnum.cn import uscc
from stdnum.es import nif
from stdnum.in_ import gstin

_IBAN_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=IBAN))([A-Z]{2}) ?\d\d")
_VAT = re.compile(
    r"(?<![A-Z0-9])(?:CHE[- ]?\d{3}[. ]?\d{3}[. ]?\d{3}|[A-Z]{2}[ -]?[A-Z]{0,2}(?:[ .]?\d){7,12}"
    r"(?:[ .]?B ?\d\d|[A-Z]{1,2}\b)?)(?![0-9])"
)


class Identifier(NamedTuple):
    start: int
    end: int
    value: str
    """Without spaces or punctuation."""
    is_valid: bool


def compact(text: str) -> str:
    return re.sub("[^A-Z0-9]", "", text.upper())


def find_ibans(text: str) -> Iterator[Identifier]:
    """All that have a country's length, whether or not their check digits hold."""
    for found in _IBAN_START.finditer(text):
        layout = numdb.get("iban").info(found[1])[0][1].get("bban")
        length = sum(map(int, re.findall(r"\d+", layout or "")))
        rest = re.compile(rf"(?:[ .-]?[A-Z0-9]){{{length}}}(?!\d)").match(text, found.end())
        if layout and rest and sum(map(str.isdigit, rest[0])) > length / 2:
            value = compact(found[0] + rest[0])
            yield Identifier(found.start(), rest.end(), value, iban.is_valid(value, False))


def find_vat_numbers(text: str) -> Iterator[Identifier]:
    """Those that begin with their country and are valid, and so need no label."""
    for found in _VAT.finditer(text):
        if is_valid_tax_id(value := compact(found[0])):
            yield Identifier(found.start(), found.end(), value, True)


def is_valid_tax_id(value: str) -> bool:
    """Only for kinds whose form is unmistakable, or a bare number might pass by chance."""
    if value.startswith("CHE"):
        return bool(vatin.is_valid(f"CH{value[2:]}MWST") or vatin.is_valid(f"{value}MWST"))
    if value[:2].isalpha() and len(value) > 9:
        return value[:2] in _VAT_COUNTRIES and bool(vatin.is_valid(value))
    is_spanish = len(value) == 9 and not value.isdigit() and nif.is_valid(value)
    return bool(is_spanish or gstin.is_valid(value) or uscc.is_valid(value))


_VAT_COUNTRIES = frozenset(
    "AT BE BG CY CZ DE DK EE EL ES FI FR GB HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK".split()  # noqa: SIM905
)
