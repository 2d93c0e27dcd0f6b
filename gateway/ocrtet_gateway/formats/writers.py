"""Choose the writer for a request's format."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from anyio import to_thread

from ocrtet_client import Page
from ocrtet_client.formats import Format
from ocrtet_gateway.documents.pages import indexed
from ocrtet_gateway.documents.source import Source
from ocrtet_gateway.formats import alto, hocr
from ocrtet_gateway.job import Job
from ocrtet_gateway.service import Service

# What comes before the pages, each page, what stands between them, and what follows.
_TEXTUAL: dict[str, tuple[str, Callable[[Page], str], str, str]] = {
    "json": ('{"pages":[', Page.model_dump_json, ",", "]}"),
    "ndjson": ("", lambda page: page.model_dump_json() + "\n", "", ""),
    "text": ("", lambda page: page.text, "\f", ""),
    "hocr": (hocr.HEAD, hocr.page_markup, "\n", hocr.TAIL),
    "alto": (alto.HEAD, alto.page_markup, "\n", alto.TAIL),
}


async def write(pages: AsyncIterator[Page], job: Job, service: Service) -> bytes:
    """Each page is written as it arrives: as text it takes a tenth of the memory."""
    format = job.query.format
    parts = [await to_thread.run_sync(written_page, format, page) async for page in pages]
    with job.context.timing("write"):
        if format != "pdf":
            return await to_thread.run_sync(joined, format, parts)
        source = job.source or await service.source_of(job.upload, job.context)
        return await service.workers.run(searchable, source, parts, pages=len(parts))


def written_page(format: Format, page: Page) -> bytes:
    """Its part of the file, for `joined` or `searchable`."""
    if format == "pdf":
        return page.model_dump_json(exclude={"extras"}).encode()
    return _TEXTUAL[format][1](page).encode()


def joined(format: Format, parts: Sequence[bytes]) -> bytes:
    head, _, between, tail = _TEXTUAL[format]
    return b"".join([head.encode(), between.encode().join(parts), tail.encode()])


def json_row(value: Page | dict[str, Any]) -> bytes:
    if isinstance(value, Page):
        return value.model_dump_json().encode() + b"\n"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def searchable(source: Source, parts: Sequence[bytes]) -> bytes:
    """For a worker process."""
    from ocrtet_gateway.formats.searchable import searchable_pdf  # only workers need qpdf

    source = source if source.count else indexed(source)
    return searchable_pdf(source, map(Page.model_validate_json, parts))
