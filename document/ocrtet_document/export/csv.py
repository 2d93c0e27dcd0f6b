"""A document's tables as CSV, in which no text can become a formula in a spreadsheet.

Where the decimal mark is a comma, Excel splits rows at semicolons, and pasted text is split at
tabs. Our quotes then stand in the middle of its fields and protect nothing. So a field can begin
after any semicolon, tab or line break inside a cell, and can run on into the next cells.
"""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import dropwhile

from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.struck import with_tildes

_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes UTF-8 for the system's own encoding
_SIGNS = ("=", "+", "-", "@")
_AMOUNT = re.compile(r"[-+]?[$€£¥]? ?[0-9][0-9.,' ]*[%$€£¥]?")
_OTHER_SEPARATORS = (re.compile("([;\n])"), re.compile("([\t\n])"))


def comma_separated(parts: Sequence[Part]) -> str:
    """With an empty line between tables. A cell that spans others has its text in the first."""
    texts = []
    for table in (part for part in parts if part.cells):
        rows = [[""] * table.columns for _ in range(table.row_count)]
        for cell in table.cells:
            rows[cell.row][cell.column] = with_tildes(cell.text)
        texts.append(rows_as_csv(rows))
    return _BYTE_ORDER_MARK * bool(texts) + "\r\n".join(texts)


def rows_as_csv(rows: Sequence[Sequence[str]]) -> str:
    file = io.StringIO()
    plain, quoting = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_ALL)
    for row in rows:
        guarded = [_guarded(without_controls(cell)) for cell in row]
        (quoting if _needs_quotes(guarded) else plain).writerow(guarded)
    return file.getvalue()


def _guarded(cell: str) -> str:
    """With an apostrophe wherever a formula could begin. Plain amounts stay as they are.

    `cell` holds no control characters but tabs and newlines.
    """
    # Dashes alone are how tables print "nothing".
    cell = "'" * (_is_formula(cell) and bool(cell.strip("-"))) + cell
    for separator in _OTHER_SEPARATORS:
        first, *rest = separator.split(cell)
        cell = first + "".join("'" * _is_formula(piece) + piece for piece in rest)
    return cell


def _needs_quotes(row: Sequence[str]) -> bool:
    """Whether an amount's sign could begin a formula that takes in the next cell.

    Split at semicolons, `-1,2+A1` is a formula, and `"-1","2+A1"` is none.
    """
    pieces = [row[0], *(piece for cell in row for piece in re.split("[;\t]", cell)[1:])]
    return len(row) > 1 and any(_as_parsed(piece).startswith(_SIGNS) for piece in pieces)


def _is_formula(field: str) -> bool:
    parsed = _as_parsed(field)
    return parsed.startswith(_SIGNS) and not _AMOUNT.fullmatch(parsed)


def _as_parsed(field: str) -> str:
    """With full-width signs as plain ones, and without what an import may skip at the start."""
    return "".join(dropwhile(_may_be_skipped, unicodedata.normalize("NFKC", field)))


def _may_be_skipped(character: str) -> bool:
    return character in ' "\ufffd' or not character.isprintable()
