"""Read one file, once for all its formats, and write its results and its line of the report."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import aclosing, suppress

from ocrtet_cli.reading.fingerprints import ServerChanged, ServerWatch
from ocrtet_cli.reading.inputs import Input
from ocrtet_cli.reading.journal import Journal, journal_of
from ocrtet_cli.reading.parts import PartReader
from ocrtet_cli.reading.plan import Plan
from ocrtet_cli.reading.report import Entry, Fault, Note, Report
from ocrtet_client import OcrError, Page, Unauthorized, Unavailable, WarningSummary
from ocrtet_client.errors import Forbidden
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import FORMATS, Format
from ocrtet_document.export.drawing import draw_page
from ocrtet_gateway import writers

log = logging.getLogger("ocrtet")

MOST_READINGS = 3
"""Of one file, while the server changes."""


class FileReading:
    def __init__(self, item: Input, plan: Plan, reader: PartReader, server: ServerWatch) -> None:
        self._item, self._plan, self._reader, self._server = item, plan, reader, server
        self._data, self._note, self._tally = b"", Note(), WarningTally()
        self._parts: dict[Format, list[bytes]] = {}
        self.result = b""
        """For standard output."""
        self.fault: Fault | None = None

    async def run(self) -> FileReading:
        """Raises only what would stop every other file too."""
        report = self._plan.report
        try:
            if report:
                async with journal_of(report.out / self._item.name) as journal:
                    await self._into_folder(report, journal)
            else:
                await self._read(self._plan.formats, None)
                self.result = await self._written(self._plan.formats[0])
        except (OcrError, OSError) as error:
            self._fail(error)
            if report:
                await report.add([self._entry(report.entry(self._item.name))])
        for warning in self._tally.by_code.values():
            log.warning("%s: %s", self._item, _described(warning))
        return self

    async def _into_folder(self, report: Report, journal: Journal) -> None:
        plan, item = self._plan, self._item
        # Another run may have done it while this one waited.
        if not (formats := plan.missing(item, self._server.fingerprint)):
            return
        if plan.force:
            journal.clear()
        for format in formats:
            plan.check_writable(plan.output_of(item, format))
        await self._read(formats, journal)
        # The old note goes first, so that no kill can leave it beside a result of another kind.
        if earlier := report.entry(item.name):
            kept = {name: x for name, x in earlier.note.options.items() if name not in self._parts}
            note = earlier.note.model_copy(update={"options": kept})
            await report.add([earlier := earlier.model_copy(update={"note": note})])
        for format in self._parts:
            try:
                plan.check_writable(output := plan.output_of(item, format))
                journal.write_result(output, await self._written(format))
                self._note.options[format] = plan.options_for(format)
            except (OcrError, OSError) as error:  # a PDF that is refused costs no other format
                self._fail(error)
        await report.add([self._entry(earlier)])
        if not self.fault:
            journal.clear()

    async def _read(self, formats: Sequence[Format], journal: Journal | None) -> None:
        stat, self._data = self._item.stat(), self._item.read()
        self._note = Note(sha256=hashlib.sha256(self._data).hexdigest(), stat=stat)
        for _ in range(MOST_READINGS - 1):
            with suppress(ServerChanged):
                return await self._read_pages(formats, journal)
            log.warning("%s: The server has changed, so this file is begun again.", self._item)
            formats = self._plan.formats
        return await self._read_pages(formats, journal)

    async def _read_pages(self, formats: Sequence[Format], journal: Journal | None) -> None:
        fingerprint = self._note.server = self._server.fingerprint
        self._parts, self._tally, last = {format: [] for format in formats}, WarningTally(), 0
        settings = repr([self._plan.options_for("json"), self._plan.draw])
        for page in journal.resume(fingerprint, self._data, settings) if journal else ():
            self._take(page)
            last = page.number
        async with aclosing(self._reader.pages(self._data, after=last)) as pages:
            async for page in pages:
                await self._server.confirm(fingerprint)
                self._draw(page)
                if journal:
                    journal.add(page)
                self._take(page)

    def _take(self, page: Page) -> None:
        self._tally.add(page.number, page.warnings)
        for format, parts in self._parts.items():
            parts.append(writers.written_page(format, page))

    def _draw(self, page: Page) -> None:
        if self._plan.draw and "preview" in page.extras:
            path = self._plan.draw / f"{self._item.name}.{page.number}.png"
            self._plan.check_writable(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            # With no scratch file, which a kill would leave behind unseen. Every run draws anew.
            path.unlink(missing_ok=True)
            path.write_bytes(draw_page(page))
            del page.extras["preview"], page.extras["page_count"]

    async def _written(self, format: Format) -> bytes:
        result, self._tally = await self._reader.written(
            format, self._parts[format], self._data, self._plan.pdf, self._tally
        )
        return result if FORMATS[format].binary or result.endswith(b"\n") else result + b"\n"

    def _fail(self, error: OcrError | OSError) -> None:
        is_unreachable = isinstance(error, Unavailable) and error.__cause__
        if is_unreachable or isinstance(error, (Unauthorized, Forbidden)):
            raise error
        if isinstance(error, OSError):
            path = error.filename2 or error.filename
            place = f": {path}" if path and str(path) != str(self._item) else ""
            self.fault = Fault(code="file_error", detail=f"{error.strerror or error}{place}")
        else:
            self.fault = Fault(code=error.code, detail=error.detail)
        log.error("%s: %s", self._item, self.fault.detail)

    def _entry(self, earlier: Entry | None) -> Entry:
        """Earlier results in other formats stay done, with their warnings, if they still hold."""
        item, note, warnings = self._item, self._note, self._tally.by_code
        if earlier and not note.server:  # nothing was read, so nothing is known to be outdated
            note = earlier.note
        if earlier and (earlier.note.server, earlier.note.sha256) == (note.server, note.sha256):
            if earlier.note.options:
                warnings = {x.code: x for x in earlier.warnings} | warnings
            note.options = earlier.note.options | note.options
        others = (self._plan.output_of(item, x) for x in FORMATS if x not in note.options)
        outdated = [path for path in others if os.path.isfile(path)]  # noqa: PTH113 - never raises
        for path in outdated:
            log.warning("%s is not from this reading; ask for its format, or delete it.", path)
        return Entry(
            file=str(item.name),
            path=str(item.path.absolute()) if item.path else "",
            status="failed" if self.fault else "read",
            error=self.fault,
            warnings=list(warnings.values()),
            outdated=[path.name for path in outdated],
            note=note,
        )


def _described(warning: WarningSummary) -> str:
    pages = ", ".join(map(str, warning.pages))
    times = f", {warning.count} times" if warning.count > 1 else ""
    return f"{warning.code} on page {pages}{times}: {warning.detail}"
