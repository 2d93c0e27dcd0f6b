"""What all requests to one gateway share."""

from __future__ import annotations

from ocrtet_gateway.http.exchange import Exchange
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.http.metrics import Metrics
from ocrtet_gateway.http.origins import OriginGuard
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.jobs.system import JobSystem
from ocrtet_gateway.reading.admission import WeightedSemaphore
from ocrtet_gateway.reading.service import Service


class AppState:
    def __init__(
        self, service: Service, keys: Keys, origins: OriginGuard, jobs: JobSettings | None
    ) -> None:
        self.service, self.keys, self.origins = service, keys, origins
        self.upload_bytes = WeightedSemaphore("bytes", lambda: service.config.max_bytes_in_flight)
        self.exchanges: set[Exchange] = set()
        """The requests in progress."""
        self.metrics = Metrics()
        self.jobs = JobSystem(service, jobs, keys.callers, self.metrics.count_task)
        gauge, pages = self.metrics.add_gauge, service.page_slots
        gauge("pages_in_flight", "Pages being rendered or read.", lambda: pages.used)
        gauge("pages_waiting", "Pages waiting to be admitted.", lambda: pages.waiting)
        gauge("bytes_in_flight", "Bytes of uploads held.", lambda: self.upload_bytes.used)
        gauge("tritons_ready", "Tritons that can take work.", lambda: len(service.pool.ready))
