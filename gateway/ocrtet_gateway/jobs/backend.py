"""What the routes and the tasks of jobs share."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from anyio import to_thread

from ocrtet_gateway.jobs.database import Database
from ocrtet_gateway.jobs.open_files import OpenFiles
from ocrtet_gateway.jobs.queue import Queue
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.jobs.storage.interface import StorageUnavailable
from ocrtet_gateway.jobs.store import Store
from ocrtet_gateway.jobs.tables import JobRow
from ocrtet_gateway.jobs.transitions import Transitions
from ocrtet_gateway.reading.service import Service

_T = TypeVar("_T")
_LAST_CLEANUP_SECONDS = 60


class Backend:
    def __init__(self, service: Service, settings: JobSettings) -> None:
        self.service, self.config, self.settings = service, service.config, settings
        self.worker = secrets.token_hex(8)
        """This process, to the other gateways. It is new at each start."""
        self.database = Database(settings, self.config.jobs_worker_timeout)
        self.store = Store(settings.store.open(private=True))
        self.queue = Queue(self.database.engine, self.worker)
        self.transitions = Transitions(self.queue, settings.expiry_seconds)
        self.open_files = OpenFiles(service, settings, self.store)
        self.endings: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        """By job, for callers who wait. It is set only if the job ends on this gateway."""

    async def change(self, transition: Callable[..., _T], *arguments: Any, **named: Any) -> _T:
        """Run one of `transitions`, and then look for the tasks that it may have added."""
        result = await self.database.run(transition, *arguments, **named)
        self.queue.wake()
        return result

    async def delete(self, job: JobRow, only_if_expired: bool = False) -> None:
        """Remove all of a job. If this is interrupted, the next expiry of jobs finishes it.

        A task or an upload on another gateway may still write one more file. The job's row
        therefore stays hidden for a minute, after which its files are removed once more.
        """
        hide = partial(self.database.run, self.transitions.mark_deleted, job, only_if_expired)
        try:
            if not await hide():
                return
        except StorageUnavailable as error:
            if not error.is_full:
                raise
            await self.store.remove(job.id)  # makes room for the database, if they share a disk
            await hide()
        await to_thread.run_sync(self.queue.forget, job.id)
        await self.store.remove(job.id)
        until = None if job.status == "deleted" else time.time() + _LAST_CLEANUP_SECONDS
        await self.database.run(self.transitions.forget_files, job.id, until)
