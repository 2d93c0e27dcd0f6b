"""What a caller can do with their own jobs. Anyone else's do not exist for them."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import anyio
from anyio import to_thread

from ocrtet_client import JobNotFound, NotFinished, OcrError
from ocrtet_client.jobs import FileError, Job, JobFile, JobFileList, JobList
from ocrtet_gateway.context import Context
from ocrtet_gateway.jobs import queries
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.listing import SKIPPED
from ocrtet_gateway.jobs.store import input_name
from ocrtet_gateway.jobs.stored_file import StoredFile
from ocrtet_gateway.jobs.submission import Submission, begin_submission, with_password
from ocrtet_gateway.jobs.tables import FileRow, JobRow

_ID = re.compile("[0-9a-f]{32}")
_POLL_SECONDS = 1
_SKIPPED = FileError(status=415, code="left_out", detail=SKIPPED)


@dataclass(frozen=True, slots=True)
class OwnedJobs:
    backend: Backend
    context: Context

    def submission(self, idempotency_key: str | None) -> AbstractAsyncContextManager[Submission]:
        return begin_submission(self.backend, self.context.caller.owner, idempotency_key)

    async def get(self, job: str) -> Job:
        return (await self._row(job)).public()

    async def wait(self, job: str, seconds: float, must_stop: Callable[[], bool]) -> Job:
        """Return the job when it has ended, or after `seconds`."""
        deadline = time.monotonic() + seconds
        while True:
            ending = self.backend.endings.setdefault(job, asyncio.Event())
            found, left = await self.get(job), deadline - time.monotonic()
            if found.is_finished or left <= 0 or must_stop():
                return found
            with anyio.move_on_after(min(left, _POLL_SECONDS)):
                await ending.wait()

    async def list(self, status: str | None, cursor: str | None, limit: int) -> JobList:
        owner = self.context.caller.owner
        rows = await self.backend.database.run(
            queries.visible_jobs, owner, status, cursor, limit + 1
        )
        more = rows[limit - 1].id if len(rows) > limit else None
        return JobList(jobs=[row.public() for row in rows[:limit]], next=more)

    async def files(self, job: str, status: str | None, start: int, limit: int) -> JobFileList:
        await self._row(job)
        rows = await self.backend.database.run(queries.files_of, job, status, start, limit + 1)
        files = await asyncio.gather(*map(self._public, rows[:limit]))
        return JobFileList(files=files, next=str(rows[limit].index) if len(rows) > limit else None)

    async def finished_file(self, job: str, index: int) -> StoredFile:
        """A file whose pages have all been read. For any other, raise the reason why not."""
        row = await self._row(job)
        if not (file := await self.backend.database.run(queries.find_file, job, index)):
            raise JobNotFound(f"The job has no file {index}; they are 0 to {row.total - 1}.")
        if file.is_read:
            request = await self.backend.store.request(job, file.attempt)
            return StoredFile(self.backend, row, file, request, self.context)
        if error := (await self._public(file)).error:
            raise OcrError.from_problem(error.model_dump())
        remedy = "retry the job" if file.status == "canceled" else "ask again when it is done"
        raise NotFinished(f"The file is {file.status}; {remedy}.")

    async def uploaded_file(self, job: str, hold: Callable[[int], None]) -> bytes:
        """A job's first upload. `hold` is told its size before it is loaded."""
        row, store = await self._row(job), self.backend.store
        try:
            hold(await store.in_thread(store.storage.size, input_name(row.id, 0)))
            return await store.input(row.id, 0)
        except FileNotFoundError:
            raise JobNotFound("There is no such file; upload it again.") from None

    async def cancel(self, job: str) -> Job:
        await self._row(job)
        if row := await self.backend.change(self.backend.transitions.cancel, job):
            await to_thread.run_sync(self.backend.queue.cancel_reading, job, row.attempt)
        return await self.get(job)

    async def retry(self, job: str, password: str | None) -> Job:
        """Files that are read with this attempt get its `password`; the others keep theirs."""
        row, store = await self._row(job), self.backend.store
        request = with_password(await store.request(job, row.attempt), password, row.secret)
        await store.save_request(job, row.attempt + 1, request)
        await self.backend.change(self.backend.transitions.retry, row, not request.source)
        return await self.get(job)

    async def delete(self, job: str) -> None:
        await self.backend.delete(await self._row(job))

    async def _row(self, job: str) -> JobRow:
        owner, run = self.context.caller.owner, self.backend.database.run
        if _ID.fullmatch(job) and (row := await run(queries.visible_job, owner, job)):
            return row
        raise JobNotFound(
            "There is no such job. It may have expired or been deleted, or belong to another key."
        )

    async def _public(self, file: FileRow) -> JobFile:
        report = await self.backend.store.report(file)
        return JobFile(
            index=file.index,
            name=file.name.decode(errors="backslashreplace"),
            status=file.status,
            pages=file.pages,
            total_pages=file.total_pages,
            error=_SKIPPED if file.status == "skipped" else report.error,
            warnings=report.warnings,
        )
