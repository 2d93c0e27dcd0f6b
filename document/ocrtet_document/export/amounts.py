"""Which cells of a table are numbers beyond doubt. All others stay text, exactly as printed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ocrtet_client import Cell

_LONGEST_WHOLE = 9  # digits with no separator: more are an account's or a telephone's number
_MOST_DIGITS = 15  # that a spreadsheet holds
# By the decimal mark.
_FORMS = {
    ".": re.compile(r"([-−]?)(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[,' ’][0-9]{3})+)(?:\.([0-9]+))?"),
    ",": re.compile(r"([-−]?)(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[.' ’][0-9]{3})+)(?:,([0-9]+))?"),
}


class Amount(NamedTuple):
    value: float
    pattern: str
    """A number format that shows the digits that were printed."""


def amounts_of(cells: Sequence[Cell]) -> list[Amount | None]:
    """1,234 is a number only if other cells of its table show what the comma means."""
    readings = [{mark: x for mark in _FORMS if (x := _read(cell.text, mark))} for cell in cells]
    marks = {
        mark
        for cell, found in zip(cells, readings, strict=True)
        for mark in found
        if len(found) == 1 and re.search(r"[.,][0-9]{2}$|[.,].*[.,]|^0[.,]", cell.text)
    }
    # Where one cell of a column is a code, such as 00412, so are the others.
    codes = {
        cell.column
        for cell in cells
        if re.fullmatch(rf"0[0-9]+|[0-9]{{{_LONGEST_WHOLE + 1},}}", cell.text)
    }
    amounts: list[Amount | None] = []
    for cell, found in zip(cells, readings, strict=True):
        if len(marks) == 1 and len(set(found.values())) > 1:
            found = {mark: found[mark] for mark in marks}
        is_odd = len(found) == 1 and ("," in found or marks == {","}) and not marks >= found.keys()
        is_code = cell.column in codes and cell.text.isdecimal()
        values = set(found.values())
        amounts.append(
            values.pop() if len(values) == 1 and not (cell.header or is_code or is_odd) else None
        )
    return amounts


def _read(text: str, mark: str) -> Amount | None:
    if not (found := _FORMS[mark].fullmatch(text)):
        return None
    sign, whole, fraction = found[1], re.sub("[^0-9]", "", found[2]), found[3] or ""
    is_grouped = whole != found[2]
    if len(whole + fraction) > _MOST_DIGITS or (
        not fraction and (" " in text or (not is_grouped and len(whole) > _LONGEST_WHOLE))
    ):
        return None
    value = float(f"{'-' * bool(sign)}{whole}.{fraction}0")
    pattern = ("#,##0" if is_grouped else "0") + ("." + "0" * len(fraction)) * bool(fraction)
    return None if sign and not value else Amount(value, pattern)
