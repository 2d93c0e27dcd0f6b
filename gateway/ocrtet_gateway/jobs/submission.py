"""A job while it is handed over. Nobody sees it until all its input is safe."""

from __future__ import annotations

import asyncio
import hashlib
import os
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import anyio
import sqlalchemy as sa
from cryptography.fernet import Fernet

from ocrtet_client import BadInput, IdempotencyConflict, StoreFull, Unavailable, UploadTooSlow
from ocrtet_client.options import SCHEMA
from ocrtet_document.fields.embedded import WholeDocument
from ocrtet_gateway.context import Context
from ocrtet_gateway.jobs import queries
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.listing import check_count, list_source
from ocrtet_gateway.jobs.request import JobRequest
from ocrtet_gateway.jobs.storage.interface import StorageUnavailable, is_plain
from ocrtet_gateway.jobs.storage.location import Location
from ocrtet_gateway.jobs.tables import JobRow, jobs
from ocrtet_gateway.jobs.webhooks import check_webhook
from ocrtet_gateway.reading.extract import weigh

_RENEWAL_SECONDS = 5
_ABANDONED_SECONDS = 120  # without a renewal, an upload counts as cut off, and is cleaned up
_ABANDONED = "The upload was taken for abandoned and removed; send it again."
_UNCHECKED_BYTES = 8 << 20  # how much an upload may grow before it asks what others have stored


@asynccontextmanager
async def begin_submission(
    backend: Backend, owner: str, idempotency_key: str | None
) -> AsyncIterator[Submission]:
    """Unless `accept` has made a new job of it, all that the block stored is removed."""
    submission = Submission(backend, owner, idempotency_key)
    renewing = asyncio.create_task(submission.keep_alive())
    try:
        await submission.begin()
        yield submission
    except StorageUnavailable as error:
        if not error.is_full:
            raise
        raise StoreFull(
            "The disk that holds the jobs is full; delete finished jobs, or have the operator "
            "make room."
        ) from None
    finally:
        renewing.cancel()
        with anyio.CancelScope(shield=True), suppress(Unavailable):
            await submission.discard_unless_accepted()


class Submission:
    def __init__(self, backend: Backend, owner: str, idempotency_key: str | None) -> None:
        self._backend, self._owner = backend, owner
        self._id = f"{time.time_ns() // 1_000_000:012x}{secrets.token_hex(10)}"
        self._secret = Fernet.generate_key().decode()
        self._key = _sha256(f"{owner}\n{idempotency_key}".encode()) if idempotency_key else None
        self._earlier: JobRow | None = None
        """The job that has this key. A repeated request is compared with it, and not stored."""
        self._rows: list[dict[str, Any]] = []
        self._bytes = self._checked_bytes = self._others_bytes = 0

    async def begin(self) -> None:
        if self._key:
            self._earlier = await self._run(queries.job_with_key, self._owner, self._key)
        if not self._earlier:
            create = self._backend.transitions.create
            await self._run(create, self._id, self._owner, self._secret, _abandoned_at())
            await self._renew()
            self.check_room(1)

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(_RENEWAL_SECONDS)
            with suppress(Unavailable):
                await self._renew()

    def check_room(self, more: int) -> None:
        limit = self._backend.config.jobs_max_bytes
        if not self._earlier and self._others_bytes + self._bytes + more > limit:
            raise StoreFull(
                f"With this job, the store would be over its limit of {limit:,} bytes "
                "(--jobs-max-bytes); delete finished jobs, or hand over less at a time."
            )

    def add_file(self, name: bytes, size: int) -> int:
        """Give a file its index, in the order of arrival. Its `store_file` may end in any order."""
        check_count(len(self._rows) + 1, self._backend.config.jobs_max_files)
        self.check_room(size)
        self._bytes += size
        self._add_row(name, "queued")
        return len(self._rows) - 1

    async def store_file(self, index: int, data: bytes) -> None:
        self._rows[index]["sha256"] = await self._backend.store.in_thread(_sha256, data)
        if self._earlier:
            return
        if self._bytes > self._checked_bytes + _UNCHECKED_BYTES:
            await self._renew()
            self.check_room(0)
        await self._backend.store.save_input(self._id, index, data)

    async def accept(self, request: JobRequest, password: str | None) -> JobRow:
        backend, request = self._backend, self._checked(request)
        digest = hashlib.sha256(request.to_json())
        for row in self._rows:
            digest.update(repr((row["name"], row["sha256"])).encode())
        if self._earlier:
            return _same_as(self._earlier, digest.hexdigest())
        if request.source:
            request = replace(
                request, source=await self._add_source(request.source, request.target)
            )
        if backend.service.pool.ready:  # jobs are also accepted while Triton is down
            is_masked = await backend.service.check_pipeline(request.options().ensemble)
            request = replace(request, is_masked=is_masked)
            if SCHEMA in request.query:
                await weigh(backend.service, WholeDocument(pages=[]), request.options(), Context())
        await backend.store.save_request(
            self._id, 1, with_password(request, password, self._secret)
        )
        values = {"idempotency_key": self._key, "request_sha256": digest.hexdigest()}
        values |= {"webhook": request.webhook and "pending"}
        try:
            accept = backend.transitions.accept
            job = await backend.change(accept, self._id, self._rows, bytes=self._bytes, **values)
        except sa.exc.IntegrityError:
            if not (other := await self._run(queries.job_with_key, self._owner, self._key)):
                raise
            return _same_as(other, digest.hexdigest())
        if not job:
            raise UploadTooSlow(_ABANDONED)
        return job

    async def keep_unread(self, name: bytes, data: bytes, seconds: float) -> JobRow:
        """Only store one file, as a job that is canceled from the start and expires by then."""
        await self.store_file(self.add_file(name, len(data)), data)
        self._rows[0]["status"] = "canceled"
        await self._backend.store.save_request(self._id, 1, JobRequest())
        keep = self._backend.transitions.keep_unread
        job: JobRow | None = await self._run(keep, self._id, self._rows, self._bytes, seconds)
        if not job:
            raise UploadTooSlow(_ABANDONED)
        return job

    async def discard_unless_accepted(self) -> None:
        # Only the database knows: a commit may have succeeded though its reply was lost.
        is_unaccepted = jobs.c.id == self._id, jobs.c.status.in_(("receiving", "deleted"))
        if job := await self._run(queries.find_job, *is_unaccepted):
            await self._backend.delete(job)

    def _checked(self, request: JobRequest) -> JobRequest:
        """Check all that needs no listing, and replace locations with their real paths."""
        settings = self._backend.settings
        for format in ("json", *request.formats):
            request.options(format)
        if request.webhook:
            check_webhook(request.webhook, self._backend.config.webhook_host)
        if bool(request.source) == bool(self._rows):
            raise BadInput(
                "A job needs either files or a source. Send `curl -F file=@a.pdf -F file=@b.png`, "
                'or JSON such as {"source": "s3://bucket/scans"}.'
            )
        if request.target:
            _check_names_for_target([row["name"] for row in self._rows])
        return replace(
            request,
            source=request.source and str(settings.sources.real_location(request.source)),
            target=request.target and str(settings.targets.real_location(request.target)),
        )

    async def _add_source(self, source: str, target: str | None) -> str:
        backend = self._backend
        locations = Location.parse(source), Location.parse(target) if target else None
        arguments = backend.settings.sources, *locations, backend.config.jobs_max_files
        listing = await backend.store.in_thread(list_source, *arguments)
        for names, status in ((listing.names, "queued"), (listing.skipped, "skipped")):
            for name in names:
                self._add_row(os.fsencode(name), status)
        return str(listing.base)

    def _add_row(self, name: bytes, status: str) -> None:
        index = len(self._rows)
        self._rows.append(
            {"job": self._id, "index": index, "name": name, "status": status, "sha256": None}
        )

    async def _renew(self) -> None:
        size = self._checked_bytes = self._bytes
        extend = self._backend.transitions.extend_upload
        self._others_bytes = await self._run(extend, self._id, size, _abandoned_at()) - size

    async def _run(self, *call: Any) -> Any:
        return await self._backend.database.run(*call)


def with_password(request: JobRequest, password: str | None, secret: str) -> JobRequest:
    if not password:
        return request
    return replace(request, password=Fernet(secret).encrypt(password.encode()).decode())


def _check_names_for_target(names: Sequence[bytes]) -> None:
    for name, count in Counter(map(os.fsdecode, names)).items():
        if count > 1 or not is_plain(name):
            cause = "is given twice" if count > 1 else "is no plain relative path"
            raise BadInput(
                f"The name {name[:80]!r} {cause}, and a target's results are named after their "
                "files; rename it."
            )


def _same_as(earlier: JobRow, digest: str) -> JobRow:
    if earlier.request_sha256 != digest:
        raise IdempotencyConflict(
            f"Job {earlier.id} has this Idempotency-Key, with other files or options; "
            "give a new job a new key."
        )
    return earlier


def _abandoned_at() -> float:
    return time.time() + _ABANDONED_SECONDS


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
