"""Write a request's pages in its format."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator
from typing import Any

from anyio import to_thread

from ocrtet_client import Page
from ocrtet_document.export import registry
from ocrtet_gateway.job import Job
from ocrtet_gateway.service import Service

written_page, joined, searchable = registry.encode_page, registry.join_pages, registry.write_pdf
warnings_for, exported = registry.format_warnings, registry.export_stored


async def write(pages: AsyncIterator[Page], job: Job, service: Service) -> bytes:
    """Each page is written as it arrives: as text it takes a tenth of the memory."""
    format, tally = job.query.format, job.context.warnings
    if format == "pdf" and job.query.pdfa and job.is_pdf:
        await service.in_worker(registry.check_pdf, job.source, job.query)
    parts = [await to_thread.run_sync(written_page, format, page) async for page in pages]
    tally.add(job.numbers[0], warnings_for(format, parts))
    with job.context.timing("write"):
        if format != "pdf":
            return await to_thread.run_sync(joined, format, parts)
        source = job.source or await service.source_of(job.upload, job.context)
        result, job.context.warnings = await service.in_worker(
            searchable, source, parts, job.query, tally, pages=len(parts)
        )
        return result


def json_row(value: Page | dict[str, Any]) -> bytes:
    if isinstance(value, Page):
        return value.model_dump_json().encode() + b"\n"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
