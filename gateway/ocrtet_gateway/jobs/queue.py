"""The queue of tasks. This is the only module that knows DBOS.

Each task is a workflow of one step, and both bear its name. The names, their arguments and the
version are part of job format 1: add new ones beside them, and change none.
"""

from __future__ import annotations

import asyncio
import contextvars
import logging
import re
from collections.abc import Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from dbos import error as dbos_errors

from ocrtet_gateway.jobs.database import translated
from ocrtet_gateway.jobs.tables import FORMAT

log = logging.getLogger("ocrtet.jobs")

TaskName = Literal["queue_files", "read_file", "read_part", "notify"]
Handler = Callable[..., Coroutine[Any, Any, None]]

_APPLICATION = "ocrtet"
_READING, _OTHER = "reading", "other"
_OTHERS_AT_ONCE = 32
_POLL_SECONDS = 0.5
_BATCH = 500
_ABOUT_THE_DATABASE = re.compile(r"\((psycopg|sqlite3)\.|closed the connection|is shutting down")


class Postponed(Exception):
    """A task cannot be done now, and goes back into the queue for any gateway."""


@dataclass(frozen=True, slots=True)
class Task:
    """Its handler gets the job, the attempt, the numbers and the payload, in that order."""

    name: TaskName
    job: str
    attempt: int
    numbers: tuple[int, ...] = ()
    """They tell the tasks of one name apart. A task that is added twice runs once."""
    payload: tuple[Any, ...] = ()
    group: str | None = None
    """For reading. Groups take turns, and within one the oldest task goes first."""
    delay: float = 0


class Queue:
    """Every method blocks, and none may be called from a thread that has an event loop."""

    def __init__(self, engine: sa.Engine, worker: str) -> None:
        self._engine, self._worker = engine, worker
        self._client = DBOSClient(
            system_database_engine=engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )
        self._running: set[str] = set()
        self._suspects: set[str] = set()
        self._has_news: dict[str, bool] = {}
        self._slots = 0

    def start(
        self, handlers: Mapping[TaskName, Handler], loop: asyncio.AbstractEventLoop, slots: int
    ) -> None:
        """Begin to take tasks, whose handlers run in `loop`."""
        library_log = logging.getLogger("dbos")
        library_log.handlers, library_log.filters = [logging.NullHandler()], [_is_worth_logging]
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_url": self._engine.url.render_as_string(hide_password=True),
                "system_database_engine": self._engine,
                # By default it is a hash of the source, and an upgrade would strand all tasks.
                "application_version": str(FORMAT),
                "executor_id": self._worker,
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        for name, handler in handlers.items():
            self._register(name, handler, loop)
        with translated():
            DBOS.launch()
            DBOS.register_queue(
                _OTHER, worker_concurrency=_OTHERS_AT_ONCE, on_conflict="always_update"
            )
        self.set_slots(slots)

    def stop(self) -> None:
        DBOS.destroy(destroy_registry=True)

    def set_slots(self, slots: int) -> None:
        """How many tasks of one group each gateway runs. As many again are kept for others."""
        if slots != self._slots:
            with translated():
                self._client.register_queue(
                    _READING,
                    worker_concurrency=2 * slots,
                    partition_worker_concurrency=slots,
                    polling_interval_sec=_POLL_SECONDS,
                    on_conflict="always_update",
                )
            self._slots = slots

    def add(self, connection: sa.Connection, task: Task) -> None:
        """The task exists if and only if the caller's transaction commits."""
        options: EnqueueOptions = {
            "workflow_name": task.name,
            "workflow_id": "-".join(map(str, (task.job, task.attempt, task.name, *task.numbers))),
            "queue_name": _READING if task.group else _OTHER,
            "app_version": str(FORMAT),
            "priority": 1 if task.name == "read_part" else 2,  # finish files before opening more
        }
        if task.group:
            options["queue_partition_key"] = task.group
        if task.delay:
            options["delay_seconds"] = task.delay
        arguments = task.job, task.attempt, *task.numbers, *task.payload
        self._client.enqueue_in_transaction(connection, options, *arguments)
        self._has_news[options["queue_name"]] = True

    def wake(self) -> None:
        """Look now for the tasks that were added, and not at the next poll. This never blocks."""
        for name in (_READING, _OTHER):
            if self._has_news.pop(name, False):
                _wake(name)

    def cancel_reading(self, job: str, attempt: int) -> None:
        """Drop the waiting tasks up to this attempt, which would each find nothing to do."""
        prefixes = [f"{job}-{number}-read" for number in range(1, attempt + 1)]
        with translated():
            while found := self._list(workflow_id_prefix=prefixes, status="ENQUEUED"):
                self._client.cancel_workflows([task.workflow_id for task in found])

    def forget(self, job: str) -> None:
        with translated():
            while found := self._list(workflow_id_prefix=f"{job}-"):
                self._client.delete_workflows([task.workflow_id for task in found])

    def recover(self, live_workers: Callable[[], Collection[str] | None]) -> None:
        """Put back every task that nobody is working on. DBOS itself would leave them for ever.

        `live_workers` gives None while it cannot tell.
        """
        with translated():
            taken = self._list(status="PENDING", limit=None)
            live, takers = live_workers(), {str(task.executor_id) for task in taken}
            if live is not None and (dead := takers - {*live, self._worker}):
                count = len(DBOS.recover_workflows(sorted(dead)))
                log.info("A gateway has gone, so its %d tasks are queued again.", count)
            # On a full disk, DBOS fails to record that a task has ended, and then forgets it.
            idle = {x.workflow_id for x in taken if x.executor_id == self._worker} - self._running
            for name in idle & self._suspects:
                with suppress(dbos_errors.DBOSException):  # its job has been deleted
                    self._client.resume_workflow(name)
            self._suspects = idle - self._suspects
            for task in self._list(status="ERROR"):
                with suppress(dbos_errors.DBOSException):  # another gateway was faster
                    self._client.rewind_workflow(task.workflow_id)
        _wake(_READING)

    def _list(self, limit: int | None = _BATCH, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(
            limit=limit, load_input=False, load_output=False, **filters
        )

    def _register(self, name: str, handler: Handler, loop: asyncio.AbstractEventLoop) -> None:
        async def handle(*arguments: Any) -> None:
            try:
                await handler(*arguments)
            except Postponed:
                raise
            except Exception:  # DBOS would store the message, which may hold a document's text
                log.exception(
                    "The task %s of job %s failed, and is tried again.", name, arguments[0]
                )
                raise Postponed from None

        @DBOS.step(name=name)
        async def step(*arguments: Any) -> None:
            # In an empty context, since DBOS must not take the handler's calls for the workflow's.
            done = contextvars.Context().run(
                asyncio.run_coroutine_threadsafe, handle(*arguments), loop
            )
            await asyncio.wrap_future(done)

        @DBOS.workflow(name=name, max_recovery_attempts=None)
        async def workflow(*arguments: Any) -> None:
            if task := asyncio.current_task():  # its slot is free only once DBOS has recorded it
                task.add_done_callback(lambda _: _wake(_READING if "read" in name else _OTHER))
            self._running.add(workflow_id := str(DBOS.workflow_id))
            try:
                await step(*arguments)
            finally:
                self._running.discard(workflow_id)


def _wake(queue: str) -> None:
    with suppress(dbos_errors.DBOSException):  # it has not started, or has stopped
        DBOS.wake_queue(queue)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A postponed task is no error. The heartbeat reports a lost database once, and in brief."""
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, (Postponed, sa.exc.DBAPIError, dbos_errors.DBOSNonExistentWorkflowError)):
        return False
    return not _ABOUT_THE_DATABASE.search(record.getMessage())
