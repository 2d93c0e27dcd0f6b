"""Read many files at once. One bad file is reported, and stops no other."""

from __future__ import annotations

import asyncio
import json
import logging
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet.files import write_atomically
from ocrtet_cli.reading.draw import draw_page
from ocrtet_cli.reading.inputs import Input
from ocrtet_client import (
    AsyncClient,
    OcrError,
    Options,
    PageWarning,
    Unauthorized,
    Unavailable,
    WarningSummary,
)
from ocrtet_client.exports import Export, WarningTally
from ocrtet_client.formats import FORMATS, Format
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
        with progress, logging_redirect_tqdm():
            try:
                while waiting or reading:
                    # Results come out in order, so only a bounded number may run ahead.
                    while waiting and len(reading) < 16 * batch.jobs:
                        item = waiting.popleft()
                        reading.append(
                            (item, asyncio.create_task(_read(item, batch, client, turns)))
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


async def _read(item: Input, batch: Batch, client: AsyncClient, turns: asyncio.Semaphore) -> bytes:
    async with turns:
        data = item.read()
        export = await client.export(data, batch.format, batch.options, **batch.query)
        result = bytes(export)
        for warning in _warnings_of(export, batch.format):
            log.warning("%s: %s", item, _described(warning))
        if batch.draw:
            async for page in client.pages(
                data, batch.options, preview=_DRAWING_SIDE, **batch.query
            ):
                write_atomically(batch.draw / f"{item.name}.{page.number}.png", draw_page(page))
    if not FORMATS[batch.format].binary and not result.endswith(b"\n"):
        result += b"\n"
    if output := batch.output_of(item):
        write_atomically(output, result)
        return b""
    return result


def _warnings_of(export: Export, format: Format) -> Iterable[WarningSummary]:
    """A stream's headers are sent before its pages are read, so its rows are the only source."""
    if format != "ndjson":
        return export.warnings
    tally = WarningTally()
    for row in map(json.loads, export.splitlines()):
        if "error" in row:
            raise OcrError.from_problem(row["error"])
        tally.add(row["number"], map(PageWarning.model_validate, row.get("warnings", ())))
    return tally.by_code.values()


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
