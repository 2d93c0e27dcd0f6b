"""The gateway's Prometheus metrics. Triton serves its own, per step, on its metrics port."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from ocrtet_gateway.context import Context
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
        self._job_files = counter("job_files", "Files of jobs that ended here.", ["status"])
        gauge = partial(Gauge, namespace="ocrtet", registry=self.registry)
        self._jobs = {
            "files": gauge("job_files_waiting", "Files of all jobs that are queued or running."),
            "age": gauge("job_oldest_seconds", "How long the oldest unfinished job has waited."),
            "bytes": gauge("job_store_bytes", "Bytes that count against --jobs-max-bytes."),
        }
        self._codes: set[str] = set()

    def add_gauge(self, name: str, meaning: str, value: Callable[[], float]) -> None:
        Gauge(name, meaning, namespace="ocrtet", registry=self.registry).set_function(value)

    def count_request(self, route: str, status: int | None, exchange: Exchange) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(exchange.seconds)
        self._pages.inc(exchange.context.pages_read)
        self._count_warnings(exchange.context)

    def count_task(self, context: Context, file_status: str | None) -> None:
        """A job's task, with the status that it gave its file, if any."""
        self._pages.inc(context.pages_read)
        if context.caller.name:
            self._key_pages.labels(context.caller.name).inc(context.pages_read)
        if file_status:
            self._job_files.labels(file_status).inc()
            self._count_warnings(context)

    def set_jobs(self, values: Mapping[str, float]) -> None:
        for name, gauge in self._jobs.items():
            gauge.set(values.get(name, math.nan))

    def count_key_and_error(self, status: int | None, exchange: Exchange) -> None:
        if exchange.key_name:
            self._key_requests.labels(exchange.key_name, status).inc()
            self._key_pages.labels(exchange.key_name).inc(exchange.context.pages_read)
        if exchange.error_code:
            fault = "server" if exchange.is_servers_fault else "caller"
            self._errors.labels(self._code_label(exchange.error_code), fault).inc()

    def _count_warnings(self, context: Context) -> None:
        for summary in context.warnings.by_code.values():
            self._warnings.labels(self._code_label(summary.code)).inc(summary.count)

    def _code_label(self, code: str) -> str:
        if len(self._codes) < _MAX_CODE_LABELS:
            self._codes.add(code)
        return code if code in self._codes else "other"
