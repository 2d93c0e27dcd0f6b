"""Download files into the cache, with mirrors and retries. Only a verified file gets its name."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from filelock import FileLock

from ocrtet.system.files import naming_full_disk, sha256_of
from ocrtet.weights.on_demand import RETRY_FACTOR
from ocrtet.weights.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_server.weights.transfer import TransferFailed, Unreachable, fetch_rest, size_of

log = logging.getLogger("ocrtet")

_RETRY_PAUSES = (1, 3)  # seconds before each retry. The count restarts whenever the file has grown.
_MIN_BYTES_TO_RESUME = 64 << 10  # a smaller unfinished file is not kept for the next start
_TIMEOUT, _IMPATIENT_TIMEOUT = httpx.Timeout(30, connect=15), httpx.Timeout(10, connect=5)
_is_impatient = ContextVar("is_impatient", default=False)
_SKIP_UNREACHABLE_SECONDS = 60
_unreachable: dict[str, tuple[float, str]] = {}
"""By host, until when and why it is skipped, so that other files do not wait for it too."""

Failures = dict[HubFile, dict[str, str]]
"""For each file that could not be downloaded, what went wrong at each of its URLs."""


class DownloadFailed(SetupError):
    causes = ""
    """What went wrong at each URL, on one line."""


@contextmanager
def impatiently() -> Iterator[None]:
    """For files that the server can do without: give up soon on a hub that sends nothing."""
    token = _is_impatient.set(True)
    try:
        yield
    finally:
        _is_impatient.reset(token)


def cached(files: Sequence[HubFile], folder: Path) -> list[Path]:
    """Return the files' paths in `folder`, downloading only those that are missing or damaged."""
    if failures := fill_cache(files, folder):
        raise download_error(failures)
    return [folder / file.name for file in files]


def fill_cache(files: Sequence[HubFile], folder: Path) -> Failures:
    if all(_is_intact(folder / file.name, file) for file in files):
        return {}  # without the lock, which a read-only cache refuses and a download may hold
    with naming_full_disk(folder, "--cache-dir"), FileLock(folder / ".lock"):  # makes the folder
        absent = [file for file in files if not _is_intact(folder / file.name, file)]
        causes = {file: _download(file, folder / file.name) for file in absent}
    return {file: why for file, why in causes.items() if why is not None}


def download_error(failures: Failures, alternatives: Failures | None = None) -> DownloadFailed:
    lines = ["Cannot download the weights.", *_listed(failures)]
    if alternatives:
        lines += ["Nor these, which would do as well:", *_listed(alternatives)]
    lines.append("Fetch them elsewhere, put them in a folder under these names, and pass it as")
    lines.append("--weights-dir. HF_ENDPOINT and MODELSCOPE_ENDPOINT choose a mirror, and")
    lines.append("HTTPS_PROXY or ALL_PROXY a proxy.")
    error = DownloadFailed("\n".join(lines))
    error.causes = ", ".join(f"{url} ({why})" for x in failures.values() for url, why in x.items())
    return error


def _listed(failures: Failures) -> list[str]:
    lines = []
    for file, causes in failures.items():
        lines += [f"  {file.name}", *(f"    {url} ({causes[url]})" for url in file.urls())]
    return lines


def _is_intact(path: Path, file: HubFile) -> bool:
    return path.is_file() and sha256_of(path) == file.sha256


def _download(file: HubFile, path: Path) -> dict[str, str] | None:
    """Try each URL in turn, and retry after temporary errors. If all fail, return the causes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{file.sha256[:16]}.part")
    causes = {url: cause for url in file.urls() if (cause := _recent_failure(url))}
    urls = [url for url in file.urls() if url not in causes]
    is_impatient = _is_impatient.get()
    retry_pauses = _RETRY_PAUSES[:1] if is_impatient else _RETRY_PAUSES
    pauses, largest_size = iter(retry_pauses), size_of(part)
    while urls:
        for url in list(urls):
            host, started = urlsplit(url).netloc, time.monotonic()
            try:
                _fetch_and_verify(url, part, file)
                _unreachable.pop(host, None)
                part.replace(path)
                return None
            except TransferFailed as failure:
                causes[url] = str(failure)
                is_silent = isinstance(failure, Unreachable) and size_of(part) <= largest_size
                if is_silent:
                    now = time.monotonic()
                    skip = (
                        RETRY_FACTOR * (now - started)
                        if is_impatient
                        else _SKIP_UNREACHABLE_SECONDS
                    )
                    _unreachable[host] = now + skip, str(failure)
                if not failure.is_temporary or (is_silent and is_impatient):
                    urls.remove(url)
            if size_of(part) > largest_size:
                pauses, largest_size = iter(retry_pauses), size_of(part)
        if not urls or (pause := next(pauses, None)) is None:
            break
        log.warning("Downloading %s failed (%s); trying again.", file.name, causes[urls[-1]])
        time.sleep(pause)
    if size_of(part) < _MIN_BYTES_TO_RESUME:
        part.unlink(missing_ok=True)
    return causes


def _recent_failure(url: str) -> str | None:
    until, cause = _unreachable.get(urlsplit(url).netloc, (0, None))
    return cause if time.monotonic() < until else None


def _fetch_and_verify(url: str, part: Path, file: HubFile) -> None:
    resumed = bool(size_of(part))
    if not _is_intact(part, file):
        fetch_rest(url, part, file.name, _IMPATIENT_TIMEOUT if _is_impatient.get() else _TIMEOUT)
    if not _is_intact(part, file):
        part.unlink()
        if not resumed:
            raise TransferFailed("its SHA-256 is wrong")
        _fetch_and_verify(url, part, file)  # the damage may have been in the earlier bytes
