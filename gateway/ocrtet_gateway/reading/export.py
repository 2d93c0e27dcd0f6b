"""A whole document in one format, read now or from a stored result."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing

from anyio import to_thread

from ocrtet_client import Page
from ocrtet_client.exports import WarningTally
from ocrtet_document.export import registry
from ocrtet_document.export.registry import ExportOptions
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading.document import InputFile, OpenDocument, share_with_workers
from ocrtet_gateway.reading.options import ReadOptions
from ocrtet_gateway.reading.read import read_document
from ocrtet_gateway.reading.service import Service

_BYTES_PER_PAGE = 10_000  # estimates a stored result's pages, which set its time limit


async def read_and_export(document: OpenDocument, options: ReadOptions, context: Context) -> bytes:
    """Most formats cannot hold warnings, so take those from `context.warnings`."""
    service = document.service
    if options.pdfa and document.is_pdf:
        await service.in_worker(context, registry.check_pdf, await document.source(), options)
    return await export_pages(read_document(document, options, context), document, options, context)


async def export_pages(
    reading: AsyncGenerator[Page, None],
    document: OpenDocument | None,
    options: ExportOptions,
    context: Context,
) -> bytes:
    """Write pages as they arrive. Only a PDF needs the `document` that they are from."""
    format, encoded = options.format, {}
    async with aclosing(reading):
        async for page in reading:
            encoded[page.number] = await to_thread.run_sync(registry.encode_page, format, page)
    pages = list(encoded.values())
    context.warnings.add(min(encoded), registry.format_warnings(format, pages))
    with context.timing("write"):
        if format != "pdf" or not document:
            return await to_thread.run_sync(registry.join_pages, format, pages)
        arguments = await document.source(), pages, options, context.warnings
        content, context.warnings = await document.service.in_worker(
            context, registry.write_pdf, *arguments, pages=len(pages)
        )
        return content


async def export_stored(
    service: Service,
    result: bytes,
    file: InputFile | None,
    options: ExportOptions,
    context: Context,
) -> tuple[bytes, WarningTally]:
    """`result` is JSON or NDJSON from an earlier reading of `file`, which only a PDF needs."""
    config, size = service.config, len(result) + len(file.data if file else b"")
    pages = min(config.max_pages, 1 + size // _BYTES_PER_PAGE)
    with ExitStack() as held:
        source = await share_with_workers(file, config, held) if file else None
        stored = await share_with_workers(InputFile(result), config, held)
        arguments = stored.path, source, options, config.max_pages
        with context.timing("write"):
            return await service.in_worker(context, registry.export_stored, *arguments, pages=pages)
