"""CommonMark with pipe tables. Recognised text is escaped, so that it never becomes markup."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence

from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.inline import spans_of, unmarked
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.struck import runs_of, with_tildes
from ocrtet_document.export.html import table_markup
from ocrtet_document.regions import DOUBTFUL, UNREAD

_INLINE = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_NUMBER = re.compile(r"\d{1,3}[.)]")
_CLOSING_HASH = re.compile(r"#(?![^\s(]*\))")  # any but those in a link's address
_ENTITY = re.compile(r"&(?=#?\w+;)")
_COMMENTS = ("page_header", "page_footer", "line_numbers")
# Plain CommonMark would take such a footnote for the definition of a link, and show none of it.
_LIKE_AN_ADDRESS = re.compile(r"\S+(?: [\"'(].*[\"')])?")


def markdown(parts: Sequence[Part]) -> str:
    return without_controls("\n\n".join(_blocks(parts))) + "\n" * bool(parts)


def escaped(text: str) -> str:
    spans = list(spans_of(" ".join(text.split())))
    # Many viewers set what lies between two dollar signs as a formula.
    has_dollars = sum(2 if x.kind == "formula" else x.text.count("$") for x in spans) > 1
    markup = ""
    for span in spans:
        own = _plain(span.text).replace("$", r"\$") if has_dollars else _plain(span.text)
        if span.kind == "text":
            # After a reference, these would make it a link or a footnote's definition.
            markup += "\\" * (markup.endswith("]") and own[0] in "(:") + own
            continue
        markup = markup.removesuffix("!") + r"\!" * markup.endswith("!")  # or it is a picture
        if span.kind == "link":
            markup += f"[{own}]({_ENTITY.sub('&amp;', span.target)})"
        else:
            markup += f"${span.target}$" if span.kind == "formula" else f"[^{span.target}]"
    return markup


def _plain(text: str) -> str:
    pieces = [(_INLINE.sub(r"\\\g<0>", piece), is_struck) for piece, is_struck in runs_of(text)]
    around = [" ", *(piece for piece, _ in pieces), " "]
    return "".join(
        _struck(piece, around[n][-1], around[n + 2][0]) if is_struck else piece
        for n, (piece, is_struck) in enumerate(pieces)
    )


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
            marker, text = part.marker, escaped_line(part.text)
        else:
            marker, text = "-", escaped_line(f"{part.marker} {part.text}")
        yield f"{' ' * indents[depth]}{marker} {text}"
        indents[depth + 1 :] = [indents[depth] + len(marker) + 1]
        numbers[depth:] = [marker.strip("-"), ""]


def _block(part: Part) -> str:
    if part.kind == "heading":
        return "#" * part.heading_level + " " + _CLOSING_HASH.sub(r"\\#", escaped(part.text))
    if part.kind == "table":
        return _table(part)
    if part.kind == "code":
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", part.text)), default=0))
        return f"{fence}\n{with_tildes(part.text)}\n{fence}"
    if part.kind in _COMMENTS:
        return _comment(part)
    if part.kind in ("figure", "formula", "watermark"):
        return "\n\n".join(filter(None, _marked(part)))
    text = escaped_line(part.text)
    if part.label:
        return f"[^{part.label}]: {text}" + " <!-- -->" * bool(_LIKE_AN_ADDRESS.fullmatch(text))
    return text


def _marked(part: Part) -> list[str]:
    """The scraps of a formula go into its mark, so that they do not pass for prose."""
    if part.latex:
        return ["<!-- doubtful formula -->" * (part.style == DOUBTFUL), f"$${part.latex}$$"]
    picture = f"![{part.kind.capitalize()}]({part.image})" if part.image else ""
    if part.style == UNREAD:
        return [_comment(part), picture]
    return [f"<!-- {part.kind} -->", picture, escaped_line(part.text)]


def escaped_line(text: str) -> str:
    """Escaped, and with no start that would make it a list, a heading or a quotation."""
    text = escaped(text)
    first = re.match(r"\d{1,9}[.)](?=\s|$)|[#>=]|[+-](?![\d.$€£])|:?-", text)
    if not first or re.match(r"-[\d.$€£]", text):
        return text
    return f"{text[: first.end() - 1]}\\{text[first.end() - 1 :]}"


def _comment(part: Part) -> str:
    text = f"{part.kind.replace('_', ' ')}: {with_tildes(unmarked(part.text))}"
    return f"<!-- {html.escape(' '.join(text.split()), quote=False).replace('--', '-&#45;')} -->"


def _table(table: Part) -> str:
    if table.header_rows > 1 or any(cell.row_span * cell.column_span > 1 for cell in table.cells):
        return table_markup(table)
    first, *rest = (
        "| " + " | ".join(_cell(cell.text) for cell in row) + " |" for row in table.rows()
    )
    return "\n".join([first, "|" + " --- |" * table.columns, *rest])


def _cell(text: str) -> str:
    return "<br>".join(map(escaped, text.split("\n")))
