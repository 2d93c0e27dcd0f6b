"""Which files to read, and a name for each that no other has."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocrtet.images import looks_readable
from ocrtet_client import SetupError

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


def find_inputs(arguments: Sequence[str], leave_out: Sequence[Path]) -> list[Input]:
    """Names start from the deepest folder that holds all the arguments."""
    paths = [Path(os.path.abspath(argument)) for argument in arguments if argument != "-"]  # noqa: PTH100
    root = os.path.commonpath([p if p.is_dir() else p.parent for p in paths]) if paths else ""
    skipped = {folder.resolve() for folder in leave_out}
    inputs: dict[Path, Input] = {}
    for argument in arguments:
        given = Path(argument)
        if argument == "-":
            inputs[given] = Input(None, Path("-"))
            continue
        if given.is_dir() and given.resolve() in skipped:
            raise SetupError(f"Results in {given} would be read again; give them their own folder.")
        for path in _walk(given, skipped) if given.is_dir() else [given]:
            name = Path(os.path.relpath(path, root))
            inputs.setdefault(name, Input(path, name))
    if not inputs:
        raise SetupError(f"There is no image or PDF in {', '.join(arguments)}.")
    return list(inputs.values())


def _walk(top: Path, skipped: set[Path]) -> Iterator[Path]:
    others = 0
    for folder, folders, files in os.walk(top, onerror=lambda error: log.warning("%s", error)):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and Path(folder, name).resolve() not in skipped
        )
        for path in (Path(folder, name) for name in sorted(files) if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES or _has_readable_start(path):
                yield path
            else:
                others += 1
    if others:
        log.warning("Left out %d files in %s that are neither images nor PDFs.", others, top)


def _has_readable_start(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return looks_readable(file.read(16))
