"""Which files to read, and a name for each that no other has."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple

from ocrtet_client import SetupError
from ocrtet_document.images.decoding import looks_readable

log = logging.getLogger("ocrtet")

_SUFFIXES = frozenset(
    [
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".j2k",
        ".jfif",
        ".jp2",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pdf",
        ".pgm",
        ".png",
        ".pnm",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    ]
)


@dataclass(frozen=True, slots=True)
class Input:
    path: Path | None
    """None for standard input."""
    name: Path
    """Its place under --out. It keeps its suffix, so that a.png and a.jpg stay apart."""

    def __str__(self) -> str:
        return str(self.path or "standard input")

    def read(self) -> bytes:
        return self.path.read_bytes() if self.path else sys.stdin.buffer.read()

    def stat(self) -> list[int]:
        """Numbers that change whenever its content does. Only a regular file has them."""
        with suppress(OSError):
            if self.path and S_ISREG((found := self.path.stat()).st_mode):
                return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]
        return []


class LeftOut(NamedTuple):
    path: Path
    name: Path
    reason: str


def find_inputs(
    arguments: Sequence[str], leave_out: Sequence[Path]
) -> tuple[list[Input], list[LeftOut]]:
    """Names start from the deepest folder that holds all the arguments."""
    paths = [Path(os.path.abspath(argument)) for argument in arguments if argument != "-"]  # noqa: PTH100
    root = os.path.commonpath([p if p.is_dir() else p.parent for p in paths]) if paths else ""
    skipped = {folder.resolve() for folder in leave_out}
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
    """Each path with the reason to leave it out, if there is one."""
    unopened: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=unopened.append):
        for path in (Path(folder, name) for name in sorted(files)):
            yield path, _why_not(path)
        inner = [
            x for name in sorted(folders) if (x := Path(folder, name)).resolve() not in skipped
        ]
        reasons = {path: _why_not(path) for path in inner}
        yield from ((path, reason) for path, reason in reasons.items() if reason)
        folders[:] = [path.name for path in inner if not reasons[path]]
    for error in unopened:
        if Path(error.filename) == top:
            raise error
        yield Path(error.filename), None  # it fails like a file that cannot be opened


def _why_not(path: Path) -> str | None:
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
        if path.suffix.lower() in _SUFFIXES or _has_readable_start(path):
            return None
    except OSError as error:
        return None if path.suffix.lower() in _SUFFIXES else f"{error.strerror}."
    return "It is neither an image nor a PDF."


def _has_readable_start(path: Path) -> bool:
    with path.open("rb") as file:
        return looks_readable(file.read(16))
