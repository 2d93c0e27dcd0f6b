"""Reading jobs and files from the database."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ocrtet_client.jobs import UNFINISHED
from ocrtet_gateway.jobs.tables import HIDDEN, FileRow, JobRow, files, jobs


@dataclass(frozen=True, slots=True)
class Totals:
    unfinished_files: int = 0
    oldest_queued_at: float | None = None
    bytes: int = 0


def find_job(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> JobRow | None:
    row = connection.execute(jobs.select().where(*conditions)).first()
    return JobRow(*row) if row else None


def visible_job(connection: sa.Connection, owner: str, job: str) -> JobRow | None:
    return find_job(connection, jobs.c.id == job, _is_visible_to(owner))


def job_with_key(connection: sa.Connection, owner: str, key: str) -> JobRow | None:
    return find_job(connection, jobs.c.idempotency_key == key, _is_visible_to(owner))


def visible_jobs(
    connection: sa.Connection, owner: str, status: str | None, before: str | None, limit: int
) -> list[JobRow]:
    """The newest first, since an id begins with its time."""
    query = jobs.select().where(_is_visible_to(owner)).order_by(jobs.c.id.desc()).limit(limit)
    query = query.where(jobs.c.status == status) if status else query
    query = query.where(jobs.c.id < before) if before else query
    return [JobRow(*row) for row in connection.execute(query)]


def find_file(connection: sa.Connection, job: str, index: int) -> FileRow | None:
    row = connection.execute(files.select().where(is_file(job, index))).first()
    return FileRow(*row) if row else None


def job_and_file(connection: sa.Connection, job: str, index: int) -> tuple[JobRow, FileRow] | None:
    """None once the job has been deleted."""
    query = sa.select(jobs, files).where(is_file(job, index), jobs.c.id == files.c.job)
    row = connection.execute(query.where(jobs.c.status != "deleted")).first()
    return (JobRow(*row[: len(jobs.c)]), FileRow(*row[len(jobs.c) :])) if row else None


def files_of(
    connection: sa.Connection, job: str, status: str | None, start: int, limit: int
) -> list[FileRow]:
    """Those that were skipped are given only when asked for."""
    chosen = files.c.status == status if status else files.c.status != "skipped"
    query = files.select().where(files.c.job == job, files.c["index"] >= start, chosen)
    return [FileRow(*row) for row in connection.execute(query.order_by("index").limit(limit))]


def expired_jobs(connection: sa.Connection, limit: int) -> Sequence[JobRow]:
    """Also uploads that were cut off, and deleted jobs whose last clean-up is due."""
    ended = jobs.c.status.in_(("succeeded", "failed", "canceled", *HIDDEN))
    query = jobs.select().where(ended, jobs.c.expires_at < time.time()).limit(limit)
    return [JobRow(*row) for row in connection.execute(query)]


def stored_bytes(connection: sa.Connection) -> int:
    return int(connection.scalar(sa.select(sa.func.sum(jobs.c.bytes))) or 0)


def totals(connection: sa.Connection) -> Totals:
    left = sa.func.sum(jobs.c.total - jobs.c.succeeded - jobs.c.failed)
    query = sa.select(left, sa.func.min(jobs.c.queued_at)).where(jobs.c.status.in_(UNFINISHED))
    count, oldest = connection.execute(query).one()
    return Totals(int(count or 0), oldest, stored_bytes(connection))


def is_file(job: str, index: int) -> sa.ColumnElement[bool]:
    return sa.and_(files.c.job == job, files.c["index"] == index)


def _is_visible_to(owner: str) -> sa.ColumnElement[bool]:
    is_kept = jobs.c.status.in_(UNFINISHED) | (jobs.c.expires_at > time.time())
    return sa.and_(jobs.c.owner == owner, jobs.c.status.not_in(HIDDEN), is_kept)
