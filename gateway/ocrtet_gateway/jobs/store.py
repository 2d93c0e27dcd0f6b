"""The names and contents of what jobs keep in the store. They are part of job format 1."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from pydantic import BaseModel

from ocrtet_client import Extraction, Page, WarningSummary
from ocrtet_client.jobs import FileError
from ocrtet_gateway.jobs.request import JobRequest
from ocrtet_gateway.jobs.storage.interface import Storage, StorageUnavailable
from ocrtet_gateway.jobs.tables import FileRow

_T = TypeVar("_T")
_IDENTITY = "store.json"
_THREADS = 32  # apart from the gateway's own, which a slow bucket must not use up


class Report(BaseModel):
    """A file's error and warnings. Users' steps word some of them, so they may hold text."""

    error: FileError | None = None
    warnings: list[WarningSummary] = []


class Store:
    def __init__(self, storage: Storage) -> None:
        self.storage, self._threads = storage, CapacityLimiter(_THREADS)

    async def in_thread(self, work: Callable[..., _T], *arguments: Any) -> _T:
        """For any blocking call to a folder or a bucket."""
        return await to_thread.run_sync(work, *arguments, limiter=self._threads)

    async def identity(self) -> str | None:
        """The id of the database that this store belongs to."""
        with suppress(FileNotFoundError):
            return str(json.loads(await self._read(_IDENTITY))["database"])
        return None

    async def claim(self, database: str) -> None:
        with suppress(FileExistsError):
            await self._write(_IDENTITY, json.dumps({"database": database}).encode(), replace=False)

    async def save_request(self, job: str, attempt: int, request: JobRequest) -> None:
        await self._write(f"{job}/requests/{attempt}.json", request.to_json())

    async def request(self, job: str, attempt: int) -> JobRequest:
        return JobRequest.from_json(await self._read(f"{job}/requests/{attempt}.json"))

    async def save_input(self, job: str, index: int, data: bytes) -> None:
        await self._write(input_name(job, index), data)

    async def input(self, job: str, index: int) -> bytes:
        return await self._read(input_name(job, index))

    async def save_page(self, file: FileRow, pipeline: str, page: Page) -> int:
        """Return the bytes that it takes."""
        data = await self.in_thread(lambda: gzip.compress(page.model_dump_json().encode(), 1))
        await self._write(_page_name(file, pipeline, page.number), data)
        return len(data)

    async def page(self, file: FileRow, pipeline: str, number: int) -> Page | None:
        """None if it is missing or damaged, and so must be read."""
        with suppress(FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error):
            if data := await self._read(_page_name(file, pipeline, number)):
                return await self.in_thread(lambda: Page.model_validate_json(gzip.decompress(data)))
        return None

    async def save_fields(self, file: FileRow, fields: Extraction) -> int:
        await self._write(_fields_name(file), data := fields.model_dump_json().encode())
        return len(data)

    async def fields(self, file: FileRow) -> Extraction | None:
        with suppress(FileNotFoundError):
            return Extraction.model_validate_json(await self._read(_fields_name(file)))
        return None

    async def save_report(self, file: FileRow, report: Report) -> None:
        await self._write(_report_name(file), report.model_dump_json().encode())

    async def report(self, file: FileRow) -> Report:
        if not file.has_report:
            return Report()
        return Report.model_validate_json(await self._read(_report_name(file)))

    async def remove(self, job: str) -> None:
        await self._call(partial(self.storage.remove_tree, job))

    async def _read(self, name: str) -> bytes:
        return await self._call(partial(self.storage.read, name), FileNotFoundError)

    async def _write(self, name: str, data: bytes, replace: bool = True) -> None:
        await self._call(partial(self.storage.write, name, data, replace), FileExistsError)

    async def _call(self, work: Callable[[], _T], *expected: type[OSError]) -> _T:
        """Whatever else fails in the store is no fault of a job's, and the operator can mend it."""
        try:
            return await self.in_thread(work)
        except expected:
            raise
        except OSError as error:
            raise StorageUnavailable(
                f"The store for jobs has failed ({error.strerror}); check --jobs-store."
            ) from None


def input_name(job: str, index: int) -> str:
    return f"{job}/inputs/{index}"


def _page_name(file: FileRow, pipeline: str, number: int) -> str:
    # A source's file may be replaced before a retry, and must then not inherit the old pages.
    return f"{file.job}/pages/{file.index}-{(file.sha256 or '')[:16]}-{pipeline}-{number}.json.gz"


def _fields_name(file: FileRow) -> str:
    return f"{file.job}/fields/{file.index}-{(file.sha256 or '')[:16]}.json"


def _report_name(file: FileRow) -> str:
    # A task that ends well may race with one that fails, and only one of them decides.
    return f"{file.job}/reports/{file.index}-{file.attempt}-{file.status}.json"
