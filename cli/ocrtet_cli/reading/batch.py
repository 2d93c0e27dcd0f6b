"""Read many files at once. A bad file is reported, and the others are still read."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections import deque
from collections.abc import Sequence

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet.system.cores import usable_cores
from ocrtet_cli.reading.inputs import Input
from ocrtet_cli.reading.one_file import FileReading
from ocrtet_cli.reading.output_folder import OutputFolder
from ocrtet_cli.reading.plan import Plan
from ocrtet_cli.reading.server import MAX_ATTEMPTS, Server, expected_fingerprint
from ocrtet_client import AsyncClient, OcrError
from ocrtet_document.export.controls import without_controls
from ocrtet_document.workers import Workers
from ocrtet_server.config import EngineConfig

log = logging.getLogger("ocrtet")

_PDF_WRITING_SECONDS = 600
_FILES_AHEAD_PER_JOB = 16  # results are printed in order, so finished ones wait in memory


def read_all(plan: Plan, url: str | None, key: str | None, engine: EngineConfig) -> bool:
    """Return whether every file was read. Without a `url`, start a private server if need be."""
    folder = OutputFolder(plan.out, plan) if plan.out else None
    if folder:
        asyncio.run(folder.report_left_out())
    try:
        if url:
            return asyncio.run(_read_through(url, key, plan, folder))
        if folder and all(map(folder.earlier_provenance, plan.inputs)):
            fingerprint = expected_fingerprint(engine)
            if not any(folder.missing_formats(item, fingerprint) for item in plan.inputs):
                return not folder.pending(plan.inputs, fingerprint)
        from ocrtet_server.launcher.service import with_private_server

        return with_private_server(engine, lambda url, key: _read_through(url, key, plan, folder))
    finally:
        if folder:
            asyncio.run(folder.close())


async def _read_through(url: str, key: str | None, plan: Plan, folder: OutputFolder | None) -> bool:
    succeeded: dict[Input, bool] = {}
    async with AsyncClient(url, api_key=key) as client:
        server, inputs = Server(client, plan, await client.fingerprint()), plan.inputs
        for _ in range(MAX_ATTEMPTS):
            changes = server.changes
            pending = folder.pending(inputs, server.fingerprint) if folder else inputs
            succeeded |= await _read_each(pending, plan, server, folder)
            if not folder or server.changes == changes:
                break
            log.warning("The server has changed, so what it read before is read again.")
            # Only regular files can be read a second time, and --force has been honoured.
            inputs, plan.force = [item for item in plan.inputs if item.stat()], False
        else:
            log.error("The server keeps changing; run this again once it has settled.")
            return False
    if (failures := list(succeeded.values()).count(False)) and len(succeeded) > 1:
        log.error("%d of %d files could not be read.", failures, len(succeeded))
    return not failures


async def _read_each(
    inputs: Sequence[Input], plan: Plan, server: Server, folder: OutputFolder | None
) -> dict[Input, bool]:
    """Read --jobs files at a time, and return for each whether it succeeded."""
    slots, workers = asyncio.Semaphore(plan.jobs), Workers(usable_cores(), _PDF_WRITING_SECONDS)

    async def read(item: Input) -> tuple[bytes, bool]:
        async with slots:
            reading, output = FileReading(item, plan, server, workers), b""
            if folder:
                await folder.update(reading)
            else:
                try:
                    await reading.read(plan.formats)
                    output = await reading.result(plan.formats[0])
                except (OcrError, OSError) as error:
                    reading.fail(error)
            reading.log_warnings()
            return output, not reading.failure

    tasks: deque[asyncio.Task[tuple[bytes, bool]]] = deque()
    waiting, succeeded = deque(inputs), {}
    progress = tqdm(inputs, unit="file", disable=True if len(inputs) < 2 else None)
    with progress, logging_redirect_tqdm():
        try:
            for item in progress:
                while waiting and len(tasks) < _FILES_AHEAD_PER_JOB * plan.jobs:
                    tasks.append(asyncio.create_task(read(waiting.popleft())))
                output, succeeded[item] = await tasks.popleft()
                if output:
                    needs_form_feed = "text" in plan.formats and item != plan.inputs[0]
                    _print(b"\f" + output if needs_form_feed else output)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
    return succeeded


def _print(output: bytes) -> None:
    if sys.stdout.isatty():  # a terminal would obey any escape sequences in a document's text
        pages = output.decode().replace("\r\n", "\n").split("\f")
        output = "\f".join(map(without_controls, pages)).encode()
    with tqdm.external_write_mode():
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
