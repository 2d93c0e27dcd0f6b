"""A document's tables as an Excel workbook. No cell ever becomes a formula.

A cell becomes a number only if it cannot be anything else. All others stay text, as printed.
"""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from ocrtet_client import BadInput
from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.struck import runs_of
from ocrtet_document.export.excel.amounts import amounts_of
from ocrtet_document.text.scripts import is_unspaced

_MAX_COLUMN_WIDTH = 60  # characters


def workbook(parts: Sequence[Part]) -> bytes:
    """One sheet for each table."""
    import xlsxwriter

    file, tables = io.BytesIO(), [part for part in parts if part.cells]
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:

        @cache
        def style(header: bool, pattern: str, is_struck: bool) -> Any:
            look = {"bold": header, "text_wrap": pattern == "@", "valign": "top"}
            return book.add_format(look | {"num_format": pattern, "font_strikeout": is_struck})

        for number, table in enumerate(tables, 1):
            _fill(book.add_worksheet(f"Table {number}, page {table.page}"), table, style)
        if not tables:
            book.add_worksheet("No tables")
    return file.getvalue()


def write_text(sheet: Any, row: int, column: int, text: str, look: Any) -> bool:
    """Return whether it failed, as a text does that is too long."""
    if re.fullmatch("<r>.*</r>", text, re.DOTALL):  # the library takes this for its own XML
        return bool(sheet.write_rich_string(row, column, look, text[:1], look, text[1:], look))
    return bool(text and sheet.write_string(row, column, text, look))


def _fill(sheet: Any, table: Part, style: Any) -> None:
    widths = [8] * table.columns
    for cell, amount in zip(table.cells, amounts_of(table.cells), strict=True):
        place, pieces = (cell.row, cell.column), list(runs_of(without_controls(cell.text)))
        text, is_struck = "".join(x for x, _ in pieces), len(pieces) == 1 and pieces[0][1]
        look = style(cell.header, amount.pattern if amount else "@", is_struck)
        if cell.row_span * cell.column_span > 1:
            last = cell.row + cell.row_span - 1, cell.column + cell.column_span - 1
            sheet.merge_range(*place, *last, "", look)
        if amount:
            failed = sheet.write_number(*place, amount.value, look)
        elif len(pieces) > 1:
            runs = (x for piece, struck in pieces for x in (style(cell.header, "@", struck), piece))
            failed = sheet.write_rich_string(*place, *runs, look)
        else:
            failed = write_text(sheet, *place, text, look)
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
