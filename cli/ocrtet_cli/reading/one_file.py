"""Read one file once, and write its pages in each of the wanted formats."""

from __future__ import annotations

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from contextlib import aclosing, suppress

from ocrtet.weights.on_demand import SEND_AGAIN
from ocrtet_cli.reading.inputs import Input
from ocrtet_cli.reading.journal import Journal
from ocrtet_cli.reading.plan import Plan
from ocrtet_cli.reading.report import Failure, Provenance
from ocrtet_cli.reading.server import MAX_ATTEMPTS, Server, ServerChanged
from ocrtet_client import Forbidden, OcrError, Page, Unauthorized, Unavailable
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import FORMATS, Format
from ocrtet_document.export.drawing import draw_page
from ocrtet_document.export.registry import encode_page, format_warnings, join_pages, write_pdf
from ocrtet_document.source import Source, in_memory_file
from ocrtet_document.workers import Workers

log = logging.getLogger("ocrtet")

_NO_PIXEL_LIMIT = 1 << 40  # the server has already applied its own limit


def _without_pictures(page: Page) -> Page:
    regions = page.regions and [x.model_copy(update={"image": None}) for x in page.regions]
    return page.model_copy(update={"regions": regions})


class FileReading:
    """Call `read`, and then `result` for each of `formats`."""

    def __init__(self, item: Input, plan: Plan, server: Server, workers: Workers) -> None:
        self.item, self.server, self._plan, self._workers = item, server, plan, workers
        self.provenance, self.warnings = Provenance(), WarningTally()
        self.failure: Failure | None = None
        self._data = b""
        self._encoded_pages: dict[Format, list[bytes]] = {}

    @property
    def formats(self) -> list[Format]:
        """Those that `read` was given, or all of the plan's if the server changed meanwhile."""
        return list(self._encoded_pages)

    async def read(self, formats: Sequence[Format], journal: Journal | None = None) -> None:
        # The stat comes first, so that a change during the read makes the next run hash the file.
        stat, self._data = self.item.stat(), self.item.read()
        self.provenance = Provenance(sha256=hashlib.sha256(self._data).hexdigest(), stat=stat)
        for _ in range(MAX_ATTEMPTS - 1):
            with suppress(ServerChanged):
                return await self._read_pages(formats, journal)
            log.warning("%s: The server has changed, so this file is read again.", self.item)
            formats = self._plan.formats
        return await self._read_pages(formats, journal)

    async def result(self, format: Format) -> bytes:
        """Write the format here as POST /export would, which saves sending the file again."""
        pages, plan = self._encoded_pages[format], self._plan
        self.warnings.add(1, format_warnings(format, pages))
        if format != "pdf":
            text = await asyncio.to_thread(join_pages, format, pages)
            return text if FORMATS[format].binary or text.endswith(b"\n") else text + b"\n"
        with in_memory_file() as path:
            path.write_bytes(self._data)
            source = Source(path, plan.query["password"], _NO_PIXEL_LIMIT)
            pdf, self.warnings = await self._workers.run(
                write_pdf, source, pages, plan.pdf, self.warnings, pages=len(pages)
            )
        return pdf

    def fail(self, error: OcrError | OSError) -> None:
        """Record and log the error, or raise it if every other file would fail in the same way."""
        is_unreachable = isinstance(error, Unavailable) and error.__cause__
        if is_unreachable or isinstance(error, (Unauthorized, Forbidden)):
            raise error
        if isinstance(error, OSError):
            path = error.filename2 or error.filename
            place = f": {path}" if path and str(path) != str(self.item) else ""
            self.failure = Failure(code="file_error", detail=f"{error.strerror or error}{place}")
        else:
            self.failure = Failure(code=error.code, detail=error.detail)
        log.error("%s: %s", self.item, self.failure.detail)

    def log_warnings(self) -> None:
        for warning in self.warnings.by_code.values():
            pages = ", ".join(map(str, warning.pages))
            times = f", {warning.count} times" if warning.count > 1 else ""
            log.warning(
                "%s: %s on page %s%s: %s", self.item, warning.code, pages, times, warning.detail
            )

    async def _read_pages(self, formats: Sequence[Format], journal: Journal | None) -> None:
        fingerprint = self.provenance.server = self.server.fingerprint
        self._encoded_pages, self.warnings = {format: [] for format in formats}, WarningTally()
        digest = self._plan.options_digest("markdown" if self._plan.writes_figures else "json")
        request = self.provenance.sha256, digest, self._plan.draw
        last = 0
        for page in journal.resume(fingerprint, request) if journal else ():
            self._add(page)
            last = page.number
        async with aclosing(self.server.pages(self._data, last, fingerprint)) as pages:
            async for page in pages:
                self._draw(page)
                if journal:
                    journal.add(page)
                self._add(page)

    def _add(self, page: Page) -> None:
        self.warnings.add(page.number, page.warnings)
        self.provenance.provisional |= any(SEND_AGAIN in x.detail for x in page.warnings)
        plain = _without_pictures(page) if self._plan.writes_figures else page
        for format, pages in self._encoded_pages.items():
            pages.append(encode_page(format, page if format == "markdown" else plain))

    def _draw(self, page: Page) -> None:
        """Write the page's drawing, and remove the extras that were requested only for that."""
        if self._plan.draw and "preview" in page.extras:
            path = self._plan.draw / f"{self.item.name}.{page.number}.png"
            self._plan.check_not_an_input(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            # A temporary file would stay hidden here after a kill. A half-written drawing does no
            # harm, since every run draws it again.
            path.unlink(missing_ok=True)
            path.write_bytes(draw_page(page))
            del page.extras["preview"], page.extras["page_count"]
