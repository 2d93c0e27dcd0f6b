"""Clients for the gateway's REST API."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, closing
from typing import Any

import httpx

from ocrtet_client.errors import OcrError, Unavailable
from ocrtet_client.exports import Export
from ocrtet_client.fields import Extraction
from ocrtet_client.formats import Format
from ocrtet_client.job_methods import AsyncJobMethods, JobMethods
from ocrtet_client.notices import WarningLog
from ocrtet_client.options import Options
from ocrtet_client.results import Classification, Document, Page
from ocrtet_client.sources import Source, bytes_of
from ocrtet_client.streams import PageStream
from ocrtet_client.transport import document_in, export_in, extraction_in


class Client(JobMethods):
    """Reads files through the gateway, and retries while it is overloaded or out of reach.

    Every method takes the query options `pages`, `dpi`, `pipeline`, `figures` and the like,
    and a PDF's `password`, as keywords. Failures are raised as subclasses of `OcrError`, and
    a result's warnings are also logged, to the logger `ocrtet_client`.
    """

    def read(self, source: Source, options: Options | None = None, **query: Any) -> Document:
        return document_in(self._send(self._upload(source, options, {**query, "format": "json"})))

    def pages(self, source: Source, options: Options | None = None, **query: Any) -> Iterator[Page]:
        """Yield each page as soon as it is read. Leaving the loop stops the server's work.

        After a lost connection or a retryable error, reading resumes at the next page.
        """
        data, stream = bytes_of(source), PageStream(query, self._retries, WarningLog())
        while not stream.is_complete:
            try:
                reply = self._send_once(self._upload(data, options, stream.query), stream=True)
                with closing(reply), self._translated():
                    stream.begin_reply(reply.headers)
                    for chunk in reply.iter_bytes():
                        yield from stream.parse(chunk)
                stream.end_reply()
            except Unavailable as error:
                time.sleep(stream.pause_after(error))

    def export(
        self,
        source: Source | Document,
        format: Format,
        options: Options | None = None,
        **query: Any,
    ) -> Export:
        """Return the result in any format, such as a searchable `pdf`, as bytes with `warnings`.

        A `Document` is only converted, and not read again. For `pdf`, pass its `file` too.
        """
        reply = self._send(self._upload(source, options, {**query, "format": format}))
        return export_in(reply)

    def extract(self, source: Source, options: Options | None = None, **query: Any) -> Extraction:
        """Return an invoice's, a receipt's or a form's fields. `schema` is a name or a mapping."""
        return extraction_in(self._send(self._upload(source, options, query, "/extract")))

    def classify(self, source: Source, **query: Any) -> Classification:
        reply = self._send(self._upload(source, None, query, "/classify"))
        return Classification.model_validate_json(reply.content)

    def fingerprint(self) -> str:
        """Return a digest of all that decides the server's answers, such as models and steps."""
        return _fingerprint_in(self._send(self._http.build_request("GET", "/fingerprint")))


class AsyncClient(AsyncJobMethods):
    """`Client` for asyncio."""

    async def read(self, source: Source, options: Options | None = None, **query: Any) -> Document:
        request = self._upload(source, options, {**query, "format": "json"})
        return document_in(await self._send(request))

    def pages(
        self, source: Source, options: Options | None = None, **query: Any
    ) -> AsyncGenerator[Page, None]:
        return self.follow(PageStream(query, self._retries, WarningLog()), source, options)

    async def follow(
        self, stream: PageStream, source: Source, options: Options | None = None
    ) -> AsyncGenerator[Page, None]:
        """Like `pages`, for a caller that needs the stream's `page_count`."""
        data = bytes_of(source)
        while not stream.is_complete:
            try:
                request = self._upload(data, options, stream.query)
                async with aclosing(await self._send_once(request, stream=True)) as reply:
                    with self._translated():
                        stream.begin_reply(reply.headers)
                        async for chunk in reply.aiter_bytes():
                            for page in stream.parse(chunk):
                                yield page
                stream.end_reply()
            except Unavailable as error:
                await asyncio.sleep(stream.pause_after(error))

    async def export(
        self,
        source: Source | Document,
        format: Format,
        options: Options | None = None,
        **query: Any,
    ) -> Export:
        reply = await self._send(self._upload(source, options, {**query, "format": format}))
        return export_in(reply)

    async def extract(
        self, source: Source, options: Options | None = None, **query: Any
    ) -> Extraction:
        return extraction_in(await self._send(self._upload(source, options, query, "/extract")))

    async def classify(self, source: Source, **query: Any) -> Classification:
        reply = await self._send(self._upload(source, None, query, "/classify"))
        return Classification.model_validate_json(reply.content)

    async def fingerprint(self) -> str:
        return _fingerprint_in(await self._send(self._http.build_request("GET", "/fingerprint")))


def _fingerprint_in(reply: httpx.Response) -> str:
    try:
        return str(reply.json()["fingerprint"])
    except (ValueError, KeyError, TypeError):
        raise OcrError(f"{reply.request.url} gave no fingerprint; check the URL.") from None
