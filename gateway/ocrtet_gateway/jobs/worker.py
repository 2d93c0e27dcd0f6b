"""A gateway's share of the work on jobs: its tasks, its heartbeat, and the expiry of old jobs."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NoReturn

from anyio import to_thread

from ocrtet_client import Unavailable
from ocrtet_gateway.context import Caller, Context
from ocrtet_gateway.jobs import queries, setup
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.heartbeat import BEATS_PER_TIMEOUT, Heartbeat
from ocrtet_gateway.jobs.queue import Handler, TaskName
from ocrtet_gateway.jobs.reader import Reader
from ocrtet_gateway.jobs.webhooks import notify
from ocrtet_gateway.supervision import supervised

log = logging.getLogger("ocrtet.jobs")

_LONGEST_PAUSE_SECONDS = 5
_EXPIRED_AT_ONCE = 100


class Worker:
    def __init__(
        self,
        backend: Backend,
        callers: Mapping[str, Caller],
        count: Callable[[Context, str | None], None],
    ) -> None:
        self._backend, self._queue = backend, backend.queue
        self._timeout = backend.config.jobs_worker_timeout
        self._heartbeat = Heartbeat(backend.database, backend.worker, self._timeout)
        self._starting: asyncio.Future[None] | None = None
        reader = Reader(backend, callers, count)
        self._handlers: dict[TaskName, Handler] = {
            "queue_files": reader.queue_files,
            "read_file": reader.read_file,
            "read_part": reader.read_part,
            "notify": partial(notify, backend),
        }

    async def start(self) -> None:
        await setup.prepare(self._backend)
        if self._backend.settings.sqlite:
            await to_thread.run_sync(self._heartbeat.leave, True)
        slots = await to_thread.run_sync(self._heartbeat.beat, self._slots())
        arguments = self._handlers, asyncio.get_running_loop(), slots
        self._starting = asyncio.ensure_future(to_thread.run_sync(self._queue.start, *arguments))
        await asyncio.shield(self._starting)

    async def run(self) -> NoReturn:
        """Each duty has a loop of its own, so that a slow one cannot hold up the heartbeat."""
        duties = {"The heartbeat": self._beat, "Recovery": self._recover, "Expiry": self._expire}
        await asyncio.gather(*(supervised(k, partial(self._repeat, v)) for k, v in duties.items()))
        raise AssertionError("The duties never end.")

    async def stop(self) -> None:
        """The tasks in progress are dropped. All but their pages in flight is in the store."""

        def stop() -> None:
            self._queue.stop()
            with suppress(Unavailable):
                self._heartbeat.leave()
            self._backend.database.close()

        if self._starting:  # its thread cannot be cancelled
            await asyncio.gather(self._starting, return_exceptions=True)
        await to_thread.run_sync(stop)

    def _slots(self) -> int:
        """One task more than jobs may have pages in flight, to open its file meanwhile."""
        return self._backend.service.page_slots.share_of_jobs() + 1

    async def _repeat(self, duty: Callable[[], Awaitable[None]]) -> None:
        while True:
            with suppress(Unavailable):  # it has been logged, and passes
                await duty()
            await asyncio.sleep(min(_LONGEST_PAUSE_SECONDS, self._timeout / BEATS_PER_TIMEOUT))

    async def _beat(self) -> None:
        slots = await to_thread.run_sync(self._heartbeat.beat, self._slots())
        await to_thread.run_sync(self._queue.set_slots, slots)

    async def _recover(self) -> None:
        await to_thread.run_sync(self._queue.recover, self._heartbeat.live_workers)

    async def _expire(self) -> None:
        while due := await self._backend.database.run(queries.expired_jobs, _EXPIRED_AT_ONCE):
            for job in due:
                await self._backend.delete(job, only_if_expired=True)
