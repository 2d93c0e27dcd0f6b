"""What surrounds every request: its key, id, errors, log line, and its end if the caller leaves."""

from __future__ import annotations

import asyncio
import logging
import time

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ocrtet_client.formats import FORMATS
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.http.metrics import Metrics
from ocrtet_gateway.http.problems import as_ocr_error, problem_response

log = logging.getLogger("ocrtet.gateway")

_CLIENT_LEFT = 499  # nginx's status for it
_POLLED = ("/health/live", "/health/ready", "/metrics")


class RequestMiddleware:
    def __init__(self, app: ASGIApp, keys: Keys, metrics: Metrics) -> None:
        self._app = app
        self._keys = keys
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        context = scope.setdefault("state", {})["context"] = RequestContext.from_headers(headers)
        exchange = _Exchange(receive, send, context)
        try:
            with context.held, exchange.caller_present:
                self._keys.check(scope["path"], headers.get("authorization", ""))
                await self._app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = problem_response(as_ocr_error(error, context), scope["path"], context)
            if exchange.status is not None:
                raise
            await response(scope, receive, exchange.send)
        finally:
            exchange.close()
            self._record(scope, exchange, context)
        return None

    def _record(self, scope: Scope, exchange: _Exchange, context: RequestContext) -> None:
        status = exchange.status if exchange.finished else _CLIENT_LEFT
        route = scope["path"] if "route" in scope else "other"  # callers must not mint labels
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(exchange.seconds)
        self._metrics.pages.inc(context.pages)
        for summary in context.warnings.by_code.values():
            self._metrics.count_warnings(summary.code, summary.count)
        if scope["path"] in _POLLED and status in (200, 503):
            return
        fields = {
            "id": context.id,
            "method": scope["method"],
            "path": scope["path"][:200],
            "status": status,
            "ms": round(exchange.seconds * 1000),
            "pages": context.pages or None,
            "code": context.code,
            "warnings": sum(x.count for x in context.warnings.by_code.values()) or None,
        }
        log.info("request", extra={"fields": fields})


class _Exchange:
    """One request's two channels, watched."""

    def __init__(self, receive: Receive, send: Send, context: RequestContext) -> None:
        self.status: int | None = None
        self.finished = False
        self.caller_present = anyio.CancelScope()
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
            self.status = message["status"]
            stages = {**self._context.seconds, "total": self.seconds}
            headers = MutableHeaders(scope=message)
            headers["X-Request-ID"] = self._context.id
            if (
                headers.get("content-type") != FORMATS["ndjson"].media_type
            ):  # its pages are still to come
                headers.update(self._context.warnings.headers())
            headers["X-Content-Type-Options"] = "nosniff"
            headers["Server-Timing"] = ", ".join(
                f"{k};dur={v * 1000:.1f}" for k, v in stages.items()
            )
        elif not message.get("more_body"):
            self.finished = True
        await self._send(message)

    def close(self) -> None:
        if self._departure:
            self._departure.cancel()

    async def _await_departure(self) -> Message:
        message = await self._receive()
        if not self.finished:
            self.caller_present.cancel()
        return message
