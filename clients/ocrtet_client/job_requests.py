"""The requests for jobs, which the blocking and the asyncio client share."""

from __future__ import annotations

import io
import os
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from ocrtet_client.errors import TimedOut
from ocrtet_client.formats import Format
from ocrtet_client.jobs import IDEMPOTENCY_HEADER, Job, JobFile
from ocrtet_client.options import Options
from ocrtet_client.sources import Source, bytes_of
from ocrtet_client.transport import parameters

Files = Source | Iterable[Source] | Mapping[str, Source]
"""One file, several, or a mapping from names to files. A folder stands for all that it holds."""

_LONGEST_POLL_SECONDS = 20  # less than a proxy's usual timeout


def submission(
    http: httpx.Client | httpx.AsyncClient,
    files: Files | None,
    options: Options | None,
    query: dict[str, Any],
    idempotency_key: str | None,
    formats: Sequence[Format] | str,
    **locations: str | os.PathLike[str] | None,
) -> httpx.Request:
    """It always has an idempotency key, so that sending it again cannot make a second job."""
    params, fields = parameters(options, query)
    fields |= {name: os.fspath(value) for name, value in locations.items() if value}
    fields["formats"] = (
        formats.replace(",", " ").split() if isinstance(formats, str) else [*formats]
    )
    body: dict[str, Any] = {"json": fields}
    if parts := [("file", named) for named in _named(() if files is None else files)]:
        body = {"data": fields, "files": parts}
    headers = {IDEMPOTENCY_HEADER: idempotency_key or uuid.uuid4().hex}
    return http.build_request("POST", "/jobs", params=params, headers=headers, **body)


def path_of(job: Job | str, *rest: str | int | JobFile) -> str:
    parts = (
        job.id if isinstance(job, Job) else job,
        *(x.index if isinstance(x, JobFile) else x for x in rest),
    )
    return "/jobs/" + "/".join(quote(str(part), safe="") or "-" for part in parts)


def password_header(password: str | None) -> dict[bytes, bytes]:
    return {b"X-PDF-Password": password.encode()} if password else {}


class Waiting:
    """Splits a wait into requests that each end before the client's own timeout."""

    def __init__(self, timeout: float | None, http: httpx.Client | httpx.AsyncClient) -> None:
        self._timeout, self._started = timeout, time.monotonic()
        self._longest = min(_LONGEST_POLL_SECONDS, (http.timeout.read or float("inf")) / 2)

    def next_seconds(self, job: Job) -> float:
        if self._timeout is None:
            return self._longest
        if (left := self._started + self._timeout - time.monotonic()) <= 0:
            raise TimedOut(
                f"Job {job.id} is still {job.status} after {self._timeout:g} seconds. It goes on; "
                "wait again."
            )
        return min(left, self._longest)


def _named(files: Files) -> list[tuple[str, Any]]:
    if isinstance(files, Mapping):
        return [(_sendable(name), _content(source)) for name, source in files.items()]
    is_one = isinstance(files, (str, os.PathLike, bytes, bytearray, memoryview)) or hasattr(
        files, "read"
    )
    named: list[tuple[str, Any]] = []
    for source in [files] if is_one else files:  # type: ignore[union-attr]
        if isinstance(source, (str, os.PathLike)) and (folder := Path(source)).is_dir():
            inside = ((path.relative_to(folder), path) for path in sorted(folder.rglob("*")))
            visible = {x.as_posix(): path for x, path in inside if "/." not in f"/{x.as_posix()}"}
            named += _named({name: path for name, path in visible.items() if path.is_file()})
        else:
            path = source if isinstance(source, (str, os.PathLike)) else getattr(source, "name", "")
            name = Path(path).name if isinstance(path, (str, os.PathLike)) else ""
            named.append((_sendable(name) or str(len(named)), _content(source)))
    return named


def _sendable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _content(source: Any) -> bytes | _FileOnDisk:
    is_on_disk = isinstance(source, (str, os.PathLike)) and Path(source).is_file()
    return _FileOnDisk(Path(source)) if is_on_disk else bytes_of(source)


class _FileOnDisk(io.RawIOBase):
    """Is open only while it is read, so that a job's files need neither memory nor descriptors."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:  # one that cannot be read fails before any is sent
            self._path, self._size, self._place = path, file.seek(0, os.SEEK_END), 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            if file.seek(0, os.SEEK_END) != self._size:
                raise OSError(
                    f"{self._path} has changed during the upload; send it when it is whole."
                )
            file.seek(self._place)
            data = file.read(size)
        self._place += len(data)
        return data
