"""Jobs' files in memory. The parts of a long PDF share one copy of it on each gateway."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from cryptography.fernet import Fernet

from ocrtet_client import BadInput, OcrError, SourceChanged
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.context import Context
from ocrtet_gateway.jobs.request import JobRequest
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.jobs.storage.location import Location
from ocrtet_gateway.jobs.store import Store, input_name
from ocrtet_gateway.jobs.tables import FileRow, JobRow
from ocrtet_gateway.reading.admission import WeightedSemaphore
from ocrtet_gateway.reading.document import InputFile, OpenDocument, open_document
from ocrtet_gateway.reading.service import Service

_LINGER_SECONDS = 2  # a file of several pages stays open this long for its next part


class SourceUnreadable(BadInput):
    code = "source_unreadable"
    http_status = 422


@dataclass(slots=True)
class _Entry:
    users: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    held: AsyncExitStack = field(default_factory=AsyncExitStack)
    document: OpenDocument | None = None
    sha256: str = ""


class OpenFiles:
    def __init__(self, service: Service, settings: JobSettings, store: Store) -> None:
        self._service, self._sources, self._store = service, settings.sources, store
        self._bytes = WeightedSemaphore("bytes", lambda: service.config.max_bytes_in_flight)
        self._entries: dict[tuple[str, int, int], _Entry] = {}
        self._closing: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def open(
        self, job: JobRow, file: FileRow, request: JobRequest, context: Context
    ) -> AsyncIterator[tuple[OpenDocument, str]]:
        """Yield the document and its SHA-256, which must be the file's if that is known."""
        key = file.job, file.index, file.attempt
        entry = self._entries.setdefault(key, _Entry())
        entry.users += 1
        try:
            async with entry.lock:
                if not entry.document:
                    async with AsyncExitStack() as held:
                        data = await self._read(file, request, context, held)
                        entry.sha256 = await self._store.in_thread(_sha256, data)
                        _check_unchanged(file, request, entry.sha256)
                        given = InputFile(data, _password(job, request))
                        opening = open_document(self._service, given, context)
                        entry.document = await held.enter_async_context(opening)
                        entry.held = held.pop_all()
            _check_unchanged(file, request, entry.sha256)
            yield entry.document, entry.sha256
        finally:
            is_long = entry.document and entry.document.page_count > 1
            leaving = asyncio.create_task(self._leave(key, _LINGER_SECONDS if is_long else 0))
            self._closing.add(leaving)
            leaving.add_done_callback(self._closing.discard)

    async def _leave(self, key: tuple[str, int, int], after: float) -> None:
        await asyncio.sleep(after)
        self._entries[key].users -= 1
        if not self._entries[key].users:
            await self._entries.pop(key).held.aclose()

    async def _read(
        self, file: FileRow, request: JobRequest, context: Context, held: AsyncExitStack
    ) -> bytes:
        if request.source:
            location = Location.parse(request.source) / os.fsdecode(file.name)
            storage, name = self._sources.open(location)
        else:
            storage, name = self._store.storage, input_name(file.job, file.index)
        with _naming_the_cause(request):
            size = await self._store.in_thread(storage.size, name)
            if request.source:
                check_bytes(size, self._service.config.max_upload_bytes)
            held.push(await self._bytes.acquire(context.caller, size))
            data = await self._store.in_thread(storage.read, name, size + 1)
        if len(data) != size:
            raise SourceChanged("The file is still being written; retry the job when it is whole.")
        return data


@contextmanager
def _naming_the_cause(request: JobRequest) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not request.source:
            raise OcrError(
                f"The stored file cannot be read ({error.strerror}); have the operator check "
                "--jobs-store, and retry the job."
            ) from None
        if isinstance(error, FileNotFoundError):
            raise SourceChanged("The file is no longer in the source; put it back.") from None
        raise SourceUnreadable(
            f"The server cannot open the file ({error.strerror}); mend that, and retry the job."
        ) from None


def _check_unchanged(file: FileRow, request: JobRequest, sha256: str) -> None:
    if file.sha256 in (None, sha256):
        return
    if not request.source:
        raise OcrError("The stored file is damaged; hand it over again in a new job.")
    raise SourceChanged(
        "The file has changed since its first page was read. Put the old one back, or read the "
        "new one with a retry or a new job."
    )


def _password(job: JobRow, request: JobRequest) -> str | None:
    return Fernet(job.secret).decrypt(request.password).decode() if request.password else None


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
