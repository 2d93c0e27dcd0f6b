"""A page as text or Markdown, with the place in it of every word, cell and region.

Unlike `markdown.py`, this joins no hyphens and drops no bullets, since each word must stay whole.
Its tables and its comments are as Azure writes them.
"""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ocrtet_client import Box, Cell, Page, Region
from ocrtet_document.boxes import on_one_row
from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.inline import harmless
from ocrtet_document.export.markdown import escaped, escaped_line
from ocrtet_document.regions import regions_of
from ocrtet_document.text.check_signs import EMPTY_SIGNS, TICKED_SIGNS
from ocrtet_document.text.words import words_of

_COMMENTS = {"page_header": "PageHeader", "page_footer": "PageFooter"}


class Span(NamedTuple):
    """In code points."""

    start: int
    end: int


class LocatedWord(NamedTuple):
    text: str
    """Its span may also hold the backslashes or entities that keep it from being markup."""
    span: Span
    box: Box
    confidence: float
    line: int
    is_checked: bool | None
    """None unless it is a check box."""


class LocatedRegion(NamedTuple):
    region: Region
    span: Span
    cells: list[tuple[Cell, Span]]


@dataclass(slots=True)
class LocatedPage:
    content: str = ""
    words: list[LocatedWord] = field(default_factory=list)
    regions: list[LocatedRegion] = field(default_factory=list)


def located(page: Page, as_markdown: bool) -> LocatedPage:
    return _Writer(page, as_markdown).write()


class _Writer:
    def __init__(self, page: Page, as_markdown: bool) -> None:
        self._page, self._as_markdown, self._result = page, as_markdown, LocatedPage()
        self._words = [words_of(line) for line in page.lines]
        self._pieces: list[str] = []
        self._length = 0

    def write(self) -> LocatedPage:
        for region in (x for x in regions_of(self._page) if x.lines):
            self._add(("\n\n" if self._as_markdown else "\n") * bool(self._length))
            start = self._length
            cells = self._table(region.cells) if region.cells else self._prose(region)
            self._result.regions.append(LocatedRegion(region, Span(start, self._length), cells))
        self._result.content = "".join(self._pieces)
        return self._result

    def _prose(self, region: Region) -> list[tuple[Cell, Span]]:
        words = [(n, place) for n in region.lines for place in range(len(self._words[n]))]
        if name := _COMMENTS.get(region.kind):
            self._markup(f'<!-- {name}="')
            self._add_words(words, lambda x, _: html.escape(x).replace("--", "-&#45;"), " ")
            self._markup('" -->')
            return []
        has_dollars = sum(self._page.lines[n].text.count("$") for n in region.lines) > 1

        def escape(text: str, begins_line: bool) -> str:
            markup = (escaped_line if begins_line or text[0] == "#" else escaped)(harmless(text))
            return re.sub(r"\\?\$", r"\\$", markup) if has_dollars else markup

        is_heading = region.kind == "heading"
        self._markup(f"{'#' * min(region.level or 1, 6)} " * is_heading)
        self._markup("<figure>\n\n" * (region.kind == "figure"))
        self._add_words(words, escape, " " if is_heading else "\n")
        self._markup("\n\n</figure>" * (region.kind == "figure"))
        return []

    def _table(self, cells: Sequence[Cell]) -> list[tuple[Cell, Span]]:
        spans: list[tuple[Cell, Span]] = []
        rows = {row: list(own) for row, own in groupby(cells, lambda cell: cell.row)}
        self._markup("<table>")
        for row in range(max(cell.row + cell.row_span for cell in cells)):
            self._markup("\n<tr>")
            for cell in rows.get(row, []):
                tag, sizes = "th" if cell.header else "td", (cell.row_span, cell.column_span)
                named = zip(("rowspan", "colspan"), sizes, strict=True)
                self._markup(f"<{tag}" + "".join(f' {k}="{n}"' for k, n in named if n > 1) + ">")
                self._add("\n" * bool(spans and cell.words and not self._as_markdown))
                start = self._length
                self._add_words(cell.words, lambda x, _: html.escape(x, quote=False), "<br>")
                spans.append((cell, Span(start, self._length)))
                self._markup(f"</{tag}>")
            self._markup("</tr>")
        self._markup("\n</table>")
        return spans

    def _add_words(
        self, words: Iterable[tuple[int, int]], escape: Callable[[str, bool], str], line_break: str
    ) -> None:
        lines, last = self._page.lines, None
        for n, place in words:
            word, line = self._words[n][place], lines[n]
            if not (text := without_controls(word.text)).strip():
                continue
            begins_line = last is None or not on_one_row(lines[last[0]].box, line.box)
            if last and begins_line:
                self._add(line_break if self._as_markdown else "\n")
            elif last:
                self._add(" " * (word.spaced or last != (n, place - 1)))
            is_checked = text in TICKED_SIGNS if text in {*EMPTY_SIGNS, *TICKED_SIGNS} else None
            self._markup("<del>" * word.struck_out)
            start, last = self._length, (n, place)
            self._add(escape(text, begins_line) if self._as_markdown else text)
            own = line.words[place] if len(line.words) == len(self._words[n]) else line
            span = Span(start, self._length)
            self._result.words.append(
                LocatedWord(text, span, word.box, own.confidence, n, is_checked)
            )
            self._markup("</del>" * word.struck_out)

    def _markup(self, text: str) -> None:
        self._add(text * self._as_markdown)

    def _add(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)
