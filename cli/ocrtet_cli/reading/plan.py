"""What a run is asked for, and which of its results are still to be made."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ocrtet.system.files import sha256_of
from ocrtet_cli.reading.inputs import Input
from ocrtet_cli.reading.report import Note, Report
from ocrtet_client import Options, SetupError
from ocrtet_client.formats import FORMATS, Format
from ocrtet_document.export.options import PdfOptions


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[Input]
    formats: Sequence[Format]
    options: Options
    query: dict[str, Any]
    pdf: PdfOptions
    report: Report | None
    """That of --out. Without one, results go to standard output."""
    draw: Path | None
    jobs: int
    force: bool

    def options_for(self, format: Format) -> str:
        """A digest of all the options that shape a result."""
        query = {name: x for name, x in self.query.items() if x and name != "password"}
        pdf = self.pdf.model_dump(exclude_defaults=True) if format == "pdf" else {}
        chosen = {**self.options.model_dump(exclude_defaults=True), **query, **pdf}
        return hashlib.sha256(ascii(sorted(chosen.items())).encode()).hexdigest()[:16]

    def output_of(self, item: Input, format: Format) -> Path:
        assert self.report
        return self.report.out / f"{item.name}.{FORMATS[format].suffix}"

    def note_of(self, item: Input) -> Note | None:
        """None if no earlier result of this file could count as done."""
        if self.force or self.draw or not self.report:
            return None
        entry = self.report.entry(item.name)
        return entry.note if entry and entry.note.options else None

    def missing(self, item: Input, fingerprint: str) -> list[Format]:
        """The formats whose result is absent, or is not noted as made in just this way."""
        done, note = [], self.note_of(item)
        with suppress(OSError):
            if note and note.server == fingerprint and _is_unchanged(item, note):
                done = [format for format in self.formats if self._is_done(item, format, note)]
        return [format for format in self.formats if format not in done]

    def check_writable(self, path: Path) -> None:
        """Raise if writing there would destroy one of the files that are to be read."""
        with suppress(OSError):
            if any(map(path.samefile, self._by_inode.get(path.stat().st_ino, []))):
                raise SetupError(
                    f"Its result would overwrite {path}, which is to be read too; "
                    "give the results their own folder."
                )

    @cached_property
    def _by_inode(self) -> dict[int, list[Path]]:
        found: dict[int, list[Path]] = {}
        for path in filter(None, (item.path for item in self.inputs)):
            with suppress(OSError):
                found.setdefault(path.stat().st_ino, []).append(path)
        return found

    def _is_done(self, item: Input, format: Format, note: Note) -> bool:
        output = self.output_of(item, format)
        if note.options.get(format) != self.options_for(format) or not output.is_file():
            return False
        return item.path is not None and output.stat().st_mtime >= item.path.stat().st_mtime


def _is_unchanged(item: Input, note: Note) -> bool:
    if not (item.path and (stat := item.stat())):
        return False
    return stat == note.stat or sha256_of(item.path) == note.sha256
