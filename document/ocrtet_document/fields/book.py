"""Many documents' fields as tables: a row for each document, item, pair or tick."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from ocrtet_client import BadInput
from ocrtet_client.errors import describe_invalid
from ocrtet_client.fields import Extraction, Value
from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.csv import rows_as_csv
from ocrtet_document.export.excel.workbook import write_text

_USUAL_ORDER = ("seller", "buyer", "number", "date", "due_date", "currency", "net", "tax", "total")
_ITEM_TYPES = {
    "description": "text",
    "quantity": "number",
    "unit_price": "amount",
    "amount": "amount",
}
_EXCEL_DIGITS = 15
_MAX_COLUMN_WIDTH = 50  # characters
_UNVERIFIED_COLOUR = "#FFF2CC"


class Entry(BaseModel):
    """One document. It has either a `result` or an `error`."""

    file: str
    result: Extraction | None = None
    error: str | None = None


class _Cell(NamedTuple):
    text: str = ""
    type: str = "text"
    is_unverified: bool = False


Table = list[list[_Cell]]


def workbook(entries: Sequence[Entry]) -> bytes:
    """Sums and dates are real ones, and unverified values are yellow."""
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        patterns = {
            "text": "@",
            "amount": "#,##0.00####",
            "number": "General",
            "date": "yyyy-mm-dd",
        }
        looks = {
            (kind, is_marked): book.add_format(
                {"num_format": pattern} | ({"bg_color": _UNVERIFIED_COLOUR} if is_marked else {})
            )
            for kind, pattern in patterns.items()
            for is_marked in (False, True)
        }
        bold = book.add_format({"bold": True})
        for name, table in _tables(entries).items():
            _fill(sheet := book.add_worksheet(name), table, looks)
            for column, cell in enumerate(table[0]):
                write_text(sheet, 0, column, without_controls(cell.text), bold)
    return file.getvalue()


def csv_files(entries: Sequence[Entry]) -> dict[str, bytes]:
    """By the name of the sheet that each stands for. The first is that of the documents."""
    return {
        name: rows_as_csv([[cell.text for cell in row] for row in table]).encode("utf-8-sig")
        for name, table in _tables(entries).items()
    }


def export_entries(data: bytes, format: str) -> bytes:
    """From a JSON list of entries. Run it in a worker: the list is untrusted."""
    try:
        entries = TypeAdapter(list[Entry]).validate_json(data)
    except ValidationError as error:
        raise BadInput(
            f"The body is no list of files and their results ({describe_invalid(error)})."
        ) from None
    return workbook(entries) if format == "xlsx" else csv_files(entries)["Documents"]


def _tables(entries: Sequence[Entry]) -> dict[str, Table]:
    results = [(_Cell(entry.file), entry.result) for entry in entries if entry.result]
    items = [
        [file, *_cells(item, _ITEM_TYPES), _unverified(item)]
        for file, result in results
        for item in result.items
    ]
    pairs = [
        [file, _Cell(x.label.text), _Cell(x.value.value, is_unverified=not x.value.verified)]
        for file, result in results
        for x in result.pairs
    ]
    ticks = [
        [file, _Cell(x.label), _Cell("yes" if x.checked else "no", is_unverified=True)]
        for file, result in results
        for x in result.checkboxes
    ]
    tables = {"Documents": list(_documents(entries))}
    tables["Items"] = [_header("file", *_ITEM_TYPES, "unverified"), *items]
    tables |= {"Pairs": [_header("file", "label", "value"), *pairs]} if pairs else {}
    return tables | ({"Checkboxes": [_header("file", "label", "checked"), *ticks]} if ticks else {})


def _documents(entries: Sequence[Entry]) -> Iterator[list[_Cell]]:
    results = [entry.result for entry in entries if entry.result]
    present = dict.fromkeys(name for result in results for name in (*result.types, *result.fields))
    names = [name for name in dict.fromkeys([*_USUAL_ORDER, *present]) if name in present]
    yield _header("file", "schema", *names, "unverified", "warnings", "error")
    for entry in entries:
        result = entry.result or Extraction(schema="", pages=[])
        cells = _cells(result.fields, {name: result.types.get(name, "text") for name in names})
        notes = dict.fromkeys(f"{x.code}: {x.detail}" for x in result.warnings)
        yield [
            *(_Cell(entry.file), _Cell(result.schema_name), *cells, _unverified(result.fields)),
            *(_Cell("\n".join(list(notes)[:20])), _Cell(entry.error or "")),
        ]


def _header(*names: str) -> list[_Cell]:
    return list(map(_Cell, names))


def _cells(values: Mapping[str, Value], types: Mapping[str, str]) -> list[_Cell]:
    return [
        _Cell(values[name].value, kind, not values[name].verified) if name in values else _Cell()
        for name, kind in types.items()
    ]


def _unverified(values: Mapping[str, Value]) -> _Cell:
    """CSV has no colours, and a column can be filtered."""
    return _Cell(", ".join(name for name, value in values.items() if not value.verified))


def _fill(sheet: Any, table: Table, looks: Mapping[tuple[str, bool], Any]) -> None:
    for row, cells in enumerate(table[1:], 1):
        for column, cell in enumerate(cells):
            value = _typed(cell)
            look = looks["text" if value is None else cell.type, cell.is_unverified]
            if value is None:
                failed = write_text(sheet, row, column, without_controls(cell.text), look)
            else:
                failed = sheet.write(row, column, value, look)
            if failed:
                raise BadInput("The fields are too many or too long for Excel; ask for CSV.")
    for column, entries in enumerate(zip(*table, strict=True)):
        width = max(len(cell.text) for cell in entries) + 4
        sheet.set_column(column, column, min(width, _MAX_COLUMN_WIDTH))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table) - 1, len(table[0]) - 1)


def _typed(cell: _Cell) -> Decimal | date | None:
    """None for text, and for whatever Excel would change."""
    if cell.type in ("amount", "number") and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell.text):
        return Decimal(cell.text) if sum(map(str.isdigit, cell.text)) <= _EXCEL_DIGITS else None
    with suppress(ValueError):
        if cell.type == "date" and (day := date.fromisoformat(cell.text)).year > 1900:
            return day
    return None
