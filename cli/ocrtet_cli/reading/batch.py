"""Read many files at once. One bad file is reported, and stops no other."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet.files import write_atomically
from ocrtet_cli.reading.draw import draw_page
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
from ocrtet_server.config import EngineConfig

log = logging.getLogger("ocrtet")

_DRAWING_SIDE = 2400


@dataclass(frozen=True, slots=True)
class Batch:
    inputs: Sequence[Input]
    format: Format
    options: Options
    query: dict[str, Any]
    out: Path | None
    draw: Path | None
    jobs: int
    reader: str = ""
    """What tells its server or model from another, so that a rerun does not mix their pages."""

    @property
    def settings(self) -> str:
        query = {name: value for name, value in self.query.items() if name != "password"}
        return repr([self.reader, self.options.model_dump(), sorted(query.items()), self.draw])

    def output_of(self, item: Input) -> Path | None:
        return self.out and self.out / f"{item.name}.{FORMATS[self.format].suffix}"

    def is_done(self, item: Input) -> bool:
        """Its result is there and is newer than it is."""
        output = self.output_of(item)
        if self.draw or not (output and output.exists() and item.path and item.path.exists()):
            return False
        return output.stat().st_mtime >= item.path.stat().st_mtime


def read_all(batch: Batch, url: str | None, api_key: str | None, engine: EngineConfig) -> bool:
    """Whether every file was read."""
    pending = [item for item in batch.inputs if not batch.is_done(item)]
    if skipped := len(batch.inputs) - len(pending):
        print(f"Skipping {skipped} files that are already done.", file=sys.stderr)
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
    async with turns:
        data, output, tally, parts = item.read(), batch.output_of(item), WarningTally(), []
        journal = Journal(output, data, batch.settings)
        async for page in reader.pages(data, journal):
            if batch.draw and "preview" in page.extras:
                write_atomically(batch.draw / f"{item.name}.{page.number}.png", draw_page(page))
                del page.extras["preview"], page.extras["page_count"]
            journal.add(page)
            tally.add(page.number, page.warnings)
            parts.append(writers.written_page(batch.format, page))
        tally.add(1, writers.warnings_for(batch.format, parts))
        for warning in tally.by_code.values():
            log.warning("%s: %s", item, _described(warning))
        result = await reader.written(batch.format, parts, data)
    if not FORMATS[batch.format].binary and not result.endswith(b"\n"):
        result += b"\n"
    if output:
        write_atomically(output, result)
        journal.remove()
        return b""
    return result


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
    if result and batch.format == "text" and item != batch.inputs[0]:
        result = b"\f" + result
    with tqdm.external_write_mode():
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()
    return True
