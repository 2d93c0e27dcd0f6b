"""Read a long file in short requests, and write its format here.

A proxy commonly ends a request after 60 seconds, and a failure then costs only one part.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from ocrtet.system.cores import usable_cores
from ocrtet_client import AsyncClient, InvalidOptions, Options, Page
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import Format
from ocrtet_client.page_ranges import parse_ranges, ranges_of, select_pages
from ocrtet_client.retries import RETRIES
from ocrtet_client.streams import PageStream
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.source import Source, in_memory_file
from ocrtet_document.workers import Workers
from ocrtet_gateway import writers

_PART_SECONDS = 15  # leaves room for pages that are slower than those before them
_MOST_PAGES = 100
_WRITING_SECONDS = 600
_NO_LIMIT = 1 << 40  # on pixels: the server has applied its own


class PartReader:
    def __init__(self, client: AsyncClient, options: Options, query: dict[str, Any]) -> None:
        self._client, self._options, self._query = client, options, query
        self._workers = Workers(usable_cores(), _WRITING_SECONDS)
        try:
            self._first = min(first for first, _ in parse_ranges(query.get("pages") or "1"))
        except ValueError as error:
            raise InvalidOptions(f"--pages: {error}.") from None

    async def pages(self, data: bytes, after: int) -> AsyncGenerator[Page, None]:
        """In order and each once, beginning with the first whose number is above `after`."""
        last = after
        # The first reply says how many pages the file has.
        part, wanted, asked = [last or self._first], None, self._query.get("pages")
        while part:
            stream = PageStream({**self._query, "pages": ranges_of(part)}, RETRIES)
            started = time.monotonic()
            async with aclosing(self._client.follow(stream, data, self._options)) as pages:
                async for page in pages:
                    if wanted is None and stream.count:
                        wanted = select_pages(asked, stream.count, stream.count)
                    if page.number > last:
                        last = page.number
                        yield page
            if wanted is None:  # an older server does not say, so the rest is one request
                async for page in self._client.pages(data, self._options, **self._query):
                    if page.number > last:
                        yield page
                return
            fitting = int(len(part) * _PART_SECONDS / (time.monotonic() - started))
            size = max(1, min(fitting, 4 * len(part), _MOST_PAGES))
            part = [number for number in wanted if number > last][:size]

    async def written(
        self,
        format: Format,
        parts: Sequence[bytes],
        data: bytes,
        pdf: PdfOptions,
        tally: WarningTally,
    ) -> tuple[bytes, WarningTally]:
        """As POST /export would write it, but without sending the file once more."""
        tally.add(1, writers.warnings_for(format, parts))
        if format != "pdf":
            return await asyncio.to_thread(writers.joined, format, parts), tally
        with in_memory_file() as path:
            path.write_bytes(data)
            source = Source(path, self._query.get("password"), _NO_LIMIT)
            return await self._workers.run(
                writers.searchable, source, parts, pdf, tally, pages=len(parts)
            )
