"""Clients for the gateway's REST API."""

from __future__ import annotations

import asyncio
import json
import ssl
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, closing, contextmanager
from http import HTTPStatus
from typing import Any, Generic, TypeVar

import httpx

from ocrtet_client.errors import OcrError, TimedOut, Unavailable
from ocrtet_client.exports import Export, export_of
from ocrtet_client.formats import Format
from ocrtet_client.notices import WarningLog, log_summaries
from ocrtet_client.options import Options
from ocrtet_client.proxies import proxy_for
from ocrtet_client.results import Classification, Document, Page
from ocrtet_client.retries import RETRIES, retrying, retrying_async
from ocrtet_client.sources import Source, bytes_of
from ocrtet_client.streams import PageStream

DEFAULT_URL = "http://127.0.0.1:8080"
_CONNECTION_ERRORS = (
    httpx.NetworkError,
    httpx.RemoteProtocolError,
    httpx.ConnectTimeout,
    httpx.ProxyError,
)
_Http = TypeVar("_Http", httpx.Client, httpx.AsyncClient)


class _RestClient(Generic[_Http]):
    """Builds the requests and translates the failures. The two subclasses send and wait."""

    _http_class: type[_Http]

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        retries: int = RETRIES,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        address = httpx.URL(url if "://" in url else f"http://{url}")
        # A proxy from the environment cannot reach this machine's loopback.
        is_remote = address.host not in ("localhost", "127.0.0.1", "::1")
        self._retries = retries
        self._http: _Http = self._http_class(
            base_url=address,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=10),
            verify=httpx.create_ssl_context(verify=verify),  # it follows SSL_CERT_FILE
            proxy=proxy_for(address) if is_remote else None,
            trust_env=False,
        )

    def _upload(
        self,
        source: Source | Document,
        options: Options | None,
        query: dict[str, Any],
        path: str = "/ocr",
    ) -> httpx.Request:
        """Build a request that can be sent more than once. A `Document` goes to /export."""
        given = {**(options.model_dump(exclude_unset=True) if options else {}), **query}
        password = given.pop("password", None)  # in the body, since URLs end up in logs
        if isinstance(source, Document):
            path, files = "/export", {"result": source.model_dump_json().encode()}
            if (original := given.pop("file", None)) is not None:
                files["file"] = bytes_of(original)
        else:
            files = {"file": bytes_of(source)}
        # An option for a user's step may be a list or a mapping, which is sent as JSON text.
        params = {
            name: json.dumps(value) if isinstance(value, (list, tuple, dict)) else value
            for name, value in given.items()
            if value is not None
        }
        form = {} if password is None else {"password": password}
        return self._http.build_request("POST", path, params=params, files=files, data=form)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """Raise httpx's failures as the contract's errors."""
        url = self._http.base_url
        try:
            yield
        except _CONNECTION_ERRORS as error:
            raise Unavailable(f"Cannot reach {url} ({error}); is it running?") from error
        except httpx.TimeoutException as error:
            raise TimedOut(f"{url} did not answer in time; raise the timeout.") from error


class Client(_RestClient[httpx.Client]):
    """Reads files through the gateway, and retries while it is overloaded or out of reach.

    Every method takes the query options `pages`, `dpi`, `pipeline`, `figures` and the like,
    and a PDF's `password`, as keywords. Failures are raised as subclasses of `OcrError`, and
    a result's warnings are also logged, to the logger `ocrtet_client`.
    """

    _http_class = httpx.Client

    def read(self, source: Source, options: Options | None = None, **query: Any) -> Document:
        return _document_in(self._send(self._upload(source, options, {**query, "format": "json"})))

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
        return _export_in(reply)

    def classify(self, source: Source, **query: Any) -> Classification:
        reply = self._send(self._upload(source, None, query, "/classify"))
        return Classification.model_validate_json(reply.content)

    def fingerprint(self) -> str:
        """Return a digest of all that decides the server's answers, such as models and steps."""
        return _fingerprint_in(self._send(self._http.build_request("GET", "/fingerprint")))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request: httpx.Request) -> httpx.Response:
        return retrying(lambda: self._send_once(request), self._retries)

    def _send_once(self, request: httpx.Request, stream: bool = False) -> httpx.Response:
        with self._translated():
            reply = self._http.send(request, stream=stream)
            if not reply.is_success:
                reply.read()
                raise _error_in(reply)
            return reply


class AsyncClient(_RestClient[httpx.AsyncClient]):
    """`Client` for asyncio."""

    _http_class = httpx.AsyncClient

    async def read(self, source: Source, options: Options | None = None, **query: Any) -> Document:
        request = self._upload(source, options, {**query, "format": "json"})
        return _document_in(await self._send(request))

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
        return _export_in(reply)

    async def classify(self, source: Source, **query: Any) -> Classification:
        reply = await self._send(self._upload(source, None, query, "/classify"))
        return Classification.model_validate_json(reply.content)

    async def fingerprint(self) -> str:
        return _fingerprint_in(await self._send(self._http.build_request("GET", "/fingerprint")))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, request: httpx.Request) -> httpx.Response:
        return await retrying_async(lambda: self._send_once(request), self._retries)

    async def _send_once(self, request: httpx.Request, stream: bool = False) -> httpx.Response:
        with self._translated():
            reply = await self._http.send(request, stream=stream)
            if not reply.is_success:
                await reply.aread()
                raise _error_in(reply)
            return reply


def _document_in(reply: httpx.Response) -> Document:
    document = Document.model_validate_json(reply.content)
    WarningLog().add(*document.pages)
    return document


def _export_in(reply: httpx.Response) -> Export:
    export = export_of(reply.content, reply.headers)
    log_summaries(export.warnings)
    return export


def _fingerprint_in(reply: httpx.Response) -> str:
    try:
        return str(reply.json()["fingerprint"])
    except (ValueError, KeyError, TypeError):
        raise OcrError(f"{reply.request.url} gave no fingerprint; check the URL.") from None


def _error_in(reply: httpx.Response) -> OcrError:
    try:
        error = OcrError.from_problem(reply.json())
    except (ValueError, KeyError, TypeError):  # not a problem document, so a proxy wrote it
        status, request = reply.status_code, reply.request
        cause = f"{request.url.host} answered {status} to {request.method} {request.url.path}"
        if status in (429, 502, 503, 504):
            error = Unavailable(f"{cause}; try again later.")
        else:
            error = OcrError(f"{cause}; check the URL, and that its proxy passes this request.")
            if status in set(HTTPStatus):
                error.http_status = status
    wait = reply.headers.get("Retry-After", "")
    if isinstance(error, Unavailable) and wait.isdecimal():
        error.retry_after = int(wait)
    return error
