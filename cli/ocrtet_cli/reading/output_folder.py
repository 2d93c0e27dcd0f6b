"""The folder of --out: decide which results are missing, write them, and keep the report."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ocrtet_cli.reading.figures import write_figures
from ocrtet_cli.reading.inputs import Input
from ocrtet_cli.reading.journal import Journal, open_journal, remove_stale_journals
from ocrtet_cli.reading.one_file import FileReading
from ocrtet_cli.reading.plan import Plan
from ocrtet_cli.reading.report import Entry, Failure, Provenance, Report
from ocrtet_client import OcrError
from ocrtet_client.formats import FORMATS, Format

log = logging.getLogger("ocrtet")


class OutputFolder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self._path, self._plan, self._report = path, plan, Report(path)

    def earlier_provenance(self, item: Input) -> Provenance | None:
        """Return None unless an earlier result of this file could count as done."""
        if self._plan.force or self._plan.draw:
            return None
        entry = self._report.entry(item.name)
        return entry.note if entry and entry.note.options and not entry.note.provisional else None

    def missing_formats(self, item: Input, fingerprint: str) -> list[Format]:
        """Return the formats with no result from this very file, server and options."""
        formats, earlier = self._plan.formats, self.earlier_provenance(item)
        with suppress(OSError):
            if (
                earlier
                and earlier.server == fingerprint
                and item.is_unchanged(earlier.stat, earlier.sha256)
            ):
                return [format for format in formats if not self._is_done(item, format, earlier)]
        return list(formats)

    def pending(self, inputs: Sequence[Input], fingerprint: str) -> list[Input]:
        """Return the files that need reading, after removing what another server left half done."""
        folders = {self._path / item.name.parent for item in self._plan.inputs}
        remove_stale_journals(folders, fingerprint)
        pending = [item for item in inputs if self.missing_formats(item, fingerprint)]
        if done := len(inputs) - len(pending):
            message = f"Skipping {done} files that are already done; --force reads them."
            print(message, file=sys.stderr)
        return pending

    async def update(self, reading: FileReading) -> None:
        """Lock the file, read it if that is still needed, and write its results and its entry."""
        try:
            async with open_journal(self._path / reading.item.name) as journal:
                await self._write_results(reading, journal)
        except (OcrError, OSError) as error:
            reading.fail(error)
            await self._report.add([self._entry(reading, self._report.entry(reading.item.name))])

    async def report_left_out(self) -> None:
        await self._report.add(
            [
                Entry(
                    file=str(name),
                    path=str(path.absolute()),
                    status="left_out",
                    error=Failure(code="left_out", detail=reason),
                )
                for path, name, reason in self._plan.left_out
                if not self._report.entry(name)
            ]
        )

    async def close(self) -> None:
        """Point to the report, because the warnings of skipped files were not printed again."""
        entries = filter(None, (self._report.entry(item.name) for item in self._plan.inputs))
        if count := sum(bool(entry.error or entry.warnings or entry.outdated) for entry in entries):
            log.warning("%s has the warnings and errors of %d files.", self._report.path, count)
        await self._report.compact()
        self._report.close()

    def _result_path(self, item: Input, format: Format) -> Path:
        return self._path / f"{item.name}.{FORMATS[format].suffix}"

    def _is_done(self, item: Input, format: Format, earlier: Provenance) -> bool:
        result = self._result_path(item, format)
        if earlier.options.get(format) != self._plan.options_digest(format) or not result.is_file():
            return False
        return item.path is not None and result.stat().st_mtime >= item.path.stat().st_mtime

    async def _write_results(self, reading: FileReading, journal: Journal) -> None:
        plan, item = self._plan, reading.item
        # Another run may have finished the file while this one waited for the lock.
        if not (formats := self.missing_formats(item, reading.server.fingerprint)):
            return
        if plan.force:
            journal.clear()
        for format in formats:
            plan.check_not_an_input(self._result_path(item, format))
        await reading.read(formats, journal)
        # Mark these formats as not done before overwriting them. Otherwise a kill could leave the
        # old entry describing a new result.
        if earlier := self._report.entry(item.name):
            earlier = earlier.without(reading.formats)
            await self._report.add([earlier])
        for format in reading.formats:
            try:
                plan.check_not_an_input(path := self._result_path(item, format))
                result = await reading.result(format)
                if format == "markdown":
                    result = write_figures(result, path, plan, journal)
                journal.write_result(path, result)
                reading.provenance.options[format] = plan.options_digest(format)
            except (OcrError, OSError) as error:  # a signed PDF, say: write the other formats
                reading.fail(error)
        await self._report.add([self._entry(reading, earlier)])
        if not reading.failure:
            journal.clear()

    def _entry(self, reading: FileReading, earlier: Entry | None) -> Entry:
        """Keep earlier formats and their warnings, if the file and the server are the same."""
        item, note, warnings = reading.item, reading.provenance, reading.warnings.by_code
        if earlier and not note.server:  # nothing was read, so nothing is known to be outdated
            note = earlier.note
        elif earlier and earlier.note.provisional:
            earlier = None
        if earlier and (earlier.note.server, earlier.note.sha256) == (note.server, note.sha256):
            if earlier.note.options:
                warnings = {warning.code: warning for warning in earlier.warnings} | warnings
            note.options = earlier.note.options | note.options
        others = (self._result_path(item, name) for name in FORMATS if name not in note.options)
        # Unlike Path.is_file, this does not raise for a name that is too long.
        outdated = list(filter(os.path.isfile, others))
        for path in outdated:
            log.warning("%s is not from this reading; ask for its format, or delete it.", path)
        return Entry(
            file=str(item.name),
            path=str(item.path.absolute()) if item.path else "",
            status="failed" if reading.failure else "read",
            error=reading.failure,
            warnings=list(warnings.values()),
            outdated=[path.name for path in outdated],
            note=note,
        )
