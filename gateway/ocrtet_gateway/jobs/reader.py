"""The tasks that read a job's files."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ocrtet_client import (
    BadInput,
    JobNotFound,
    NotFinished,
    OcrError,
    TooManyPages,
    Unavailable,
    WarningSummary,
)
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import FORMATS
from ocrtet_client.jobs import UNFINISHED, FileError, Status
from ocrtet_client.options import SCHEMA
from ocrtet_gateway.context import Caller, Context
from ocrtet_gateway.jobs import queries
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.queue import Postponed
from ocrtet_gateway.jobs.request import JobRequest
from ocrtet_gateway.jobs.storage.interface import StorageUnavailable, joined, passing_failures
from ocrtet_gateway.jobs.storage.location import Location
from ocrtet_gateway.jobs.store import Report
from ocrtet_gateway.jobs.stored_file import StoredFile
from ocrtet_gateway.jobs.transitions import PAGES_PER_PART, group_of
from ocrtet_gateway.reading.extract import check_page_count

log = logging.getLogger("ocrtet.jobs")

_PAUSE_SECONDS = 2
_PAUSES_IF_REFUSED = (2, 10, 30)
"""While Triton is up and still answers `unavailable`, as for a recogniser that it cannot fetch."""


class TargetFailed(BadInput):
    code = "target_failed"
    http_status = 422


class Reader:
    """`callers` are by owner. `count` gets each task's context, and any status that it set."""

    def __init__(
        self,
        backend: Backend,
        callers: Mapping[str, Caller],
        count: Callable[[Context, str | None], None],
    ) -> None:
        self._backend, self._callers, self._count = backend, callers, count
        self._transitions = backend.transitions

    async def queue_files(self, job: str, attempt: int, start: int) -> None:
        try:
            await self._backend.change(self._transitions.queue_files, job, attempt, start)
        except StorageUnavailable:
            raise Postponed from None

    async def read_file(self, job: str, attempt: int, index: int) -> None:
        await self._run(job, attempt, index, self._open_and_read)

    async def read_part(self, job: str, attempt: int, index: int, part: int) -> None:
        await self._run(job, attempt, index, partial(self._read_part, part=part))

    async def _run(
        self, job: str, attempt: int, index: int, work: Callable[[StoredFile], Awaitable[bool]]
    ) -> None:
        """A fault of the file fails it. A fault of the server postpones the task."""
        try:
            found = await self._backend.database.run(queries.job_and_file, job, index)
            if not found or found[1].attempt != attempt or found[1].status not in UNFINISHED:
                return
            row, size = found[0], found[0].total * (found[1].total_pages or 1)
            caller = self._callers.get(row.owner) or Caller("")
            context = Context(replace(caller, job_group=group_of(row, size)), id=f"{job}-{index}")
            file, status = StoredFile(self._backend, *found, JobRequest(), context), None
            try:
                with suppress(JobNotFound, NotFinished):
                    status = await self._run_to_an_end(file, work)
            finally:
                self._count(context, status)
        except StorageUnavailable as error:
            log.warning("Job %s must wait. %s", job, error.detail)
            await asyncio.sleep(_PAUSE_SECONDS)
            raise Postponed from None

    async def _run_to_an_end(
        self, file: StoredFile, work: Callable[[StoredFile], Awaitable[bool]]
    ) -> str | None:
        failure: OcrError | None = None
        try:
            file.request = await self._backend.store.request(file.job.id, file.row.attempt)
            if not await self._with_triton(partial(work, file)):
                return None
        except (StorageUnavailable, Postponed, JobNotFound, NotFinished):
            raise
        except OcrError as error:
            failure = error
        except Exception as error:
            await file.check_still_wanted()
            name = file.context.id
            failure = OcrError(f"The gateway failed; its log has the cause under file {name}.")
            failure.__cause__ = error
        return await self._end(file, failure)

    async def _with_triton(self, work: Callable[[], Awaitable[bool]]) -> bool:
        """A gateway that has no Triton soon gives its tasks to the others."""
        pool, pauses = self._backend.service.pool, list(_PAUSES_IF_REFUSED)
        while True:
            deadline = time.monotonic() + self._backend.config.jobs_worker_timeout / 3
            while not pool.ready:
                if time.monotonic() > deadline:
                    raise Postponed
                await asyncio.sleep(0.1)
            try:
                with passing_failures():
                    return await work()
            except Unavailable as error:
                if isinstance(error, StorageUnavailable) or (pool.ready and not pauses):
                    raise
                if pool.ready:
                    await asyncio.sleep(pauses.pop(0))

    async def _open_and_read(self, file: StoredFile) -> bool:
        async with file.open() as (document, sha256):
            file.row = replace(file.row, sha256=sha256, page_count=document.page_count)
            count, limit = len(file.numbers), self._backend.config.jobs_max_pages
            if count > limit:
                raise TooManyPages(
                    f"The file has {count:,} pages to read, and the limit is {limit:,} "
                    f"(--jobs-max-pages); read it in several jobs, as with pages=1-{limit}."
                )
            if SCHEMA in file.request.query:
                check_page_count(file.request.options(), document.page_count)
            opened = replace(file.row, total_pages=count)
            if not (row := await self._backend.change(self._transitions.start_file, opened)):
                return False
            file.row = row
            return await self._read_part(file, 0)

    async def _read_part(self, file: StoredFile, part: int) -> bool:
        """Return whether the file is done. Whichever part ends last writes the results."""
        options = file.request.options()
        numbers = file.numbers[part * PAGES_PER_PART :][:PAGES_PER_PART]
        pages = await file.load_or_read(numbers, options)
        if not await file.count_part(part, len(numbers)):
            return False
        if SCHEMA in file.request.query:
            await file.fields()
        file.context.warnings = WarningTally()
        if file.request.target:
            await self._deliver(file, Location.parse(file.request.target))
        elif len(pages) == file.row.total_pages:
            for page in pages:
                file.context.warnings.add(page.number, page.warnings)
        else:
            async for _ in file.pages(options):  # sums up the warnings of all parts
                pass
        return True

    async def _deliver(self, file: StoredFile, target: Location) -> None:
        """If one format fails, as a signed PDF does, the others are still written."""
        failures: list[BadInput] = []
        warnings: dict[str, WarningSummary] = {}
        if SCHEMA in file.request.query:
            fields = (await file.fields()).model_dump_json().encode()
            await self._write(file, "fields.json", fields, target)
        for format in file.request.formats or ["json"]:
            file.context.warnings = WarningTally()
            try:
                content = await file.export(file.request.options(format))
                await self._write(file, FORMATS[format].suffix, content, target)
            except BadInput as error:
                failures.append(error)
            warnings |= file.context.warnings.by_code
        file.context.warnings.by_code = warnings
        if failures:
            raise failures[0]

    async def _write(self, file: StoredFile, suffix: str, content: bytes, target: Location) -> None:
        storage, folder = self._backend.settings.targets.open(target)
        name = joined(folder, f"{os.fsdecode(file.row.name)}.{suffix}")
        await file.check_still_wanted()
        try:
            await self._backend.store.in_thread(storage.write, name, content)
        except OSError as error:
            raise TargetFailed(
                f"The .{suffix} file cannot be written to the target ({error.strerror}). Fetch it "
                "from the job, or mend the target and retry."
            ) from None

    async def _end(self, file: StoredFile, failure: OcrError | None) -> str | None:
        await file.count_bytes()
        report = Report(
            error=FileError.model_validate(failure.problem()) if failure else None,
            warnings=list(file.context.warnings.by_code.values()),
        )
        status: Status = "failed" if failure else "succeeded"
        ended = replace(file.row, status=status, has_report=bool(failure or report.warnings))
        if ended.has_report:
            await self._backend.store.save_report(ended, report)
        if not (job := await self._backend.change(self._transitions.end_file, ended)):
            await file.check_still_wanted()
            return None
        if job.finished_at and (ending := self._backend.endings.pop(job.id, None)):
            ending.set()
        fields = {"job": ended.job, "file": ended.index, "status": status}
        fields |= {"code": failure and failure.code, "warnings": len(report.warnings) or None}
        if failure and failure.http_status == 500:
            log.error("File %s failed.", file.context.id, exc_info=failure.__cause__ or failure)
        log.info("file", extra={"fields": fields})
        return status
