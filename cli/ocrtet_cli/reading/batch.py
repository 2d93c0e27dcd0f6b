"""Read many files at once. One bad file is reported, and stops no other."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet.files import write_atomically
from ocrtet_cli.reading.draw import draw_page
from ocrtet_cli.reading.finished import Notes
from ocrtet_cli.reading.inputs import Input
from ocrtet_cli.reading.journal import Journal
from ocrtet_cli.reading.parts import PartReader
from ocrtet_client import (
    AsyncClient,
    OcrError,
    Options,
    Unauthorized,
    Unavailable,
    WarningSummary,
)
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import FORMATS, Format
from ocrtet_gateway.formats import writers
from ocrtet_gateway.formats.options import PdfOptions
from ocrtet_server.config import EngineConfig

log = logging.getLogger("ocrtet")

_DRAWING_SIDE = 2400


@dataclass(frozen=True, slots=True)
class Batch:
    inputs: Sequence[Input]
    formats: Sequence[Format]
    options: Options
    query: dict[str, Any]
    out: Path | None
    draw: Path | None
    jobs: int
    notes: Notes
    pdf: PdfOptions = field(default_factory=PdfOptions)
    force: bool = False
    reader: str = ""
    """What tells its server or model from another, so that a rerun does not mix their pages."""

    @property
    def settings(self) -> str:
        return repr([self.reader, self.options_for("json"), self.draw])

    def options_for(self, format: Format) -> str:
        """All that shapes a result."""
        query = {name: x for name, x in self.query.items() if x and name != "password"}
        pdf = self.pdf.model_dump(exclude_defaults=True) if format == "pdf" else {}
        return repr(
            sorted({**self.options.model_dump(exclude_defaults=True), **query, **pdf}.items())
        )

    def output_of(self, item: Input, format: Format) -> Path | None:
        return self.out and self.out / f"{item.name}.{FORMATS[format].suffix}"

    def missing(self, item: Input) -> list[Format]:
        return [format for format in self.formats if not self._is_done(item, format)]

    def _is_done(self, item: Input, format: Format) -> bool:
        """Its result is there, is newer than it is, and was made with these options."""
        output = self.output_of(item, format)
        if self.force or not (output and output.exists() and item.path and item.path.exists()):
            return False
        is_newer = output.stat().st_mtime >= item.path.stat().st_mtime
        return is_newer and not (self.draw or self.notes.differ(output, self.options_for(format)))


def read_all(batch: Batch, url: str | None, api_key: str | None, engine: EngineConfig) -> bool:
    """Whether every file was read."""
    pending = [item for item in batch.inputs if batch.missing(item)]
    if skipped := len(batch.inputs) - len(pending):
        print(
            f"Skipping {skipped} files that are already done; --force reads them.", file=sys.stderr
        )
    if not pending:
        return True
    if url:
        return asyncio.run(_read_all(batch, pending, url, api_key))
    from ocrtet_server.launcher.service import with_private_server

    return with_private_server(engine, lambda url, key: _read_all(batch, pending, url, key))


async def _read_all(batch: Batch, inputs: list[Input], url: str, api_key: str | None) -> bool:
    turns = asyncio.Semaphore(batch.jobs)
    reading: deque[tuple[Input, asyncio.Task[bytes]]] = deque()
    waiting, failures = deque(inputs), 0
    progress = tqdm(total=len(inputs), unit="file", disable=True if len(inputs) == 1 else None)
    async with AsyncClient(url, api_key=api_key) as client:
        preview = _DRAWING_SIDE if batch.draw else None
        reader = PartReader(client, batch.options, {**batch.query, "preview": preview})
        with progress, logging_redirect_tqdm():
            try:
                while waiting or reading:
                    # Results come out in order, so only a bounded number may run ahead.
                    while waiting and len(reading) < 16 * batch.jobs:
                        item = waiting.popleft()
                        reading.append(
                            (item, asyncio.create_task(_read(item, batch, reader, turns)))
                        )
                    failures += not await _finish(*reading.popleft(), batch)
                    progress.update()
            finally:
                for _, task in reading:
                    task.cancel()
                await asyncio.gather(*(task for _, task in reading), return_exceptions=True)
    if failures and len(inputs) > 1:
        log.error("%d of %d files could not be read.", failures, len(inputs))
    return not failures


async def _read(item: Input, batch: Batch, reader: PartReader, turns: asyncio.Semaphore) -> bytes:
    """Once, for all its formats. It returns what is for standard output."""
    async with turns:
        data, tally, result = item.read(), WarningTally(), b""
        parts: dict[Format, list[bytes]] = {format: [] for format in batch.missing(item)}
        journal = Journal(batch.output_of(item, batch.formats[0]), data, batch.settings)
        if batch.force:
            journal.remove()
        async for page in reader.pages(data, journal):
            if batch.draw and "preview" in page.extras:
                write_atomically(batch.draw / f"{item.name}.{page.number}.png", draw_page(page))
                del page.extras["preview"], page.extras["page_count"]
            journal.add(page)
            tally.add(page.number, page.warnings)
            for format, written in parts.items():
                written.append(writers.written_page(format, page))
        for format, written in parts.items():
            result, tally = await reader.written(format, written, data, batch.pdf, tally)
            if not FORMATS[format].binary and not result.endswith(b"\n"):
                result += b"\n"
            if output := batch.output_of(item, format):
                write_atomically(output, result)
                batch.notes.add(output, batch.options_for(format))
    for warning in tally.by_code.values():
        log.warning("%s: %s", item, _described(warning))
    journal.remove()
    return b"" if batch.out else result


def _described(warning: WarningSummary) -> str:
    pages = ", ".join(map(str, warning.pages))
    times = f", {warning.count} times" if warning.count > 1 else ""
    return f"{warning.code} on page {pages}{times}: {warning.detail}"


async def _finish(item: Input, task: asyncio.Task[bytes], batch: Batch) -> bool:
    try:
        result = await task
    except (OcrError, OSError) as error:
        # Every other file would fail in the same way.
        if isinstance(error, Unauthorized) or (isinstance(error, Unavailable) and error.__cause__):
            raise
        log.error("%s: %s", item, error.strerror if isinstance(error, OSError) else error)
        return False
    if result and "text" in batch.formats and item != batch.inputs[0]:
        result = b"\f" + result
    with tqdm.external_write_mode():
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()
    return True
