"""Fetch catalogue files into the cache: whole and verified, or not at all."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

import httpx
from filelock import FileLock
from tqdm import tqdm

from ocrtet.files import naming_full_disk, replacing, sha256_of
from ocrtet.registry import HubFile
from ocrtet_client import SetupError

_TIMEOUT = httpx.Timeout(60, connect=3)
_FIRST_BYTE = httpx.Timeout(4, connect=3)
_LARGEST = 2 << 30


class _Failure(Exception):
    pass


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
    """Try each hub in turn. If all fail, say why each did."""
    faults = {}
    for url in file.urls():
        try:
            _fetch(url, file.sha256, path)
            return {}
        except (_Failure, httpx.HTTPError) as error:
            faults[url] = str(error) or type(error).__name__
    return faults


def _fetch(url: str, sha256: str, path: Path) -> None:
    # A hub that accepts and then says nothing is given up in seconds, and a slow download is not.
    httpx.head(url, timeout=_FIRST_BYTE)
    with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT) as reply:
        if not reply.is_success:
            raise _Failure(f"HTTP {reply.status_code}")
        size, digest = int(reply.headers.get("content-length", 0)) or None, hashlib.sha256()
        progress = tqdm(desc=path.name, total=size, unit="B", unit_scale=True, mininterval=0.5)
        with progress, replacing(path) as scratch, scratch.open("wb") as output:
            for chunk in reply.iter_bytes():
                output.write(chunk)
                digest.update(chunk)
                progress.update(len(chunk))
                if output.tell() > _LARGEST:
                    raise _Failure("it never ends")
            if digest.hexdigest() != sha256:
                raise _Failure("its SHA-256 is wrong")


def _advice(missing: Sequence[HubFile], faults: dict[str, str]) -> str:
    lines = ["Cannot download the weights."]
    for file in missing:
        lines.append(f"  {file.name}")
        lines += [
            f"    {url}" + (f" ({faults[url]})" if url in faults else "") for url in file.urls()
        ]
    lines.append("Fetch them elsewhere, put them in a folder under these names, and pass it as")
    lines.append("--weights-dir. HF_ENDPOINT and MODELSCOPE_ENDPOINT choose a mirror.")
    return "\n".join(lines)
