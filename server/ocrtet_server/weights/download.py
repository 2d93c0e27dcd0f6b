"""Fetch catalogue files into the cache: whole and verified, or not at all."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from ocrtet.files import naming_full_disk, sha256_of
from ocrtet.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_server.weights.transfer import Failure, fetch_rest, size_of

log = logging.getLogger("ocrtet")

_PAUSES = (1, 3)  # seconds before each further round of the hubs. Progress starts them anew.
_WORTH_KEEPING = 64 << 10  # bytes of an unfinished file, for the next start


def cached(files: Sequence[HubFile], folder: Path) -> list[Path]:
    """The files' paths in `folder`. Those that are there already cost no network."""
    with naming_full_disk(folder, "--cache-dir"), FileLock(folder / ".lock"):  # makes the folder
        missing = [file for file in files if not _is_whole(folder / file.name, file)]
        for index, file in enumerate(missing):
            faults = _download(file, folder / file.name)
            if faults or not file.urls():
                raise SetupError(_advice(missing[index:], faults))
    return [folder / file.name for file in files]


def _is_whole(path: Path, file: HubFile) -> bool:
    return path.is_file() and sha256_of(path) == file.sha256


def _download(file: HubFile, path: Path) -> dict[str, str]:
    """Try the hubs in turn, and again while there is hope. If all fail, say why each did."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{file.sha256[:16]}.part")
    urls, faults, pauses, furthest = file.urls(), {}, iter(_PAUSES), size_of(part)
    while urls:
        for url in list(urls):
            try:
                _complete(url, part, file)
                part.replace(path)
                return {}
            except Failure as failure:
                faults[url] = str(failure)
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


def _complete(url: str, part: Path, file: HubFile) -> None:
    resumed = bool(size_of(part))
    if not _is_whole(part, file):
        fetch_rest(url, part, file.name)
    if not _is_whole(part, file):
        part.unlink()
        if not resumed:
            raise Failure("its SHA-256 is wrong")
        _complete(url, part, file)  # the fault may have been in what was there before


def _advice(missing: Sequence[HubFile], faults: dict[str, str]) -> str:
    lines = ["Cannot download the weights."]
    for file in missing:
        lines.append(f"  {file.name}")
        lines += [
            f"    {url}" + (f" ({faults[url]})" if url in faults else "") for url in file.urls()
        ]
    lines.append("Fetch them elsewhere, put them in a folder under these names, and pass it as")
    lines.append("--weights-dir. HF_ENDPOINT and MODELSCOPE_ENDPOINT choose a mirror, and")
    lines.append("HTTPS_PROXY or ALL_PROXY a proxy.")
    return "\n".join(lines)
