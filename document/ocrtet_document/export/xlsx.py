"""A document's tables as an Excel workbook. No cell ever becomes a formula.

A cell becomes a number only if it cannot be anything else. All others stay text, as printed.
"""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ocrtet_client import BadInput, Cell
from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.parts import Part
from ocrtet_document.text.scripts import is_unspaced

_MAX_COLUMN_WIDTH = 60  # characters
_MAX_INTEGER_DIGITS = 9  # a longer run of digits is an account or telephone number
_MAX_DIGITS = 15  # a spreadsheet rounds any more
# The forms of a number, for each decimal mark.
_FORMS = {
    ".": re.compile(r"([-−]?)(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[,' ’][0-9]{3})+)(?:\.([0-9]+))?"),
    ",": re.compile(r"([-−]?)(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[.' ’][0-9]{3})+)(?:,([0-9]+))?"),
}


class Amount(NamedTuple):
    value: float
    pattern: str
    """A number format that shows the digits that were printed."""


def workbook(parts: Sequence[Part]) -> bytes:
    """One sheet for each table."""
    import xlsxwriter

    file, tables = io.BytesIO(), [part for part in parts if part.cells]
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:

        @cache
        def style(header: bool, pattern: str) -> Any:
            look = {"bold": header, "text_wrap": pattern == "@", "valign": "top"}
            return book.add_format(look | {"num_format": pattern})

        for number, table in enumerate(tables, 1):
            _fill(book.add_worksheet(f"Table {number}, page {table.page}"), table, style)
        if not tables:
            book.add_worksheet("No tables")
    return file.getvalue()


def _fill(sheet: Any, table: Part, style: Any) -> None:
    widths = [8] * table.columns
    for cell, amount in zip(table.cells, amounts_of(table.cells), strict=True):
        place, look = (cell.row, cell.column), style(cell.header, amount.pattern if amount else "@")
        text = without_controls(cell.text)
        if cell.row_span * cell.column_span > 1:
            last = cell.row + cell.row_span - 1, cell.column + cell.column_span - 1
            sheet.merge_range(*place, *last, "", look)
        if amount:
            failed = sheet.write_number(*place, amount.value, look)
        elif re.fullmatch("<r>.*</r>", text, re.DOTALL):  # the library takes this for its own XML
            failed = sheet.write_rich_string(*place, *text.partition("r"), look)
        else:
            failed = text and sheet.write_string(*place, text, look)
        if failed:
            raise BadInput(
                f"A table on page {table.page} is too large for Excel; ask for format=csv."
            )
        if cell.column_span == 1:
            width = len(text) + sum(map(is_unspaced, text)) + 2
            widths[cell.column] = max(widths[cell.column], min(width, _MAX_COLUMN_WIDTH))
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    if table.runs_right_to_left:
        sheet.right_to_left()
    sheet.freeze_panes(table.header_rows, 0)


def amounts_of(cells: Sequence[Cell]) -> list[Amount | None]:
    """1,234 is a number only if other cells of its table show what the comma means."""
    readings = [{mark: x for mark in _FORMS if (x := _parse(cell.text, mark))} for cell in cells]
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
        if re.fullmatch(rf"0[0-9]+|[0-9]{{{_MAX_INTEGER_DIGITS + 1},}}", cell.text)
    }
    amounts: list[Amount | None] = []
    for cell, found in zip(cells, readings, strict=True):
        if len(marks) == 1 and len(set(found.values())) > 1:
            found = {mark: found[mark] for mark in marks}
        # Its decimal mark is not the table's, or is a comma that no other cell confirms.
        clashes = len(found) == 1 and ("," in found or marks == {","}) and not marks >= found.keys()
        is_code = cell.column in codes and cell.text.isdecimal()
        values = set(found.values())
        amounts.append(
            values.pop() if len(values) == 1 and not (cell.header or is_code or clashes) else None
        )
    return amounts


def _parse(text: str, mark: str) -> Amount | None:
    if not (found := _FORMS[mark].fullmatch(text)):
        return None
    sign, whole, fraction = found[1], re.sub("[^0-9]", "", found[2]), found[3] or ""
    is_grouped = whole != found[2]
    if len(whole + fraction) > _MAX_DIGITS or (
        not fraction and (" " in text or (not is_grouped and len(whole) > _MAX_INTEGER_DIGITS))
    ):
        return None
    value = float(f"{'-' * bool(sign)}{whole}.{fraction}0")
    pattern = ("#,##0" if is_grouped else "0") + ("." + "0" * len(fraction)) * bool(fraction)
    return None if sign and not value else Amount(value, pattern)
