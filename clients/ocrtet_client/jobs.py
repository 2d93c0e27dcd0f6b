"""What the service tells about jobs and their files."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ocrtet_client.exports import WarningSummary

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
FileStatus = Literal[Status, "skipped"]
UNFINISHED = ("queued", "running")
IDEMPOTENCY_HEADER = "Idempotency-Key"


class FileCounts(BaseModel):
    total: int
    succeeded: int
    failed: int


class Job(BaseModel):
    id: str
    status: Status = Field(description="`failed` once all files are done, if any of them failed.")
    files: FileCounts
    pages: int = Field(description="The pages that have been read so far.")
    skipped: int = Field(
        default=0, description="Entries of the `source` that were left out, such as links."
    )
    created_at: datetime
    finished_at: datetime | None = None
    expires_at: datetime = Field(description="An unfinished job never expires, so this may move.")
    webhook: Literal["pending", "delivered", "failed"] | None = None

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED


class FileError(BaseModel):
    """What `/ocr` would have answered."""

    status: int
    code: str
    detail: str


class JobFile(BaseModel):
    index: int = Field(description="Counted from 0, in the order given.")
    name: str = Field(description="As it was uploaded, or its path below the `source`.")
    status: FileStatus
    pages: int = Field(description="The pages that have been read so far.")
    total_pages: int | None = Field(description="The pages to read, once the file was opened.")
    error: FileError | None = None
    warnings: list[WarningSummary] = []


class JobList(BaseModel):
    jobs: list[Job] = Field(description="The newest first.")
    next: str | None = Field(description="The `cursor` that gives the rest, if there is more.")


class JobFileList(BaseModel):
    files: list[JobFile]
    next: str | None = Field(description="The `cursor` that gives the rest, if there is more.")
