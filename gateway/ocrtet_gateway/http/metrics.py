"""The gateway's Prometheus metrics. Triton serves its own, per step, on its metrics port."""

from __future__ import annotations

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "ocrtet_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "ocrtet_request_seconds",
            "Time to answer.",
            ["route"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self.pages = Counter("ocrtet_pages", "Pages read.", registry=registry)

    def gauge(self, name: str, meaning: str, value: Callable[[], float]) -> None:
        Gauge(f"ocrtet_{name}", meaning, registry=self.registry).set_function(value)
