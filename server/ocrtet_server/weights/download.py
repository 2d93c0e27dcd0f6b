"""Fetch catalogue files into the cache: whole and verified, or not at all."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from ocrtet.system.files import naming_full_disk, sha256_of
from ocrtet.weights.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_server.weights.transfer import Failure, Unreachable, fetch_rest, size_of

log = logging.getLogger("ocrtet")

_PAUSES = (1, 3)  # seconds before each further round of the hubs. Progress starts them anew.
_WORTH_KEEPING = 64 << 10  # bytes of an unfinished file, for the next start
_SHUN_SECONDS = 60
_unreachable: dict[str, tuple[float, str]] = {}
"""By host, when it last could not be reached and why. The next files need not wait for it too."""

Missing = dict[HubFile, dict[str, str]]
"""For each file that could not be had, what went wrong at each of its addresses."""


def cached(files: Sequence[HubFile], folder: Path) -> list[Path]:
    """The files' paths in `folder`. Those that are there already cost no network."""
    if missing := fill_cache(files, folder):
        raise SetupError(advice(missing))
    return [folder / file.name for file in files]


def fill_cache(files: Sequence[HubFile], folder: Path) -> Missing:
    with naming_full_disk(folder, "--cache-dir"), FileLock(folder / ".lock"):  # makes the folder
        absent = [file for file in files if not _is_whole(folder / file.name, file)]
        faults = {file: _download(file, folder / file.name) for file in absent}
    return {file: why for file, why in faults.items() if why or not file.urls()}


def _is_whole(path: Path, file: HubFile) -> bool:
    return path.is_file() and sha256_of(path) == file.sha256


def _download(file: HubFile, path: Path) -> dict[str, str]:
    """Try the hubs in turn, and again while there is hope. If all fail, say why each did."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{file.sha256[:16]}.part")
    faults = {url: cause for url in file.urls() if (cause := _known_to_fail(url))}
    urls = [url for url in file.urls() if url not in faults]
    pauses, furthest = iter(_PAUSES), size_of(part)
    while urls:
        for url in list(urls):
            try:
                _complete(url, part, file)
                _unreachable.pop(urlsplit(url).netloc, None)
                part.replace(path)
                return {}
            except Failure as failure:
                faults[url] = str(failure)
                if isinstance(failure, Unreachable):
                    _unreachable[urlsplit(url).netloc] = time.monotonic(), str(failure)
                if not failure.may_pass:
                    urls.remove(url)
            if size_of(part) > furthest:
                pauses, furthest = iter(_PAUSES), size_of(part)
        if not urls or (pause := next(pauses, None)) is None:
            break
        log.warning("Downloading %s failed (%s); trying again.", file.name, faults[urls[-1]])
        time.sleep(pause)
    if size_of(part) < _WORTH_KEEPING:
        part.unlink(missing_ok=True)
    return faults


def _known_to_fail(url: str) -> str | None:
    when, cause = _unreachable.get(urlsplit(url).netloc, (0, None))
    return cause if time.monotonic() < when + _SHUN_SECONDS else None


def _complete(url: str, part: Path, file: HubFile) -> None:
    resumed = bool(size_of(part))
    if not _is_whole(part, file):
        fetch_rest(url, part, file.name)
    if not _is_whole(part, file):
        part.unlink()
        if not resumed:
            raise Failure("its SHA-256 is wrong")
        _complete(url, part, file)  # the fault may have been in what was there before


def advice(missing: Missing, alternatives: Missing | None = None) -> str:
    lines = ["Cannot download the weights."]
    for heading, files in (([], missing), (["Nor these, which would do as well:"], alternatives)):
        lines += heading if files else []
        for file, faults in (files or {}).items():
            lines += [f"  {file.name}", *(f"    {url} ({faults[url]})" for url in file.urls())]
    lines.append("Fetch them elsewhere, put them in a folder under these names, and pass it as")
    lines.append("--weights-dir. HF_ENDPOINT and MODELSCOPE_ENDPOINT choose a mirror, and")
    lines.append("HTTPS_PROXY or ALL_PROXY a proxy.")
    return "\n".join(lines)
