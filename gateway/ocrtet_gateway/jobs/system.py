"""Starting and stopping jobs. Whatever keeps them from working, `/ocr` goes on.

DBOS and SQLAlchemy take a second to import, so they are imported here, while Triton starts.
"""

from __future__ import annotations

import asyncio
import importlib
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from anyio import to_thread

from ocrtet_client import OcrError, SetupError, Unavailable
from ocrtet_gateway.context import Caller, Context
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.reading.service import Service

if TYPE_CHECKING:
    from ocrtet_gateway.jobs.backend import Backend
    from ocrtet_gateway.jobs.owned import OwnedJobs

log = logging.getLogger("ocrtet.jobs")

_RETRY_SECONDS = 2
_PREDECESSOR_SECONDS = 30  # besides its --drain-timeout


class NoJobs(OcrError):
    code = "no_jobs"
    http_status = 501


class JobSystem:
    """`settings` is None for --no-jobs. `count` is as for `Reader`."""

    def __init__(
        self,
        service: Service,
        settings: JobSettings | None,
        callers: Iterable[Caller],
        count: Callable[[Context, str | None], None],
    ) -> None:
        self._service, self._settings, self._count = service, settings, count
        self._callers = {caller.owner: caller for caller in callers}
        self._backend: Backend | None = None
        self._refusal = None if settings else "This server was started with --no-jobs; use /ocr."
        self.is_stopping = False

    async def owned_by(self, context: Context) -> OwnedJobs:
        """The caller's jobs. Just after the start, this waits for the database."""
        deadline = time.monotonic() + self._service.config.queue_timeout
        while not self._backend:
            if self._refusal:
                raise NoJobs(self._refusal)
            if time.monotonic() > deadline:
                raise Unavailable("Jobs are not ready; try again, or see the server's log.")
            await asyncio.sleep(0.05)
        from ocrtet_gateway.jobs.owned import OwnedJobs

        return OwnedJobs(self._backend, context)

    async def measure(self) -> dict[str, float]:
        """The state of all gateways' jobs, or nothing while the database is out of reach."""
        if self._backend:
            from ocrtet_gateway.jobs.queries import totals

            with suppress(Unavailable, asyncio.TimeoutError):
                found = await asyncio.wait_for(self._backend.database.run(totals), _RETRY_SECONDS)
                age = time.time() - found.oldest_queued_at if found.oldest_queued_at else 0
                return {"files": found.unfinished_files, "age": age, "bytes": found.bytes}
        return {}

    async def run(self) -> None:
        """Work on jobs until this is cancelled."""
        if not self._settings:
            return
        await to_thread.run_sync(importlib.import_module, "ocrtet_gateway.jobs.owned")
        from ocrtet_gateway.jobs.setup import private_folders

        wait = self._service.config.drain_timeout + _PREDECESSOR_SECONDS
        try:
            async with private_folders(self._settings, wait):
                while True:
                    await self._work(self._settings)
                    await asyncio.sleep(_RETRY_SECONDS)
        except SetupError as error:
            log.error("This server takes no jobs. %s", error.detail)
            self._refusal = "This server takes no jobs; its log tells the operator why."

    async def _work(self, settings: JobSettings) -> None:
        """Return if the start has failed for a reason that may pass."""
        from ocrtet_gateway.jobs.backend import Backend
        from ocrtet_gateway.jobs.worker import Worker

        worker = Worker(backend := Backend(self._service, settings), self._callers, self._count)
        try:
            await worker.start()
            self._backend = backend
            await worker.run()
        except Unavailable as error:
            log.warning("Jobs cannot start yet. %s", error.detail)
        finally:
            self._backend = None
            await worker.stop()
