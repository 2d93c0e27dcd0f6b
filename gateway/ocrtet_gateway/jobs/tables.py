"""Our tables, which lie beside DBOS's own. They are part of job format 1.

They hold names and numbers only. Times are seconds since 1970.
"""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Literal

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from ocrtet_client.jobs import UNFINISHED, FileStatus, Job, Status

FORMAT = 1
HIDDEN = ("receiving", "deleted")
"""The statuses of a job that no caller sees."""

metadata = MetaData()

identity = Table(
    "ocrtet_identity",
    metadata,
    Column("format", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("has_store", Boolean, nullable=False, default=False),
)

jobs = Table(
    "ocrtet_jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt", Integer, nullable=False, default=1),
    Column("idempotency_key", Text, unique=True),
    Column("request_sha256", Text),
    Column("secret", Text, nullable=False),
    *(
        Column(name, BigInteger, nullable=False, default=0)
        for name in ("total", "succeeded", "failed", "skipped", "pages", "bytes")
    ),
    Column("created_at", Double, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("expires_at", Double, nullable=False),
    Column("webhook", Text),
    Index("ocrtet_jobs_by_owner", "owner", "id"),
    Index("ocrtet_jobs_by_status", "status", "expires_at"),
)

files = Table(
    "ocrtet_files",
    metadata,
    Column("job", Text, primary_key=True),
    Column("index", Integer, primary_key=True),
    Column("name", LargeBinary, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt", Integer, nullable=False, default=1),
    Column("sha256", Text),
    Column("page_count", Integer),
    Column("total_pages", Integer),
    Column("pages", Integer, nullable=False, default=0),
    Column("has_report", Boolean, nullable=False, default=False),
)

parts = Table(
    "ocrtet_parts",
    metadata,
    Column("job", Text, primary_key=True),
    Column("index", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
)

workers = Table(
    "ocrtet_workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("slots", Integer, nullable=False),
    Column("alive_until", Double, nullable=False),
)


@dataclass(frozen=True, slots=True)
class JobRow:
    id: str
    owner: str
    status: Literal[Status, "receiving", "deleted"]
    attempt: int
    """Counts the job's first run and its retries."""
    idempotency_key: str | None
    """A hash of the owner and the header."""
    request_sha256: str | None
    secret: str = field(repr=False)
    """The key that decrypts the password in the store."""
    total: int
    succeeded: int
    failed: int
    skipped: int
    pages: int
    bytes: int
    created_at: float
    queued_at: float
    finished_at: float | None
    expires_at: float
    webhook: Literal["pending", "delivered", "failed"] | None

    def public(self) -> Job:
        is_overdue = self.status in UNFINISHED and self.expires_at < time.time()
        lifetime = self.expires_at - self.queued_at
        return Job.model_validate(
            {
                "id": self.id,
                "status": self.status,
                "files": {"total": self.total, "succeeded": self.succeeded, "failed": self.failed},
                "pages": self.pages,
                "skipped": self.skipped,
                "created_at": _date(self.created_at),
                "finished_at": self.finished_at and _date(self.finished_at),
                "expires_at": _date(time.time() + lifetime if is_overdue else self.expires_at),
                "webhook": self.webhook,
            }
        )


@dataclass(frozen=True, slots=True)
class FileRow:
    job: str
    index: int
    name: bytes
    """Bytes, since a folder's names need not be UTF-8."""
    status: FileStatus
    attempt: int
    """The attempt that last queued it. A task of an earlier one changes nothing."""
    sha256: str | None
    page_count: int | None
    """All of the file's pages, of which the option `pages` chooses `total_pages`."""
    total_pages: int | None
    pages: int
    has_report: bool

    @property
    def is_read(self) -> bool:
        return self.pages == self.total_pages


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), timezone.utc)
