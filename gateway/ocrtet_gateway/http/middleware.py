"""What happens around every request: checking the caller, answering errors, and the log line."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from ocrtet_gateway.context import Caller
from ocrtet_gateway.http.api import Api, api_for
from ocrtet_gateway.http.errors import as_ocr_error, error_headers, error_row, is_servers_fault
from ocrtet_gateway.http.exchange import Exchange
from ocrtet_gateway.http.state import AppState

log = logging.getLogger("ocrtet.gateway")

_CLIENT_CLOSED_REQUEST = 499  # the status that nginx logs for it


@dataclass(frozen=True, slots=True)
class RequestMiddleware:
    app: ASGIApp
    apis: Sequence[Api]
    state: AppState

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The server has WebSockets and lifespan events off, so each scope is an HTTP request."""
        request, api = Request(scope), api_for(scope["path"], self.apis)
        exchange = request.state.exchange = Exchange(request.headers, receive, send)
        self.state.exchanges.add(exchange)
        try:
            async with exchange.held:
                with exchange.cancel_scope:
                    self._admit_caller(api, request, exchange)
                    await self.app(scope, exchange.receive, exchange.send)
            exchange.raise_interruption()
        except ClientDisconnect:
            pass
        except Exception as error:
            await _send_error(error, api, request, exchange)
        finally:
            self.state.exchanges.discard(exchange)
            exchange.close()
            self._record(api, scope, exchange)

    def _admit_caller(self, api: Api, request: Request, exchange: Exchange) -> None:
        exchange.context.caller = Caller(request.client.host if request.client else "")
        if not self.state.keys:
            self.state.origins.check(request.headers)
        elif not api.is_open(request.scope["path"]):
            exchange.context.caller = self.state.keys.caller_with(api.offered_key(request))
            exchange.key_name = exchange.context.caller.name

    def _record(self, api: Api, scope: Scope, exchange: Exchange) -> None:
        status = exchange.status if exchange.is_finished else _CLIENT_CLOSED_REQUEST
        context, metrics = exchange.context, self.state.metrics
        # The route's pattern and not the path, or callers could create any number of labels.
        metrics.count_request(getattr(scope.get("route"), "path", "other"), status, exchange)
        if scope["path"] in api.polled_paths and status in (200, 503):
            return
        metrics.count_key_and_error(status, exchange)
        fields = {
            "id": context.id,
            "key": exchange.key_name,
            "method": scope["method"],
            "path": scope["path"][:200],
            "status": status,
            "ms": round(exchange.seconds * 1000),
            "pages": context.pages_read or None,
            "code": exchange.error_code,
            "warnings": sum(x.count for x in context.warnings.by_code.values()) or None,
        }
        log.info("request", extra={"fields": fields})


async def _send_error(error: Exception, api: Api, request: Request, exchange: Exchange) -> None:
    known = as_ocr_error(error, exchange.context.id)
    exchange.error_code, exchange.is_servers_fault = known.code, is_servers_fault(known)
    if exchange.status is None:
        response = api.error_response(known, request)
        for name, value in error_headers(error).items():
            response.headers.setdefault(name, value)
        await response(request.scope, exchange.receive, exchange.send)
    elif exchange.is_stream:
        await exchange.send({"type": "http.response.body", "body": error_row(known)})
    else:
        raise error  # the server then drops the connection, so the body cannot pass for whole
