"""Choose the writer for a request's format."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from ocrtet_client import Page
from ocrtet_gateway.documents.source import Source
from ocrtet_gateway.formats import alto, hocr
from ocrtet_gateway.service import Job, Service

# What comes before the pages, each page, what stands between them, and what follows.
_TEXTUAL: dict[str, tuple[str, Callable[[Page], str], str, str]] = {
    "json": ('{"pages":[', Page.model_dump_json, ",", "]}"),
    "text": ("", lambda page: page.text, "\f", ""),
    "hocr": (hocr.HEAD, hocr.page_markup, "\n", hocr.TAIL),
    "alto": (alto.HEAD, alto.page_markup, "\n", alto.TAIL),
}


async def write(pages: AsyncIterator[Page], job: Job, service: Service) -> bytes:
    """Each page is written as it arrives: as text it takes a tenth of the memory."""
    if job.query.format == "pdf":
        results = [page.model_dump_json(exclude={"extras"}) async for page in pages]
        source = job.source or service.source_of(job.upload, job.context)
        with job.context.timing("write"):
            return await service.workers.run(_searchable, source, results, pages=len(results))
    head, markup, between, tail = _TEXTUAL[job.query.format]
    parts = [markup(page).encode() async for page in pages]
    return b"".join([head.encode(), between.encode().join(parts), tail.encode()])


def json_row(value: Page | dict[str, Any]) -> bytes:
    if isinstance(value, Page):
        return value.model_dump_json().encode() + b"\n"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def _searchable(source: Source, results: list[str]) -> bytes:
    from ocrtet_gateway.formats.searchable import searchable_pdf  # only workers need qpdf

    return searchable_pdf(source, map(Page.model_validate_json, results))
