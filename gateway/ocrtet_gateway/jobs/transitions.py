"""Every change to a job's state, each as one transaction with the tasks that follow from it.

Each first locks the job's row, so none can deadlock with another. Each may be repeated, or come
too late, and then changes nothing.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ocrtet_client.jobs import UNFINISHED
from ocrtet_gateway.jobs.database import insert
from ocrtet_gateway.jobs.queries import files_of, find_file, is_file, stored_bytes
from ocrtet_gateway.jobs.queue import Queue, Task
from ocrtet_gateway.jobs.tables import FileRow, JobRow, files, jobs, parts

PAGES_PER_PART = 4
"""Part of job format 1. A part is what one gateway reads of a file before it takes another task."""
_FILES_PER_TRANSACTION = 100


@dataclass(frozen=True, slots=True)
class Transitions:
    queue: Queue
    expiry_seconds: float

    def create(
        self, connection: sa.Connection, job: str, owner: str, secret: str, until: float
    ) -> None:
        """The row comes before any file, so that an upload that is cut off can be cleaned up."""
        now = time.time()
        times = {"created_at": now, "queued_at": now, "expires_at": until}
        connection.execute(
            jobs.insert().values(id=job, owner=owner, status="receiving", secret=secret, **times)
        )

    def extend_upload(self, connection: sa.Connection, job: str, size: int, until: float) -> int:
        """Record an upload's size so far, and return the bytes that all jobs take."""
        _change(connection, job, ["receiving"], bytes=size, expires_at=until)
        return stored_bytes(connection)

    def accept(
        self, connection: sa.Connection, job: str, rows: Sequence[Mapping[str, Any]], **values: Any
    ) -> JobRow | None:
        """Raises `IntegrityError` if another job has taken its idempotency key meanwhile."""
        if key := values["idempotency_key"]:  # an expired job may not have been cleaned up yet
            expired = jobs.c.finished_at.is_not(None) & (jobs.c.expires_at <= time.time())
            holder = jobs.update().where(jobs.c.idempotency_key == key, expired)
            connection.execute(holder.values(idempotency_key=None))
        statuses = [row["status"] for row in rows]
        values |= {name: statuses.count(name) for name in ("failed", "skipped")}
        values |= {"total": len(rows) - values["skipped"], **self._queued_now()}
        if not (row := _change(connection, job, ["receiving"], **values)):
            return None
        for start in range(0, len(rows), 1000):
            connection.execute(files.insert(), rows[start : start + 1000])
        self.queue_files(connection, job, row.attempt, 0)
        return self._finish_if_done(connection, row)

    def keep_unread(
        self,
        connection: sa.Connection,
        job: str,
        rows: Sequence[Mapping[str, Any]],
        size: int,
        seconds: float,
    ) -> JobRow | None:
        self.accept(connection, job, rows, idempotency_key=None, bytes=size)
        if not (row := self.cancel(connection, job)):
            return None
        expiry = min(row.expires_at, time.time() + seconds)
        return _change(connection, job, ["canceled"], expires_at=expiry)

    def queue_files(self, connection: sa.Connection, job: str, attempt: int, start: int) -> None:
        """Add tasks for some files, and one that adds the rest. No transaction is thus long."""
        if not (row := _change(connection, job, UNFINISHED)):
            return
        batch = files_of(connection, job, "queued", start, _FILES_PER_TRANSACTION)
        group = group_of(row, row.total)
        for file in batch:
            if file.attempt == attempt:
                self.queue.add(
                    connection, Task("read_file", job, attempt, (file.index,), (), group)
                )
        if len(batch) == _FILES_PER_TRANSACTION:
            self.queue.add(connection, Task("queue_files", job, attempt, (batch[-1].index + 1,)))

    def start_file(self, connection: sa.Connection, opened: FileRow) -> FileRow | None:
        """Record what opening a file has shown, and add a task for each part but the first."""
        job = _change(connection, opened.job, UNFINISHED, status="running")
        if not job or not (file := _if_current(connection, opened)) or file.status == "running":
            return file if job else None
        known = {name: getattr(opened, name) for name in ("sha256", "page_count", "total_pages")}
        count = -(-known["total_pages"] // PAGES_PER_PART)
        group = group_of(job, job.total * count)
        for part in range(1, count):
            task = Task("read_part", job.id, file.attempt, (file.index, part), (), group)
            self.queue.add(connection, task)
        return _change_file(connection, file, status="running", **known)

    def count_part(
        self, connection: sa.Connection, file: FileRow, part: int, pages: int, size: int
    ) -> FileRow | None:
        if not _change(connection, file.job, UNFINISHED, bytes=jobs.c.bytes + size):
            return None
        if not (current := _if_current(connection, file)):
            return None
        new = insert(connection, parts).values(job=file.job, index=file.index, part=part)
        if connection.scalar(new.on_conflict_do_nothing().returning(parts.c.part)) is None:
            return current
        _change(connection, file.job, UNFINISHED, pages=jobs.c.pages + pages)
        return _change_file(connection, file, pages=current.pages + pages)

    def count_bytes(self, connection: sa.Connection, job: str, size: int) -> None:
        kept = jobs.update().where(jobs.c.id == job, jobs.c.status != "deleted")
        connection.execute(kept.values(bytes=jobs.c.bytes + size))

    def end_file(self, connection: sa.Connection, ended: FileRow) -> JobRow | None:
        """Return the job, if this call gave the file its status, `succeeded` or `failed`."""
        if not (_change(connection, ended.job, UNFINISHED) and _if_current(connection, ended)):
            return None
        _change_file(connection, ended, status=ended.status, has_report=ended.has_report)
        count = {ended.status: jobs.c[ended.status] + 1}
        job = _change(connection, ended.job, UNFINISHED, status="running", **count)
        return job and self._finish_if_done(connection, job)

    def cancel(self, connection: sa.Connection, job: str) -> JobRow | None:
        if not _change(connection, job, UNFINISHED):
            return None
        waiting = files.update().where(files.c.job == job, files.c.status.in_(UNFINISHED))
        connection.execute(waiting.values(status="canceled"))
        return self._finish(connection, job, "canceled")

    def retry(self, connection: sa.Connection, seen: JobRow, is_uploaded: bool) -> JobRow | None:
        """Queue the failed and canceled files again, unless another retry has come since `seen`."""
        job = _change(connection, seen.id, (*UNFINISHED, "failed", "canceled"))
        if not job or job.attempt != seen.attempt:
            return None
        attempt = job.attempt + 1
        chosen = sa.and_(files.c.job == job.id, files.c.status.in_(("failed", "canceled")))
        pages = connection.scalar(sa.select(sa.func.sum(files.c.pages)).where(chosen))
        if pages is None:
            return None
        indices = sa.select(files.c["index"]).where(chosen)
        connection.execute(
            parts.delete().where(parts.c.job == job.id, parts.c["index"].in_(indices))
        )
        unopened = {"pages": 0, "page_count": None, "total_pages": None, "has_report": False}
        unopened |= {} if is_uploaded else {"sha256": None}
        connection.execute(
            files.update().where(chosen).values(status="queued", attempt=attempt, **unopened)
        )
        values = self._queued_now() | {"failed": 0, "pages": job.pages - pages, "attempt": attempt}
        values |= {"status": "running", "finished_at": None, "webhook": job.webhook and "pending"}
        job = _change(connection, job.id, [job.status], **values)
        self.queue_files(connection, seen.id, attempt, 0)
        return job

    def end_webhook_attempt(
        self, connection: sa.Connection, job: str, attempt: int, outcome: str | Task
    ) -> None:
        """`outcome` is the next try, or else `delivered` or `failed`."""
        row = _change(connection, job, (*UNFINISHED, "succeeded", "failed", "canceled"))
        if row and isinstance(outcome, Task):
            self.queue.add(connection, outcome)
        elif row and row.attempt == attempt:
            _change(connection, job, [row.status], webhook=outcome)

    def mark_deleted(self, connection: sa.Connection, seen: JobRow, only_if_expired: bool) -> bool:
        """Hide the job. It stays due for cleaning up until `forget_files` has run."""
        chosen = jobs.update().where(jobs.c.id == seen.id)
        if only_if_expired:  # a retry, or an upload's next file, may have renewed it
            chosen = chosen.where(jobs.c.expires_at == seen.expires_at)
        hidden = {"status": "deleted", "idempotency_key": None, "secret": "", "expires_at": 0}
        return bool(connection.execute(chosen.values(hidden)).rowcount)

    def forget_files(self, connection: sa.Connection, job: str, until: float | None) -> None:
        """Remove a deleted job's rows. Its own row stays `until` a last clean-up, if one is due."""
        _change(connection, job, ["deleted"], bytes=0, expires_at=until or 0)
        for table in (parts, files):
            connection.execute(table.delete().where(table.c.job == job))
        if until is None:
            connection.execute(jobs.delete().where(jobs.c.id == job))

    def _queued_now(self) -> dict[str, Any]:
        now = time.time()
        return {"status": "queued", "queued_at": now, "expires_at": now + self.expiry_seconds}

    def _finish_if_done(self, connection: sa.Connection, job: JobRow) -> JobRow | None:
        if job.succeeded + job.failed < job.total:
            return job
        return self._finish(connection, job.id, "failed" if job.failed else "succeeded")

    def _finish(self, connection: sa.Connection, job: str, status: str) -> JobRow | None:
        now = time.time()
        times = {"finished_at": now, "expires_at": now + self.expiry_seconds}
        row = _change(connection, job, UNFINISHED, status=status, **times)
        if row and row.webhook:
            event = row.public().model_dump(mode="json", exclude={"webhook"})
            self.queue.add(connection, Task("notify", job, row.attempt, (0,), (event,)))
        return row


def group_of(job: JobRow, size: int) -> str:
    """One owner's work of about one size. Work thus never waits behind twice as much of it."""
    return f"{hashlib.sha256(job.owner.encode()).hexdigest()[:12]}-{size.bit_length()}"


def _change(
    connection: sa.Connection, job: str, statuses: Sequence[str], /, **values: Any
) -> JobRow | None:
    """Lock the job and change it, if it has one of these statuses."""
    chosen = jobs.update().where(jobs.c.id == job, jobs.c.status.in_(statuses))
    row = connection.execute(
        chosen.values(values or {"pages": jobs.c.pages}).returning(jobs)
    ).first()
    return JobRow(**row._mapping) if row else None


def _change_file(connection: sa.Connection, file: FileRow, /, **values: Any) -> FileRow:
    chosen = files.update().where(is_file(file.job, file.index))
    return FileRow(**connection.execute(chosen.values(values).returning(files)).one()._mapping)


def _if_current(connection: sa.Connection, seen: FileRow) -> FileRow | None:
    """The file as it is now, unless it has ended or been retried since."""
    file = find_file(connection, seen.job, seen.index)
    return file if file and file.attempt == seen.attempt and file.status in UNFINISHED else None
