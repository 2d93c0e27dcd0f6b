"""Read many files at once. One bad file is reported, and stops no other."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet_cli.reading.fingerprints import ServerWatch, expected_fingerprint
from ocrtet_cli.reading.inputs import Input, LeftOut
from ocrtet_cli.reading.journal import sweep
from ocrtet_cli.reading.one_file import MOST_READINGS, FileReading
from ocrtet_cli.reading.parts import PartReader
from ocrtet_cli.reading.plan import Plan
from ocrtet_cli.reading.report import Entry, Fault, Report
from ocrtet_client import AsyncClient
from ocrtet_document.export.controls import without_controls
from ocrtet_server.config import EngineConfig

log = logging.getLogger("ocrtet")

_DRAWING_SIDE = 2400


def read_all(
    plan: Plan, left_out: Sequence[LeftOut], url: str | None, key: str | None, engine: EngineConfig
) -> bool:
    """Whether every file was read."""
    if plan.report:
        asyncio.run(_report_left_out(plan.report, left_out))
    try:
        if url:
            return asyncio.run(_read_all(plan, url, key))
        if all(map(plan.note_of, plan.inputs)):
            fingerprint = expected_fingerprint(engine)
            if not any(plan.missing(item, fingerprint) for item in plan.inputs):
                return not _pending(plan, plan.inputs, fingerprint)
        from ocrtet_server.launcher.service import with_private_server

        return with_private_server(engine, lambda url, key: _read_all(plan, url, key))
    finally:
        if plan.report:
            _sum_up(plan.report, plan.inputs)


async def _read_all(plan: Plan, url: str, key: str | None) -> bool:
    succeeded: dict[Input, bool] = {}
    async with AsyncClient(url, api_key=key) as client:
        preview = _DRAWING_SIDE if plan.draw else None
        reader = PartReader(client, plan.options, {**plan.query, "preview": preview})
        server, inputs = ServerWatch(client), plan.inputs
        await server.start()
        for _ in range(MOST_READINGS):
            changes = server.changes
            pending = _pending(plan, inputs, server.fingerprint)
            succeeded |= await _read_each(pending, plan, reader, server)
            if not plan.report or server.changes == changes:
                break
            log.warning("The server has changed, so what it read before is read again.")
            # A pipe cannot be read a second time.
            plan, inputs = replace(plan, force=False), [x for x in plan.inputs if x.stat()]
        else:
            log.error("The server keeps changing; run this again once it has settled.")
            return False
    if (failures := list(succeeded.values()).count(False)) and len(succeeded) > 1:
        log.error("%d of %d files could not be read.", failures, len(succeeded))
    return not failures


def _pending(plan: Plan, inputs: Sequence[Input], fingerprint: str) -> list[Input]:
    """Clear away what another server left half done, and say how many files need no reading."""
    if plan.report:
        sweep({plan.report.out / item.name.parent for item in plan.inputs}, fingerprint)
    pending = [item for item in inputs if plan.missing(item, fingerprint)]
    if skipped := len(inputs) - len(pending):
        print(
            f"Skipping {skipped} files that are already done; --force reads them.", file=sys.stderr
        )
    return pending


async def _read_each(
    inputs: list[Input], plan: Plan, reader: PartReader, server: ServerWatch
) -> dict[Input, bool]:
    turns = asyncio.Semaphore(plan.jobs)

    async def read(item: Input) -> tuple[bytes, bool]:
        async with turns:
            done = await FileReading(item, plan, reader, server).run()
            return done.result, not done.fault

    reading: deque[tuple[Input, asyncio.Task[tuple[bytes, bool]]]] = deque()
    waiting, succeeded = deque(inputs), {}
    progress = tqdm(total=len(inputs), unit="file", disable=True if len(inputs) < 2 else None)
    with progress, logging_redirect_tqdm():
        try:
            while waiting or reading:
                # Results come out in order, so only a bounded number may run ahead.
                while waiting and len(reading) < 16 * plan.jobs:
                    item = waiting.popleft()
                    reading.append((item, asyncio.create_task(read(item))))
                item, task = reading.popleft()
                result, succeeded[item] = await task
                if result:
                    _print(b"\f" * ("text" in plan.formats and item != plan.inputs[0]) + result)
                progress.update()
        finally:
            for _, task in reading:
                task.cancel()
            await asyncio.gather(*(task for _, task in reading), return_exceptions=True)
    return succeeded


def _print(result: bytes) -> None:
    if sys.stdout.isatty():  # which would obey the escape sequences in a document's text
        pages = result.decode().replace("\r\n", "\n").split("\f")
        result = "\f".join(map(without_controls, pages)).encode()
    with tqdm.external_write_mode():
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()


async def _report_left_out(report: Report, left_out: Sequence[LeftOut]) -> None:
    await report.add(
        [
            Entry(
                file=str(x.name),
                path=str(x.path.absolute()),
                status="left_out",
                error=Fault(code="left_out", detail=x.reason),
            )
            for x in left_out
            if not report.entry(x.name)
        ]
    )


def _sum_up(report: Report, inputs: Sequence[Input]) -> None:
    """Also of the files that were skipped, whose warnings an earlier run printed."""
    entries = filter(None, (report.entry(item.name) for item in inputs))
    if count := sum(bool(x.error or x.warnings or x.outdated) for x in entries):
        log.warning("%s has the warnings and errors of %d files.", report.path, count)
    asyncio.run(report.tidy())
    report.close()
