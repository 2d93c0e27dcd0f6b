"""The report in --out. It tells users, and the next run, what happened to each file."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, Field

from ocrtet_cli.reading.locks import is_still_at, lock
from ocrtet_client import WarningSummary

# Hidden, so that neither `out/*` nor a reading of that folder takes it for a document.
REPORT = ".ocrtet-report.jsonl"


class Failure(BaseModel):
    code: str
    detail: str


class Provenance(BaseModel):
    """What a file's results were made from."""

    server: str = ""
    """The server's fingerprint."""
    sha256: str = ""
    stat: list[int] = []
    """While this stays the same, the file need not be hashed again."""
    options: dict[str, str] = {}
    """For each format that was written, a digest of its options."""
    provisional: bool = False
    """Whether the server lacked a recogniser that it may have fetched since."""


class Entry(BaseModel):
    file: str
    """The relative path under --out."""
    path: str
    status: Literal["read", "failed", "left_out"]
    time: str = Field(default_factory=lambda: datetime.now().astimezone().isoformat("T", "seconds"))
    error: Failure | None = None
    warnings: list[WarningSummary] = []
    outdated: list[str] = []
    """Results of this file in the folder that are not from the latest reading."""
    note: Provenance = Provenance()

    def without(self, formats: Collection[str]) -> Entry:
        """Return a copy in which these formats do not count as written."""
        options = {name: x for name, x in self.note.options.items() if name not in formats}
        return self.model_copy(update={"note": self.note.model_copy(update={"options": options})})


class Report:
    """One line of JSON for each file. Runs append to it, so the last line about a file counts."""

    def __init__(self, out: Path) -> None:
        self.out, self.path = out, out / REPORT
        self._entries: dict[str, Entry] = {}
        self._file: BinaryIO | None = None
        self._rows = 0

    def entry(self, name: Path) -> Entry | None:
        """Return the file's latest entry, which may be from another run that is going on."""
        self._read_new_rows()
        return self._entries.get(str(name))

    async def add(self, entries: Iterable[Entry]) -> None:
        if not (rows := b"".join(map(_row, entries))):
            return
        with await lock(self.path) as file:
            file.seek(max(0, file.tell() - 1))
            is_cut_short = file.read(1) not in (b"", b"\n")  # by a kill or a full disk
            file.write(b"\n" * is_cut_short + rows)

    async def compact(self) -> None:
        """Keep only each file's latest line, and none for a file that is gone and has no result."""
        if len(self._worth_keeping()) == self._rows:
            return
        with await lock(self.path):
            fresh = self.path.with_suffix(".new")
            fresh.unlink(missing_ok=True)
            fresh.write_bytes(b"".join(map(_row, self._worth_keeping())))
            fresh.replace(self.path)

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._entries, self._rows = None, {}, 0

    def _worth_keeping(self) -> list[Entry]:
        self._read_new_rows()
        entries = (self._entries[name] for name in sorted(self._entries))
        return [x for x in entries if x.note.options or not x.path or os.path.lexists(x.path)]

    def _read_new_rows(self) -> None:
        if not (self._file and is_still_at(self.path, self._file)):
            self.close()
            with suppress(FileNotFoundError):
                self._file = self.path.open("rb")
        while self._file and (row := self._file.readline()):
            if not row.endswith(b"\n"):  # another run is still writing it
                self._file.seek(-len(row), os.SEEK_CUR)
                return
            self._rows += 1
            with suppress(ValueError):  # a damaged line is ignored, so its file is read again
                entry = Entry.model_validate(json.loads(row))
                self._entries[entry.file] = entry


def _row(entry: Entry) -> bytes:
    # A name that is not UTF-8 has surrogates. Their backslash escapes are valid JSON.
    text = json.dumps(entry.model_dump(), ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"
