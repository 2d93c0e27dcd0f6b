"""One request and its response as ASGI messages, ended if the caller leaves or stops reading."""

from __future__ import annotations

import asyncio
import re
import time
from contextlib import AsyncExitStack

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Receive, Send

from ocrtet_client import OcrError
from ocrtet_client.formats import FORMATS
from ocrtet_gateway.context import Context

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_CHUNK_BYTES = 256 << 10
_GRACE_SECONDS = 2  # past the deadline, for the caller to take a reply that was ready just in time


class Exchange:
    def __init__(self, headers: Headers, receive: Receive, send: Send) -> None:
        self.context = Context()
        if _REQUEST_ID.fullmatch(request_id := headers.get("x-request-id", "")):
            self.context.id = request_id
        if _TRACEPARENT.fullmatch(traceparent := headers.get("traceparent", "")):
            self.context.traceparent = traceparent
        self.held = AsyncExitStack()
        """Closed when the response has ended, which for a stream is after its route returns."""
        self.cancel_scope = anyio.CancelScope()
        """Cancelled when the caller leaves or stops reading, or by `interrupt`."""
        self.key_name: str | None = None
        self.status: int | None = None
        self.error_code: str | None = None
        self.is_servers_fault = False
        self.is_stream = False
        self.is_finished = False
        self._receive, self._send = receive, send
        self._started = time.monotonic()
        self._is_sending = False
        self._interruption: OcrError | None = None
        self._disconnect: asyncio.Task[Message] | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    async def receive(self) -> Message:
        if self._disconnect:
            return await asyncio.shield(self._disconnect)
        message = await self._receive()
        if message["type"] == "http.request" and not message.get("more_body"):
            self._disconnect = asyncio.create_task(self._cancel_on_disconnect())
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._add_headers(message)
        if message["type"] == "http.response.body":
            await self._send_body(message)
        else:
            await self._send(message)

    def interrupt(self, error: OcrError) -> None:
        """Cancel the route, and answer with this error if that is still possible."""
        self._interruption = error
        self.cancel_scope.cancel()

    def raise_interruption(self) -> None:
        # An error that followed half a body or half a row would only corrupt it.
        if self._interruption and not (self.is_finished or self._is_sending):
            raise self._interruption

    def close(self) -> None:
        if self._disconnect:
            self._disconnect.cancel()

    async def _send_body(self, message: Message) -> None:
        """In chunks, or the server would buffer the whole body for a caller who never reads."""
        body, more = message.get("body", b""), message.get("more_body", False)
        self._is_sending = True
        with anyio.move_on_after(self.context.seconds_left + _GRACE_SECONDS) as timer:
            for start in range(0, max(1, len(body)), _CHUNK_BYTES):
                self.is_finished = not more and start + _CHUNK_BYTES >= len(body)
                chunk = body[start : start + _CHUNK_BYTES]
                await self._send({**message, "body": chunk, "more_body": not self.is_finished})
            self._is_sending = False
        if timer.cancelled_caught:
            self.is_finished = self.is_servers_fault = False
            self.error_code = "reply_not_read"
            self.cancel_scope.cancel()
            await anyio.lowlevel.checkpoint()

    def _add_headers(self, message: Message) -> None:
        self.status, headers = message["status"], MutableHeaders(scope=message)
        self.is_stream = headers.get("content-type") == FORMATS["ndjson"].media_type
        if not self.is_stream:  # a stream's later pages may still add warnings
            headers.update(self.context.warnings.headers())
        stages = {**self.context.stage_seconds, "total": self.seconds}
        headers["Server-Timing"] = ", ".join(f"{k};dur={v * 1000:.1f}" for k, v in stages.items())
        headers["X-Request-ID"] = self.context.id
        headers["X-Content-Type-Options"] = "nosniff"

    async def _cancel_on_disconnect(self) -> Message:
        message = await self._receive()
        if not self.is_finished:
            self.cancel_scope.cancel()
        return message
