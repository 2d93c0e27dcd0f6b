"""Our pages as Azure's `analyzeResult`."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

import regex

from ocrtet_client import Box, Cell, Page
from ocrtet_document.export.located import LocatedRegion, LocatedWord, Span, located
from ocrtet_gateway.api.azure.options import API_VERSION, IndexType, ResultId

Json = dict[str, Any]
_ROLES = {
    "heading": "sectionHeading",
    "page_header": "pageHeader",
    "page_footer": "pageFooter",
    "footnote": "footnote",
    "formula": "formulaBlock",
}


class Indices:
    """Counts a text in the caller's units, where `base` of them come before it."""

    def __init__(self, text: str, kind: IndexType, base: int = 0) -> None:
        self._base, self._starts = base, list(range(len(text)))
        """For each unit, the code point at which it starts."""
        if kind == "textElements":
            self._starts = [x.start() for x in regex.finditer(r"\X", text)]
        elif kind == "utf16CodeUnit":
            self._starts = [n for n, x in enumerate(text) for _ in range(1 + (ord(x) > 0xFFFF))]
        self.end = base + len(self._starts)

    def span(self, span: Span) -> Json:
        """One that starts inside a unit, as at a lone accent, takes in all of that unit."""
        end = bisect_left(self._starts, span.end)
        if span.start == span.end:
            return {"offset": self._base + end, "length": 0}
        start = bisect_left(self._starts, self._starts[bisect_right(self._starts, span.start) - 1])
        return {"offset": self._base + start, "length": end - start}


class AzurePage:
    def __init__(self, page: Page, id: ResultId, base: int) -> None:
        self.number, self._unit = page.number, id.unit
        self._scale = 1 / (page.dpi or 72) if id.unit == "inch" else 1
        self.located = located(page, as_markdown=id.content_format == "markdown")
        self.indices = Indices(self.located.content, id.index_type, base)

    def place(self, box: Box, spans: Sequence[Span]) -> Json:
        regions = [{"pageNumber": self.number, "polygon": self._polygon(box)}]
        return {"boundingRegions": regions, "spans": list(map(self.indices.span, spans))}

    def spans_of(self, words: Sequence[LocatedWord]) -> list[Span]:
        """Words with only a space between them share one."""
        spans: list[Span] = []
        for start, end in (word.span for word in words):
            is_next = spans and 0 <= start - spans[-1].end <= 1
            spans.append(Span(spans.pop().start if is_next else start, end))
        return spans

    def page(self, page: Page) -> Json:
        words = self.located.words
        by_line: dict[int, list[LocatedWord]] = {}
        for word in words:
            by_line.setdefault(word.line, []).append(word)
        return {
            "pageNumber": self.number,
            "angle": page.angle - 360 * (page.angle > 180),
            "width": round(page.width * self._scale, 4),
            "height": round(page.height * self._scale, 4),
            "unit": self._unit,
            "spans": [self.indices.span(Span(0, len(self.located.content)))],
            "words": [self._word(x) | {"content": x.text} for x in words if x.is_checked is None],
            "selectionMarks": [
                self._word(x) | {"state": "selected" if x.is_checked else "unselected"}
                for x in words
                if x.is_checked is not None
            ],
            "lines": [
                {
                    "content": page.lines[n].text,
                    "polygon": self._polygon(page.lines[n].box),
                    "spans": list(map(self.indices.span, self.spans_of(own))),
                }
                for n, own in by_line.items()
            ],
        }

    def paragraphs(self, page: Page) -> list[Json]:
        """As in Azure, each cell with text is one too."""
        found = []
        for region, span, cells in self.located.regions:
            found += [{"content": x.text} | self.place(x.box, [own]) for x, own in cells if x.text]
            if not cells:
                text = " ".join(page.lines[n].text for n in region.lines)
                role = {"role": _ROLES[region.kind]} if region.kind in _ROLES else {}
                found.append({"content": text, **role} | self.place(region.box, [span]))
        return found

    def table(self, table: LocatedRegion) -> Json:
        return self.place(table.region.box, [table.span]) | {
            "rowCount": max(x.row + x.row_span for x, _ in table.cells),
            "columnCount": max(x.column + x.column_span for x, _ in table.cells),
            "cells": [self._cell(cell, span) for cell, span in table.cells],
        }

    def _cell(self, cell: Cell, span: Span) -> Json:
        return self.place(cell.box, [span] if cell.text else []) | {
            "kind": "columnHeader" if cell.header else "content",
            "rowIndex": cell.row,
            "columnIndex": cell.column,
            "rowSpan": cell.row_span,
            "columnSpan": cell.column_span,
            "content": cell.text,
        }

    def _word(self, word: LocatedWord) -> Json:
        polygon, span = self._polygon(word.box), self.indices.span(word.span)
        return {"polygon": polygon, "span": span, "confidence": word.confidence}

    def _polygon(self, box: Box) -> list[float]:
        return [round(value * self._scale, 4) for corner in box for value in corner]


class AnalyzeResult:
    """It is filled page by page. `pages` is kept only if `has_fields`, which need their words."""

    def __init__(self, model: str, id: ResultId, has_fields: bool) -> None:
        self._model, self._id, self._has_fields = model, id, has_fields
        self._contents: list[str] = []
        self._between = "\n\n<!-- PageBreak -->\n\n" if id.content_format == "markdown" else "\n"
        self.length = 0
        self.pages: dict[int, AzurePage] = {}
        self.lists: dict[str, list[Json]] = {
            name: [] for name in ("pages", "paragraphs", "tables", "warnings")
        }

    def add(self, page: Page) -> None:
        own = AzurePage(page, self._id, self.length + len(self._between) * bool(self._contents))
        self._contents.append(own.located.content)
        self.length = own.indices.end
        self.pages |= {page.number: own} if self._has_fields else {}
        self.lists["pages"].append(own.page(page))
        self.lists["paragraphs"] += own.paragraphs(page)
        self.lists["tables"] += [own.table(x) for x in own.located.regions if x.cells]
        self.lists["warnings"] += [
            {"code": x.code, "message": x.detail, "target": f"page {page.number}"}
            for x in page.warnings
        ]

    def whole(self) -> Json:
        return {
            "apiVersion": API_VERSION,
            "modelId": self._model,
            "stringIndexType": self._id.index_type,
            "contentFormat": self._id.content_format,
            "content": self._between.join(self._contents),
            **self.lists,
        }
