"""CommonMark with pipe tables. Recognised text is escaped, so that it never becomes markup."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence

from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.struck import runs_of, with_tildes
from ocrtet_document.export.html import table_markup

_INLINE = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_NUMBER = re.compile(r"\d{1,3}[.)]")
_NOTES = {"page_header": "page header", "page_footer": "page footer"}


def markdown(parts: Sequence[Part]) -> str:
    return without_controls("\n\n".join(_blocks(parts))) + "\n" * bool(parts)


def _escaped(text: str) -> str:
    pieces = [
        (_INLINE.sub(r"\\\g<0>", piece), is_struck)
        for piece, is_struck in runs_of(" ".join(text.split()))
    ]
    around = [" ", *(piece for piece, _ in pieces), " "]
    text = "".join(
        _struck(piece, around[n][-1], around[n + 2][0]) if is_struck else piece
        for n, (piece, is_struck) in enumerate(pieces)
    )
    # Many viewers set what lies between two dollar signs as a formula.
    return text.replace("$", r"\$") if text.count("$") > 1 else text


def _struck(text: str, before: str, after: str) -> str:
    """Tildes do not count between a letter and a sign, as in `~~12%~~off`, or beside a tilde."""
    edges = (before, text[0]), (after, text[-1])
    if all(
        outer == " " or (inner.isalnum() and outer not in "~\\") or outer in ".,;:()"
        for outer, inner in edges
    ):
        return f"~~{text}~~"
    return f"<del>{text}</del>"


def _blocks(parts: Sequence[Part]) -> Iterator[str]:
    page, indents, numbers = None, [0], [""]
    for part in parts:
        if part.page != page and parts[0].page != parts[-1].page:
            yield f"<!-- page {part.page} -->"
            indents, numbers = [0], [""]
        page = part.page
        if part.kind != "list_item":
            indents, numbers = [0], [""]
            yield _block(part)
            continue
        depth = min(max(part.level, 1), len(indents)) - 1
        before, is_number = numbers[depth], _NUMBER.fullmatch(part.marker) and part.marker[0] != "0"
        # A viewer counts on from a list's first number, and would hide a skipped one.
        if is_number and (not before or int(part.marker[:-1]) == int(before[:-1]) + 1):
            marker, text = part.marker, _paragraph(part.text)
        else:
            marker, text = "-", _paragraph(f"{part.marker} {part.text}")
        yield f"{' ' * indents[depth]}{marker} {text}"
        indents[depth + 1 :] = [indents[depth] + len(marker) + 1]
        numbers[depth:] = [marker.strip("-"), ""]


def _block(part: Part) -> str:
    if part.kind == "heading":
        return "#" * part.heading_level + " " + _escaped(part.text).replace("#", r"\#")
    if part.kind == "table":
        return _table(part)
    if part.kind == "code":
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", part.text)), default=0))
        return f"{fence}\n{with_tildes(part.text)}\n{fence}"
    if part.kind in _NOTES:
        return _comment(f"{_NOTES[part.kind]}: {with_tildes(part.text)}")
    if part.kind in ("figure", "formula", "watermark"):
        return f"<!-- {part.kind} -->\n\n{_paragraph(part.text)}".rstrip()
    return _paragraph(part.text)


def _paragraph(text: str) -> str:
    """Escaped, and with no start that would make it a list, a heading or a quotation."""
    text = _escaped(text)
    first = re.match(r"\d{1,9}[.)](?=\s|$)|[#>=]|[+-](?![\d.$€£])|:?-", text)
    if not first or re.match(r"-[\d.$€£]", text):
        return text
    return f"{text[: first.end() - 1]}\\{text[first.end() - 1 :]}"


def _comment(text: str) -> str:
    return f"<!-- {html.escape(' '.join(text.split()), quote=False).replace('--', '-&#45;')} -->"


def _table(table: Part) -> str:
    if table.header_rows > 1 or any(cell.row_span * cell.column_span > 1 for cell in table.cells):
        return table_markup(table)
    first, *rest = (
        "| " + " | ".join(_cell(cell.text) for cell in row) + " |" for row in table.rows()
    )
    return "\n".join([first, "|" + " --- |" * table.columns, *rest])


def _cell(text: str) -> str:
    return "<br>".join(map(_escaped, text.split("\n")))
