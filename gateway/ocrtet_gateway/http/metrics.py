"""The gateway's Prometheus metrics. Triton serves its own, per step, on its metrics port."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from ocrtet_gateway.http.exchange import Exchange

_MAX_CODE_LABELS = 100  # users' steps may make up any number of codes
_SECONDS_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="ocrtet", registry=self.registry)
        histogram = partial(Histogram, namespace="ocrtet", registry=self.registry)
        self._requests = counter("requests", "Requests answered.", ["route", "status"])
        self._seconds = histogram(
            "request_seconds", "Time to answer.", ["route"], buckets=_SECONDS_BUCKETS
        )
        self._pages = counter("pages", "Pages read.")
        self._key_requests = counter("key_requests", "Requests, by key's name.", ["key", "status"])
        self._key_pages = counter("key_pages", "Pages read, by key's name.", ["key"])
        self._warnings = counter("warnings", "Warnings on pages.", ["code"])
        self._errors = counter("errors", "Requests that failed.", ["code", "fault"])
        self._codes: set[str] = set()

    def add_gauge(self, name: str, meaning: str, value: Callable[[], float]) -> None:
        Gauge(name, meaning, namespace="ocrtet", registry=self.registry).set_function(value)

    def count_request(self, route: str, status: int | None, exchange: Exchange) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(exchange.seconds)
        self._pages.inc(exchange.context.pages_read)
        for summary in exchange.context.warnings.by_code.values():
            self._warnings.labels(self._code_label(summary.code)).inc(summary.count)

    def count_key_and_error(self, status: int | None, exchange: Exchange) -> None:
        if exchange.key_name:
            self._key_requests.labels(exchange.key_name, status).inc()
            self._key_pages.labels(exchange.key_name).inc(exchange.context.pages_read)
        if exchange.error_code:
            fault = "server" if exchange.is_servers_fault else "caller"
            self._errors.labels(self._code_label(exchange.error_code), fault).inc()

    def _code_label(self, code: str) -> str:
        if len(self._codes) < _MAX_CODE_LABELS:
            self._codes.add(code)
        return code if code in self._codes else "other"
