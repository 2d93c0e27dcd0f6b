"""One request's two channels, watched."""

from __future__ import annotations

import asyncio
import time

import anyio
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Send

from ocrtet_client import OcrError
from ocrtet_client.formats import FORMATS
from ocrtet_gateway.context import RequestContext

_PIECE = 256 << 10  # bytes of a reply that are sent at a time
_GRACE_SECONDS = 2  # past the deadline, to take a reply that was ready just in time


class Exchange:
    def __init__(self, receive: Receive, send: Send, context: RequestContext) -> None:
        self.status: int | None = None
        self.finished = False
        self.is_stream = False
        self.mid_message = False
        """Whether part of a body, or of a stream's row, is still unsent."""
        self.wanted = anyio.CancelScope()
        """Cancelled when the caller leaves or stops reading, or by `end_with`."""
        self.ending: OcrError | None = None
        self._receive, self._send, self._context = receive, send, context
        self._started = time.monotonic()
        self._departure: asyncio.Task[Message] | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    async def receive(self) -> Message:
        if self._departure:
            return await asyncio.shield(self._departure)
        message = await self._receive()
        if message["type"] == "http.request" and not message.get("more_body"):
            self._departure = asyncio.create_task(self._await_departure())
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._add_headers(message)
        if message["type"] != "http.response.body":
            return await self._send(message)
        # In pieces, or the server would buffer all of it for a caller who never reads.
        body, more = message.get("body", b""), message.get("more_body", False)
        limit = max(self._context.deadline - time.monotonic(), 0) + _GRACE_SECONDS
        self.mid_message = True
        with anyio.move_on_after(limit) as timer:
            for start in range(0, max(1, len(body)), _PIECE):
                self.finished = not more and start + _PIECE >= len(body)
                piece = body[start : start + _PIECE]
                await self._send({**message, "body": piece, "more_body": not self.finished})
            self.mid_message = False
        if timer.cancelled_caught:
            self.finished, self._context.code, self._context.fault = (
                False,
                "reply_not_read",
                "caller",
            )
            self.wanted.cancel()
            await anyio.lowlevel.checkpoint()
        return None

    def end_with(self, error: OcrError) -> None:
        self.ending = error
        self.wanted.cancel()

    def close(self) -> None:
        if self._departure:
            self._departure.cancel()

    def _add_headers(self, message: Message) -> None:
        self.status, headers = message["status"], MutableHeaders(scope=message)
        self.is_stream = headers.get("content-type") == FORMATS["ndjson"].media_type
        if not self.is_stream:  # whose pages are still to come
            headers.update(self._context.warnings.headers())
        stages = {**self._context.seconds, "total": self.seconds}
        headers["Server-Timing"] = ", ".join(f"{k};dur={v * 1000:.1f}" for k, v in stages.items())
        headers["X-Request-ID"] = self._context.id
        headers["X-Content-Type-Options"] = "nosniff"

    async def _await_departure(self) -> Message:
        message = await self._receive()
        if not self.finished:
            self.wanted.cancel()
        return message
