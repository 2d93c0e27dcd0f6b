"""One request as its route sees it. The body is read only on demand, and within the limits."""

from __future__ import annotations

import asyncio
import ctypes
import time
from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated

import anyio
from anyio import to_thread
from fastapi import Depends, Request

from ocrtet_client import UploadTooSlow
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.http.exchange import Exchange
from ocrtet_gateway.http.forms import is_multipart, parse_form
from ocrtet_gateway.http.state import AppState
from ocrtet_gateway.reading.document import InputFile, OpenDocument, open_document

if TYPE_CHECKING:
    from ocrtet_gateway.jobs.owned import OwnedJobs
    from ocrtet_gateway.jobs.stored_file import StoredFile

_MIN_BYTES_PER_SECOND = 16_000
_TRIM_ABOVE_BYTES = 32 << 20
_MULTIPART_OVERHEAD_BYTES = 4096  # boundaries and part headers do not count towards the limit


class Call:
    def __init__(self, request: Request) -> None:
        exchange: Exchange = request.state.exchange
        self.request, self.context, self.held = request, exchange.context, exchange.held
        self.state: AppState = request.app.state.shared
        self.service, self.config = self.state.service, self.state.service.config
        self._held_bytes = 0
        self.held.callback(self.hold_only, 0)

    async def open(self, file: InputFile) -> OpenDocument:
        """The document stays open until the response has been sent."""
        return await self.held.enter_async_context(open_document(self.service, file, self.context))

    async def jobs(self) -> OwnedJobs:
        return await self.state.jobs.owned_by(self.context)

    async def finished_file(self, job: str, index: int) -> StoredFile:
        """Such a request has no upload whose end would start --request-timeout, so this does."""
        self.context.deadline = time.monotonic() + self.config.request_timeout
        return await (await self.jobs()).finished_file(job, index)

    async def form(self, extra_bytes: int = 0) -> dict[str, bytes]:
        body = await self.body(extra_bytes)
        return await to_thread.run_sync(parse_form, self.request.headers, body)

    @property
    def declared_bytes(self) -> int:
        length = self.request.headers.get("content-length", "")
        return int(length) if length.isdecimal() else 0

    async def body(self, extra_bytes: int = 0) -> bytes:
        """It may exceed --max-upload-bytes by `extra_bytes`."""
        extra_bytes += _MULTIPART_OVERHEAD_BYTES if is_multipart(self.request.headers) else 0
        return await self.receive_upload(self.request.stream(), self.declared_bytes, extra_bytes)

    async def receive_upload(
        self, stream: AsyncIterable[bytes], declared: int = 0, extra_bytes: int = 0
    ) -> bytes:
        """Read a stream within the limits of size and speed."""
        config, context, in_flight = self.config, self.context, self.state.upload_bytes
        check_bytes(declared - extra_bytes, config.max_upload_bytes)
        # Wait until the declared size would fit, but charge only for bytes that have arrived.
        # Otherwise a caller could block others just by declaring a large body.
        with context.timing("queue"):
            (await in_flight.acquire(context.caller, declared, config.queue_timeout)).close()
        received: list[bytes] = []
        size = 0
        async with aclosing(self.chunks(stream)) as chunks:
            async for chunk in chunks:
                check_bytes((size := size + len(chunk)) - extra_bytes, config.max_upload_bytes)
                self.hold(len(chunk))
                received.append(chunk)
        return await to_thread.run_sync(b"".join, received)

    async def chunks(self, stream: AsyncIterable[bytes]) -> AsyncGenerator[bytes, None]:
        """Yield a stream's chunks unless it stalls or lags, and then start --request-timeout."""
        config, context, arriving = self.config, self.context, aiter(stream)
        size, waited = 0, 0.0
        while True:
            lag, started = max(0.0, waited - size / _MIN_BYTES_PER_SECOND), time.monotonic()
            with (
                context.timing("upload"),
                anyio.move_on_after(config.upload_timeout - lag) as timer,
            ):
                chunk = await anext(arriving, None)
            if timer.cancelled_caught:
                raise UploadTooSlow(
                    f"The upload stalled or lagged for {config.upload_timeout:g} seconds "
                    "(--upload-timeout); send it again over a faster connection."
                )
            if chunk is None:
                break
            size, waited = size + len(chunk), waited + time.monotonic() - started
            yield chunk
        context.deadline = time.monotonic() + config.request_timeout

    def hold(self, size: int) -> None:
        """Count bytes against --max-bytes-in-flight until the response has been sent."""
        self.state.upload_bytes.acquire_more(self.context.caller, size, held=self._held_bytes)
        self._held_bytes += size

    def hold_only(self, size: int) -> None:
        """Release what is held beyond `size`."""
        if (freed := self._held_bytes - size) > 0:
            self.state.upload_bytes.release(self.context.caller, freed)
            self._held_bytes = size
        if freed > _TRIM_ABOVE_BYTES:
            # glibc keeps freed chunks for itself. Within a second, all of this upload's are freed.
            asyncio.get_running_loop().call_later(1, ctypes.CDLL(None).malloc_trim, 0)


async def _call_of(request: Request) -> Call:
    return Call(request)  # FastAPI would run a plain constructor in a thread


CurrentCall = Annotated[Call, Depends(_call_of)]
"""The type of a route's parameter."""
