"""Choose the writer for a request's format."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anyio import to_thread

from ocrtet_client import Page, PageWarning
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import Format
from ocrtet_document.export import alto, hocr, html, markdown, sheets
from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.document.assembly import parts_of, slimmed
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.stored import check_file, stored_pages
from ocrtet_document.pages import indexed
from ocrtet_document.source import Source
from ocrtet_document.text.outline import headings_of, set_levels
from ocrtet_gateway.http.query import ExportQuery
from ocrtet_gateway.job import Job
from ocrtet_gateway.service import Service

# What comes before the pages, each page, what stands between them, and what follows.
_TEXTUAL: dict[str, tuple[str, Callable[[Page], str], str, str]] = {
    "json": ('{"pages":[', Page.model_dump_json, ",", "]}"),
    "ndjson": ("", lambda page: page.model_dump_json() + "\n", "", ""),
    "text": ("", lambda page: without_controls(page.text), "\f", ""),
    "hocr": (hocr.HEAD, hocr.page_markup, "\n", hocr.TAIL),
    "alto": (alto.HEAD, alto.page_markup, "\n", alto.TAIL),
}
# These are written from the whole document at once.
_ASSEMBLED: dict[str, Callable[[Sequence[Part]], str | bytes]] = {
    "markdown": markdown.markdown,
    "html": html.html,
    "xlsx": sheets.workbook,
    "csv": sheets.comma_separated,
}


async def write(pages: AsyncIterator[Page], job: Job, service: Service) -> bytes:
    """Each page is written as it arrives: as text it takes a tenth of the memory."""
    format, tally = job.query.format, job.context.warnings
    if format == "pdf" and job.query.pdfa and job.is_pdf:
        await service.workers.run(_check_before_reading, job.source, job.query)
    parts = [await to_thread.run_sync(written_page, format, page) async for page in pages]
    tally.add(job.numbers[0], warnings_for(format, parts))
    with job.context.timing("write"):
        if format != "pdf":
            return await to_thread.run_sync(joined, format, parts)
        source = job.source or await service.source_of(job.upload, job.context)
        result, job.context.warnings = await service.workers.run(
            searchable, source, parts, job.query, tally, pages=len(parts)
        )
        return result


def exported(
    result: Path, source: Source | None, query: ExportQuery, max_pages: int
) -> tuple[bytes, WarningTally]:
    """A stored result in any format. For a worker process, since a caller sent it."""
    parts, tally, sizes = [], WarningTally(), {}
    for page in stored_pages(result.read_bytes(), max_pages):
        sizes[page.number] = page.width, page.height
        tally.add(page.number, page.warnings)
        parts.append(written_page(query.format, page))
    tally.add(min(sizes), warnings_for(query.format, parts))
    if query.format != "pdf" or not source:
        return joined(query.format, parts), tally
    check_file(source := indexed(source), sizes)
    return searchable(source, parts, query, tally)


def written_page(format: Format, page: Page) -> bytes:
    """Its part of the file, for `joined` or `searchable`."""
    if format == "pdf":
        return page.model_dump_json(exclude={"extras"}).encode()
    if format in _ASSEMBLED:
        return slimmed(page).model_dump_json().encode()
    return _TEXTUAL[format][1](page).encode()


def joined(format: Format, parts: Sequence[bytes]) -> bytes:
    if format in _ASSEMBLED:
        result = _ASSEMBLED[format](parts_of([Page.model_validate_json(x) for x in parts]))
        return result if isinstance(result, bytes) else result.encode()
    if format == "json" and len(parts) > 1:
        parts = _with_document_levels(parts)
    head, _, between, tail = _TEXTUAL[format]
    return b"".join([head.encode(), between.encode().join(parts), tail.encode()])


def warnings_for(format: Format, parts: Sequence[bytes]) -> list[PageWarning]:
    """Those that only the whole file can show."""
    if format not in ("xlsx", "csv") or any(b'"kind":"table"' in part for part in parts):
        return []
    detail = f"No table was found, and {format} holds only tables; ask for format=markdown."
    return [PageWarning(code="no_tables", detail=detail)]


def _with_document_levels(parts: Sequence[bytes]) -> list[bytes]:
    """Each page ranked its headings alone. Only one page is unpacked at a time."""
    headed = [n for n, part in enumerate(parts) if b'"kind":"heading"' in part]
    headings = [x for n in headed for x in headings_of(Page.model_validate_json(parts[n]))]
    set_levels(headings)
    levels, parts = (region.level for region, _ in headings), list(parts)
    for n in headed:
        page = Page.model_validate_json(parts[n])
        for region, _ in headings_of(page):
            region.level = next(levels)
        parts[n] = page.model_dump_json().encode()
    return parts


def json_row(value: Page | dict[str, Any]) -> bytes:
    if isinstance(value, Page):
        return value.model_dump_json().encode() + b"\n"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def searchable(
    source: Source, parts: Sequence[bytes], options: PdfOptions, warnings: WarningTally
) -> tuple[bytes, WarningTally]:
    """For a worker process, from which the warnings must travel back."""
    from ocrtet_document.export.searchable import searchable_pdf  # only workers need qpdf

    source = source if source.count else indexed(source)
    return searchable_pdf(source, _Pages(parts), options, warnings), warnings


def _check_before_reading(source: Source, options: PdfOptions) -> None:
    from ocrtet_document.export.searchable import check_before_reading

    check_before_reading(source, options)


@dataclass(frozen=True, slots=True)
class _Pages:
    """Unpacks one page at a time, as often as it is gone through."""

    parts: Sequence[bytes]

    def __iter__(self) -> Iterator[Page]:
        return map(Page.model_validate_json, self.parts)
