"""One attempt to download one URL, resuming where the previous attempt ended."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from socksio import SOCKSError
from tqdm import tqdm

from ocrtet_client.proxies import proxy_for

log = logging.getLogger("ocrtet")

_MAX_FILE_BYTES = 2 << 30
_MAX_REDIRECTS = 10
_TEMPORARY_STATUSES = (408, 416, 425, 429)  # in addition to those from 500 up
_CONTENT_RANGE = re.compile(r"bytes[ =](?P<first>\d{1,18})-\d+/(?:(?P<size>\d{1,18})|\*)")


class TransferFailed(Exception):
    def __init__(self, cause: str, *, is_temporary: bool = False) -> None:
        super().__init__(cause)
        self.is_temporary = is_temporary


class Unreachable(TransferFailed):
    """No connection could be made, or the hub fell silent."""


def size_of(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def fetch_rest(url: str, part: Path, title: str, timeout: httpx.Timeout) -> None:
    """Append the missing bytes to `part`. After a failure, it keeps those that did arrive."""
    offset = size_of(part)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    try:
        with _follow_redirects(url, headers, timeout) as reply:
            status = reply.status_code
            if status == 416:  # the part is longer than the file
                part.unlink(missing_ok=True)
            if not reply.is_success:
                raise TransferFailed(
                    f"HTTP {status}", is_temporary=status >= 500 or status in _TEMPORARY_STATUSES
                )
            start, file_size = _start_and_file_size(reply, offset)
            _save(reply, part, start, title)
            if size_of(part) < file_size:
                raise TransferFailed("it sent only a part", is_temporary=True)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
        raise TransferFailed(str(error)) from None
    except (httpx.ConnectError, httpx.TimeoutException) as error:
        raise Unreachable(str(error) or "no answer", is_temporary=True) from None
    except (httpx.HTTPError, SOCKSError) as error:
        raise TransferFailed(str(error) or type(error).__name__, is_temporary=True) from None


@contextmanager
def _follow_redirects(
    url: str, headers: dict[str, str], timeout: httpx.Timeout
) -> Iterator[httpx.Response]:
    """httpx would keep one proxy throughout, but each host may need a different one."""
    address = httpx.URL(url)
    for _ in range(_MAX_REDIRECTS):
        transport = httpx.HTTPTransport(proxy=proxy_for(address))
        with (
            httpx.Client(transport=transport, timeout=timeout) as client,
            client.stream("GET", address, headers=headers) as reply,
        ):
            if not reply.next_request:
                yield reply
                return
            address = reply.next_request.url
    raise TransferFailed("too many redirects")


def _start_and_file_size(reply: httpx.Response, asked: int) -> tuple[int, int]:
    """Return the body's offset in the file, and the file's size or 0 if that is unknown.

    Content-Range overrides the status, because ModelScope sends partial content with status 200.
    """
    if not (span := _CONTENT_RANGE.match(reply.headers.get("content-range", ""))):
        return asked if reply.status_code == 206 else 0, 0
    if int(span["first"]) > asked:
        raise TransferFailed("it sent the wrong part")
    return int(span["first"]), int(span["size"] or 0)


def _save(reply: httpx.Response, part: Path, start: int, title: str) -> None:
    length = reply.headers.get("content-length", "")
    total = start + int(length) if length.isdecimal() else None
    # A running server downloads in other threads, and a progress bar would garble its log.
    if in_background := threading.current_thread() is not threading.main_thread():
        log.warning("Downloading %s.", title)
    progress = tqdm(
        desc=title,
        initial=start,
        total=total,
        unit="B",
        unit_scale=True,
        mininterval=0.5,
        disable=in_background,
    )
    with progress, part.open("r+b" if start else "wb") as output:
        output.seek(start)
        for chunk in reply.iter_bytes():
            progress.update(output.write(chunk))
            if output.tell() > _MAX_FILE_BYTES:
                part.unlink()
                raise TransferFailed("it is larger than 2 GB")
