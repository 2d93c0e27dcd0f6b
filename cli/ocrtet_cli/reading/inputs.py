"""Find the files to read, and give each a unique name for its results."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple

from ocrtet.system.files import sha256_of
from ocrtet_client import SetupError
from ocrtet_document.images.decoding import SUFFIXES, looks_readable

log = logging.getLogger("ocrtet")


@dataclass(frozen=True, slots=True)
class Input:
    path: Path | None
    """None for standard input."""
    name: Path
    """The relative path under --out. It keeps its suffix, so that a.png and a.jpg stay apart."""

    def __str__(self) -> str:
        return str(self.path or "standard input")

    def read(self) -> bytes:
        return self.path.read_bytes() if self.path else sys.stdin.buffer.read()

    def stat(self) -> list[int]:
        """Return numbers that change with the content. For a pipe or a missing file, return []."""
        with suppress(OSError):
            if self.path and S_ISREG((found := self.path.stat()).st_mode):
                return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]
        return []

    def is_unchanged(self, stat: list[int], sha256: str) -> bool:
        """Compare the file with an earlier state. It is hashed only if its stat differs."""
        if not (self.path and (current := self.stat())):
            return False
        return current == stat or _cached_sha256(self.path, tuple(current)) == sha256


@cache
def _cached_sha256(path: Path, stat: tuple[int, ...]) -> str:
    """`stat` is only part of the cache's key, so that a file that changes is hashed again."""
    return sha256_of(path)


class LeftOut(NamedTuple):
    path: Path
    name: Path
    reason: str


def find_inputs(
    arguments: Sequence[str], output_folders: Sequence[Path]
) -> tuple[list[Input], list[LeftOut]]:
    """Names are relative to the deepest folder that holds all the arguments."""
    paths = [Path(os.path.abspath(argument)) for argument in arguments if argument != "-"]  # noqa: PTH100
    root = os.path.commonpath([p if p.is_dir() else p.parent for p in paths]) if paths else ""
    skipped = {folder.resolve() for folder in output_folders}
    inputs: dict[Path, Input] = {}
    others: dict[Path, LeftOut] = {}
    for argument in arguments:
        given = Path(argument)
        if argument == "-":
            inputs[given] = Input(None, Path("-"))
            continue
        if given.is_dir() and given.resolve() in skipped:
            raise SetupError(f"Results in {given} would be read again; give them their own folder.")
        for path, reason in _walk(given, skipped) if given.is_dir() else [(given, None)]:
            name = Path(os.path.relpath(path, root))
            if reason:
                others[name] = LeftOut(path, name, reason)
            else:
                inputs.setdefault(name, Input(path, name))
    left_out = [other for name, other in others.items() if name not in inputs]
    for other in left_out:
        log.warning("Left out %s. %s", other.path, other.reason)
    if not inputs:
        raise SetupError(f"There is no image or PDF in {', '.join(arguments)}.")
    return list(inputs.values()), left_out


def _walk(top: Path, skipped: set[Path]) -> Iterator[tuple[Path, str | None]]:
    """Yield each path with the reason to leave it out, or with None if it is to be read."""
    unopened: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=unopened.append):
        for path in (Path(folder, name) for name in sorted(files)):
            yield path, _reason_to_leave_out(path)
        subfolders, folders[:] = sorted(folders), []  # os.walk enters only those that are put back
        for path in (Path(folder, name) for name in subfolders):
            if path.resolve() in skipped:
                continue
            if reason := _reason_to_leave_out(path):
                yield path, reason
            else:
                folders.append(path.name)
    for error in unopened:
        if Path(error.filename) == top:
            raise error
        yield Path(error.filename), None  # so that it is reported like a file that cannot be opened


def _reason_to_leave_out(path: Path) -> str | None:
    if path.name.startswith("."):
        return "It is hidden; name it to have it read."
    try:
        mode = path.stat().st_mode
        if S_ISDIR(mode):
            return (
                "It is a link to a folder; name it to have it read." if path.is_symlink() else None
            )
        if not S_ISREG(mode):
            return "It is not a regular file."
        if path.suffix.lower() in SUFFIXES or _has_readable_start(path):
            return None
    except OSError as error:
        return None if path.suffix.lower() in SUFFIXES else f"{error.strerror}."
    return "It is neither an image nor a PDF."


def _has_readable_start(path: Path) -> bool:
    with path.open("rb") as file:
        return looks_readable(file.read(16))
