"""Take a request's body, within the limits of size and time."""

from __future__ import annotations

import asyncio
import ctypes
import time
from collections.abc import AsyncIterable
from dataclasses import dataclass

import anyio
from starlette.requests import Request

from ocrtet_client import BadInput, UploadTooSlow
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.admission import Budget
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.http.forms import is_multipart, parse_form

_SLOWEST_RATE = 16_000  # bytes a second
_LARGE = 32 << 20  # bytes
_FORM_OVERHEAD = 4096  # a multipart envelope is not held against the file


@dataclass(frozen=True, slots=True)
class Upload:
    data: bytes
    password: str | None = None


class Uploads:
    def __init__(self, config: GatewayConfig) -> None:
        self.budget = Budget("bytes", lambda: config.max_bytes_in_flight)
        self._config = config

    async def file(self, request: Request) -> Upload:
        """The field `file` of a multipart form, or else the whole body."""
        if not is_multipart(request.headers):
            return Upload(await self.body(request), _password(request, {}))
        fields = await self._files(request, "file")
        return Upload(fields["file"], _password(request, fields))

    async def result(self, request: Request) -> tuple[bytes, Upload | None]:
        """The field `result` of a form, or else the whole body; and any file that came with it."""
        if not is_multipart(request.headers):
            return await self.body(request), None
        fields = await self._files(request, "result", "file")
        upload = Upload(fields["file"], _password(request, fields)) if fields.get("file") else None
        return fields["result"], upload

    async def _files(self, request: Request, needed: str, *others: str) -> dict[str, bytes]:
        """The limit of size is for each."""
        limit = self._config.max_upload_bytes
        fields = await self.form(request, len(others) * limit)
        if needed not in fields:
            example = "page.png" if needed == "file" else "reply.json"
            raise BadInput(
                f"The form has no field `{needed}`; send it as in: curl -F {needed}=@{example}"
            )
        if unknown := sorted(fields.keys() - {needed, *others, "password"}):
            raise BadInput(
                f"Unknown form field {unknown[0][:40]!r}; options go in the query string."
            )
        check_bytes(max(map(len, fields.values())), limit)
        return fields

    async def form(self, request: Request, spare: int = 0) -> dict[str, bytes]:
        body = await self.body(request, spare)
        return await anyio.to_thread.run_sync(parse_form, request.headers, body)

    async def body(self, request: Request, spare: int = 0) -> bytes:
        """It may be `spare` bytes over the limit."""
        declared = request.headers.get("content-length", "")
        size = int(declared) if declared.isdecimal() else 0
        spare += _FORM_OVERHEAD if is_multipart(request.headers) else 0
        return await self.collect(request.stream(), size, request.state.context, spare)

    async def collect(
        self, stream: AsyncIterable[bytes], declared: int, context: RequestContext, spare: int = 0
    ) -> bytes:
        config = self._config
        check_bytes(declared - spare, config.max_upload_bytes)
        # Wait for capacity, but count only what has arrived: a declared size blocks nobody.
        with context.timing("queue"):
            await self.budget.take(declared, config.queue_timeout)
        self.budget.give_back(declared)
        chunks: list[bytes] = []
        size, started = 0, time.monotonic()
        context.held.callback(lambda: self._release(size))
        with context.timing("upload"), anyio.move_on_after(config.upload_timeout) as timer:
            async for chunk in stream:
                check_bytes(size + len(chunk) - spare, config.max_upload_bytes)
                self.budget.take_now(len(chunk), held=size)
                chunks.append(chunk)
                size += len(chunk)
                lag = max(0.0, time.monotonic() - started - size / _SLOWEST_RATE)
                timer.deadline = anyio.current_time() + config.upload_timeout - lag
        if timer.cancelled_caught:
            raise UploadTooSlow(
                f"The upload stalled or lagged for {config.upload_timeout:g} seconds "
                "(--upload-timeout); send it again over a faster connection."
            )
        context.deadline = time.monotonic() + config.request_timeout
        return await anyio.to_thread.run_sync(b"".join, chunks)

    def _release(self, size: int) -> None:
        self.budget.give_back(size)
        if size > _LARGE:  # glibc would keep the freed pieces; by then they all are free
            asyncio.get_running_loop().call_later(1, ctypes.CDLL(None).malloc_trim, 0)


def _password(request: Request, fields: dict[str, bytes]) -> str | None:
    given = fields.get("password") or request.headers.get("x-pdf-password", "").encode("latin-1")
    return given.decode(errors="replace") or None
