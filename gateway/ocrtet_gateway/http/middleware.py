"""What surrounds every request: its key, id, errors, log line, and its end if the caller leaves."""

from __future__ import annotations

import logging

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ocrtet_gateway.admission import Caller, current_caller
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.http.exchange import Exchange
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.http.metrics import Metrics
from ocrtet_gateway.http.origins import OriginGuard
from ocrtet_gateway.http.problems import as_ocr_error, problem_response
from ocrtet_gateway.writers import json_row

log = logging.getLogger("ocrtet.gateway")

_CLIENT_LEFT = 499  # nginx's status for it
_POLLED = ("/health/live", "/health/ready", "/metrics")


class RequestMiddleware:
    def __init__(
        self,
        app: ASGIApp,
        keys: Keys,
        origins: OriginGuard,
        metrics: Metrics,
        under_way: set[Exchange],
    ) -> None:
        self._origins = origins
        self._app, self._keys, self._metrics, self._under_way = app, keys, metrics, under_way

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        context = scope.setdefault("state", {})["context"] = RequestContext.from_headers(headers)
        self._under_way.add(exchange := Exchange(receive, send, context))
        try:
            with context.held, exchange.wanted:
                current_caller.set(self._identify(scope, headers, context))
                await self._app(scope, exchange.receive, exchange.send)
            if exchange.ending and not (exchange.finished or exchange.mid_message):
                raise exchange.ending
        except ClientDisconnect:
            pass
        except Exception as error:
            known = as_ocr_error(error, context)
            if exchange.status is None:
                await problem_response(known, scope["path"], context)(scope, receive, exchange.send)
            elif exchange.is_stream:
                row = json_row({"error": known.problem()})
                await exchange.send({"type": "http.response.body", "body": row})
            else:
                raise
        finally:
            self._under_way.discard(exchange)
            exchange.close()
            self._record(scope, exchange, context)
        return None

    def _identify(self, scope: Scope, headers: Headers, context: RequestContext) -> Caller:
        if not self._keys:
            self._origins.check(headers)
        elif caller := self._keys.check(scope["path"], headers.get("authorization", "")):
            context.key_name = caller.name
            return caller
        address, _ = scope.get("client") or ("", 0)
        return Caller(address)

    def _record(self, scope: Scope, exchange: Exchange, context: RequestContext) -> None:
        status = exchange.status if exchange.finished else _CLIENT_LEFT
        route = scope["path"] if "route" in scope else "other"  # callers must not mint labels
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(exchange.seconds)
        self._metrics.pages.inc(context.pages)
        for summary in context.warnings.by_code.values():
            self._metrics.count_warnings(summary.code, summary.count)
        if scope["path"] in _POLLED and status in (200, 503):
            return
        if context.key_name:
            self._metrics.key_requests.labels(context.key_name, status).inc()
            self._metrics.key_pages.labels(context.key_name).inc(context.pages)
        if context.code:
            self._metrics.count_error(context.code, context.fault)
        fields = {
            "id": context.id,
            "key": context.key_name,
            "method": scope["method"],
            "path": scope["path"][:200],
            "status": status,
            "ms": round(exchange.seconds * 1000),
            "pages": context.pages or None,
            "code": context.code,
            "warnings": sum(x.count for x in context.warnings.by_code.values()) or None,
        }
        log.info("request", extra={"fields": fields})
