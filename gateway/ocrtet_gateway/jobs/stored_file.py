"""One file of a job, whose pages are taken from the store, or read and put there."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, replace

from ocrtet_client import BadInput, Extraction, JobNotFound, NotFinished, Page
from ocrtet_client.exports import WarningTally
from ocrtet_client.jobs import UNFINISHED
from ocrtet_client.options import SCHEMA
from ocrtet_client.page_ranges import select_pages
from ocrtet_gateway.context import Context
from ocrtet_gateway.jobs import queries
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.request import JobRequest
from ocrtet_gateway.jobs.storage.interface import StorageUnavailable
from ocrtet_gateway.jobs.tables import FileRow, JobRow
from ocrtet_gateway.reading.document import OpenDocument
from ocrtet_gateway.reading.export import export_pages
from ocrtet_gateway.reading.extract import extract_fields
from ocrtet_gateway.reading.options import ReadOptions
from ocrtet_gateway.reading.read import read_document

log = logging.getLogger("ocrtet.jobs")

_PAGES_AT_ONCE = 16
_PAUSE_SECONDS = 2


class MaskingMissing(BadInput):
    code = "masking_missing"
    http_status = 409


@dataclass(slots=True)
class StoredFile:
    backend: Backend
    job: JobRow
    row: FileRow
    request: JobRequest
    context: Context
    uncounted_bytes: int = 0
    """Of the pages that were stored, and that the job's size does not include yet."""

    @property
    def numbers(self) -> list[int]:
        """The pages that the job asks for, once the file has been opened."""
        count = self.row.page_count or 0
        return select_pages(self.request.query.get("pages"), count, count)

    def open(self) -> AbstractAsyncContextManager[tuple[OpenDocument, str]]:
        return self.backend.open_files.open(self.job, self.row, self.request, self.context)

    async def export(self, options: ReadOptions) -> bytes:
        """The bytes that `/ocr` would give. Their warnings are added to the context's."""
        if options.format != "pdf":
            return await export_pages(self.pages(options), None, options, self.context)
        async with self.open() as (document, _):
            return await export_pages(self.pages(options), document, options, self.context)

    async def fields(self) -> Extraction:
        if SCHEMA not in self.request.query:
            raise BadInput("The job has no fields, since it has no `schema`; submit it with one.")
        if not (fields := await self.backend.store.fields(self.row)):
            options, context = self.request.options(), self.context
            async with self.open() as (document, _):
                fields = await extract_fields(self.pages(options), document, options, context)
            self.uncounted_bytes += await self.backend.store.save_fields(self.row, fields)
            await self.count_bytes()
        return fields

    async def pages(self, options: ReadOptions) -> AsyncGenerator[Page, None]:
        numbers = self.numbers
        for start in range(0, len(numbers), _PAGES_AT_ONCE):
            for page in await self.load_or_read(numbers[start : start + _PAGES_AT_ONCE], options):
                self.context.warnings.add(page.number, page.warnings)
                yield page
            await self.count_bytes()

    async def count_part(self, part: int, pages: int) -> bool:
        """Return whether all of the file's pages are now read."""
        size, self.uncounted_bytes = self.uncounted_bytes, 0
        count = self.backend.transitions.count_part
        if not (row := await self.backend.database.run(count, self.row, part, pages, size)):
            await self.check_still_wanted()
        return bool(row and row.is_read)

    async def count_bytes(self) -> None:
        if size := self.uncounted_bytes:
            await self.backend.database.run(self.backend.transitions.count_bytes, self.job.id, size)
            self.uncounted_bytes = 0
            await self.check_still_wanted()

    async def load_or_read(self, numbers: Sequence[int], options: ReadOptions) -> list[Page]:
        """Only what the store lacks is read, whether after a crash or for a further format."""
        loading = (self.backend.store.page(self.row, options.ensemble, n) for n in numbers)
        pages = {page.number: page for page in await asyncio.gather(*loading) if page}
        if missing := [number for number in numbers if number not in pages]:
            pages |= await self._read(missing, options)
        return [pages[number] for number in numbers]

    async def check_still_wanted(self) -> None:
        """Raise if the job was deleted, or if a task's file has ended or been retried."""
        found = await self.backend.database.run(queries.job_and_file, self.job.id, self.row.index)
        if not found:
            await self.backend.store.remove(self.job.id)  # what was written since its deletion
            raise JobNotFound("The job has just been deleted.")
        is_current = found[1].attempt == self.row.attempt and found[1].status in UNFINISHED
        if self.context.caller.job_group and not is_current:
            raise NotFinished("The file has been canceled.")

    async def _read(self, numbers: Sequence[int], options: ReadOptions) -> dict[int, Page]:
        pages = {}
        context = replace(self.context, warnings=WarningTally(), pages_read=0)
        try:
            async with (
                self.open() as (document, _),
                aclosing(read_document(document, options, context, numbers)) as reading,
            ):
                async for page in reading:
                    self._check_masked(page)
                    self.uncounted_bytes += await self._save(page, options.ensemble)
                    pages[page.number] = page
                    if len(pages) < len(numbers):  # `count_bytes` or `count_part` follows the last
                        await self.check_still_wanted()
        finally:
            self.context.pages_read += context.pages_read
        return pages

    async def _save(self, page: Page, pipeline: str) -> int:
        """A task waits for the store with the page in hand, so that no reading is wasted."""
        while True:
            try:
                return await self.backend.store.save_page(self.row, pipeline, page)
            except StorageUnavailable as error:
                if not self.context.caller.job_group:
                    return 0
                log.warning("Jobs are waiting for their store. %s", error.detail)
            await asyncio.sleep(_PAUSE_SECONDS)
            await self.check_still_wanted()

    def _check_masked(self, page: Page) -> None:
        """A gateway that was started without the operator's steps must not unmask a job."""
        if self.request.is_masked and page.redactions is None:
            raise MaskingMissing(
                "The job was accepted by a server with a step that masks, and this one has none. "
                "Restore its --repository and retry the job, or hand the file over again."
            )
