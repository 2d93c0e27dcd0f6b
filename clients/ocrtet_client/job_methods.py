"""The REST clients' methods for jobs."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

import httpx

from ocrtet_client.exports import Export
from ocrtet_client.fields import Extraction
from ocrtet_client.formats import Format
from ocrtet_client.job_requests import Files, Waiting, password_header, path_of, submission
from ocrtet_client.jobs import FileStatus, Job, JobFile, JobFileList, JobList, Status
from ocrtet_client.options import Options
from ocrtet_client.results import Document
from ocrtet_client.transport import (
    AsyncTransport,
    SyncTransport,
    document_in,
    export_in,
    extraction_in,
    parameters,
)


class JobMethods(SyncTransport):
    """The part of `Client` for jobs. A job is given as a `Job` or as its id."""

    def submit(
        self,
        files: Files | None = None,
        options: Options | None = None,
        *,
        source: str | os.PathLike[str] | None = None,
        target: str | os.PathLike[str] | None = None,
        formats: Sequence[Format] | str = (),
        webhook: str | None = None,
        idempotency_key: str | None = None,
        **query: Any,
    ) -> Job:
        """Upload `files`, or name a `source` that the server can reach. It returns at once."""
        places = {"source": source, "target": target, "webhook": webhook}
        request = submission(self._http, files, options, query, idempotency_key, formats, **places)
        return Job.model_validate_json(self._send(request).content)

    def job(self, job: Job | str, wait: float = 0) -> Job:
        """Its state now, or as soon as it ends within `wait` seconds."""
        return Job.model_validate_json(self._ask("GET", path_of(job), wait=wait).content)

    def wait(self, job: Job | str, timeout: float | None = None) -> Job:
        """Return the job once it has ended, also if it has failed. Raise `TimedOut` otherwise."""
        waiting, job = Waiting(timeout, self._http), self.job(job)
        while not job.is_finished:
            job = self.job(job, waiting.next_seconds(job))
        return job

    def jobs(self, status: Status | None = None) -> Iterator[Job]:
        """This key's jobs, with the newest first."""
        page = JobList(jobs=[], next="")
        while page.next is not None:
            reply = self._ask("GET", "/jobs", status=status, cursor=page.next or None)
            page = JobList.model_validate_json(reply.content)
            yield from page.jobs

    def job_files(self, job: Job | str, status: FileStatus | None = None) -> Iterator[JobFile]:
        page = JobFileList(files=[], next="0")
        while page.next is not None:
            reply = self._ask("GET", path_of(job, "files"), status=status, cursor=page.next)
            page = JobFileList.model_validate_json(reply.content)
            yield from page.files

    def result(self, job: Job | str, file: JobFile | int = 0) -> Document:
        """A failed file raises its error, and one that is not done `NotFinished`."""
        return document_in(self._ask("GET", path_of(job, "files", file)))

    def extraction(self, job: Job | str, file: JobFile | int = 0) -> Extraction:
        """A file's fields, from a job that was submitted with a `schema`."""
        return extraction_in(self._ask("GET", path_of(job, "files", file, "fields")))

    def fetch(self, job: Job | str, file: JobFile | int, format: Format, **query: Any) -> Export:
        """A result in any format, as `export` gives it."""
        path = path_of(job, "files", file)
        return export_in(self._ask("GET", path, format=format, **query))

    def cancel(self, job: Job | str) -> Job:
        return Job.model_validate_json(self._ask("POST", path_of(job, "cancel")).content)

    def retry(self, job: Job | str, password: str | None = None) -> Job:
        """Read its failed and canceled files again."""
        headers = password_header(password)
        request = self._http.build_request("POST", path_of(job, "retry"), headers=headers)
        return Job.model_validate_json(self._send(request).content)

    def delete(self, job: Job | str) -> None:
        self._ask("DELETE", path_of(job))

    def _ask(self, method: str, path: str, **query: Any) -> httpx.Response:
        return self._send(self._http.build_request(method, path, params=parameters(None, query)[0]))


class AsyncJobMethods(AsyncTransport):
    """`JobMethods` for asyncio."""

    async def submit(
        self,
        files: Files | None = None,
        options: Options | None = None,
        *,
        source: str | os.PathLike[str] | None = None,
        target: str | os.PathLike[str] | None = None,
        formats: Sequence[Format] | str = (),
        webhook: str | None = None,
        idempotency_key: str | None = None,
        **query: Any,
    ) -> Job:
        places = {"source": source, "target": target, "webhook": webhook}
        request = submission(self._http, files, options, query, idempotency_key, formats, **places)
        return Job.model_validate_json((await self._send(request)).content)

    async def job(self, job: Job | str, wait: float = 0) -> Job:
        return Job.model_validate_json((await self._ask("GET", path_of(job), wait=wait)).content)

    async def wait(self, job: Job | str, timeout: float | None = None) -> Job:
        waiting, job = Waiting(timeout, self._http), await self.job(job)
        while not job.is_finished:
            job = await self.job(job, waiting.next_seconds(job))
        return job

    async def jobs(self, status: Status | None = None) -> AsyncIterator[Job]:
        page = JobList(jobs=[], next="")
        while page.next is not None:
            reply = await self._ask("GET", "/jobs", status=status, cursor=page.next or None)
            page = JobList.model_validate_json(reply.content)
            for item in page.jobs:
                yield item

    async def job_files(
        self, job: Job | str, status: FileStatus | None = None
    ) -> AsyncIterator[JobFile]:
        page = JobFileList(files=[], next="0")
        while page.next is not None:
            reply = await self._ask("GET", path_of(job, "files"), status=status, cursor=page.next)
            page = JobFileList.model_validate_json(reply.content)
            for item in page.files:
                yield item

    async def result(self, job: Job | str, file: JobFile | int = 0) -> Document:
        return document_in(await self._ask("GET", path_of(job, "files", file)))

    async def extraction(self, job: Job | str, file: JobFile | int = 0) -> Extraction:
        return extraction_in(await self._ask("GET", path_of(job, "files", file, "fields")))

    async def fetch(
        self, job: Job | str, file: JobFile | int, format: Format, **query: Any
    ) -> Export:
        path = path_of(job, "files", file)
        return export_in(await self._ask("GET", path, format=format, **query))

    async def cancel(self, job: Job | str) -> Job:
        return Job.model_validate_json((await self._ask("POST", path_of(job, "cancel"))).content)

    async def retry(self, job: Job | str, password: str | None = None) -> Job:
        headers = password_header(password)
        request = self._http.build_request("POST", path_of(job, "retry"), headers=headers)
        return Job.model_validate_json((await self._send(request)).content)

    async def delete(self, job: Job | str) -> None:
        await self._ask("DELETE", path_of(job))

    async def _ask(self, method: str, path: str, **query: Any) -> httpx.Response:
        return await self._send(
            self._http.build_request(method, path, params=parameters(None, query)[0])
        )
