"""How the REST clients send a request: the connection, retries, and errors."""

from __future__ import annotations

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, Generic, TypeVar

import httpx

from ocrtet_client.errors import OcrError, TimedOut, Unavailable
from ocrtet_client.exports import Export, export_of
from ocrtet_client.fields import Extraction
from ocrtet_client.notices import WarningLog, log, log_summaries
from ocrtet_client.options import Options
from ocrtet_client.proxies import proxy_for
from ocrtet_client.results import Document
from ocrtet_client.retries import RETRIES, retrying, retrying_async
from ocrtet_client.sources import Source, bytes_of

DEFAULT_URL = "http://127.0.0.1:8080"
_CONNECTION_ERRORS = (
    httpx.NetworkError,
    httpx.RemoteProtocolError,
    httpx.ConnectTimeout,
    httpx.ProxyError,
)
_Http = TypeVar("_Http", httpx.Client, httpx.AsyncClient)
_Self = TypeVar("_Self")


class Transport(Generic[_Http]):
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
        params, form = parameters(options, query)
        if isinstance(source, Document):
            path, files = "/export", {"result": source.model_dump_json().encode()}
            if (original := query.get("file")) is not None:
                files["file"] = bytes_of(original)
                del params["file"]
        else:
            files = {"file": bytes_of(source)}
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


class SyncTransport(Transport[httpx.Client]):
    _http_class = httpx.Client

    def close(self) -> None:
        self._http.close()

    def __enter__(self: _Self) -> _Self:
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


class AsyncTransport(Transport[httpx.AsyncClient]):
    _http_class = httpx.AsyncClient

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self: _Self) -> _Self:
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


def parameters(
    options: Options | None, query: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The query string, and the form with the password, since URLs end up in logs."""
    given = {**(options.model_dump(exclude_unset=True) if options else {}), **query}
    password = given.pop("password", None)
    # An option for a user's step may be a list or a mapping, which is sent as JSON text.
    params = {
        name: json.dumps(value) if isinstance(value, (list, tuple, dict)) else value
        for name, value in given.items()
        if value is not None
    }
    # So is a schema, which may be too long for a URL.
    form = {"password": password, "schema": params.pop("schema", None)}
    return params, {name: value for name, value in form.items() if value is not None}


def document_in(reply: httpx.Response) -> Document:
    document = Document.model_validate_json(reply.content)
    WarningLog().add(*document.pages)
    return document


def extraction_in(reply: httpx.Response) -> Extraction:
    extraction = Extraction.model_validate_json(reply.content)
    for code, detail in {x.code: x.detail for x in extraction.warnings}.items():
        log.warning("OCR warning %s: %s", code, detail)
    return extraction


def export_in(reply: httpx.Response) -> Export:
    export = export_of(reply.content, reply.headers)
    log_summaries(export.warnings)
    return export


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
