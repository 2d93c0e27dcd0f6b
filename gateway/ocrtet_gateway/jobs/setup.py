"""Opening the database and the store, and checking that they belong together."""

from __future__ import annotations

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from ocrtet_client import SetupError
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.jobs.tables import FORMAT, identity, metadata

log = logging.getLogger("ocrtet.jobs")

_SCHEMA_LOCK = 0x6F6372746574  # any number that other programs on the database do not use


@asynccontextmanager
async def private_folders(settings: JobSettings, wait_seconds: float) -> AsyncIterator[None]:
    """Create them, and keep SQLite from a second server, whose steps may not mask as ours do."""
    lock = None
    try:
        if settings.sqlite:
            settings.sqlite.parent.mkdir(0o700, parents=True, exist_ok=True)
            settings.sqlite.touch(0o600)
            await _acquire(lock := FileLock(f"{settings.sqlite}.lock", mode=0o600), wait_seconds)
        if not settings.store.bucket:
            Path(settings.store.path).mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"{error.filename} cannot be written ({error.strerror}); choose another --data-dir, "
            "or start with --no-jobs."
        ) from None
    try:
        yield
    finally:
        if lock:
            lock.release()


async def prepare(backend: Backend) -> None:
    """A gateway with another store would write pages where no other can find them."""
    name, has_store = await backend.database.run(_create_tables)
    if not has_store:
        await backend.store.claim(name)
    if await backend.store.identity() != name:
        raise SetupError(
            f"The store {backend.settings.store} does not belong to this database. Give every "
            "gateway the same --jobs-database and --jobs-store, or start afresh with both."
        )
    await backend.database.run(lambda db: db.execute(identity.update().values(has_store=True)))


async def _acquire(lock: FileLock, wait_seconds: float) -> None:
    """The holder may be this server's predecessor, which is finishing its requests."""
    deadline, is_logged = time.monotonic() + wait_seconds, False
    problem = (
        f"Another server keeps its jobs in {Path(lock.lock_file).parent}; give this one its own "
        "--data-dir, or share jobs with --jobs-database."
    )
    while True:
        try:
            lock.acquire(blocking=False)
            return
        except Timeout:
            if time.monotonic() > deadline:
                raise SetupError(problem) from None
        if not is_logged:
            log.warning("%s", problem)
        is_logged = True
        await asyncio.sleep(0.25)


def _create_tables(connection: sa.Connection) -> tuple[str, bool]:
    if connection.dialect.name == "postgresql":  # gateways may start at the same moment
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
    identity.create(connection, checkfirst=True)
    if not (row := connection.execute(identity.select()).first()):
        metadata.create_all(connection)
        new = identity.insert().values(format=FORMAT, id=secrets.token_hex(16))
        row = connection.execute(new.returning(identity)).one()
    if row.format != FORMAT:
        raise SetupError(
            f"The database has job format {row.format}, and this release knows only {FORMAT}; "
            "upgrade ocrtet."
        )
    return row.id, row.has_store
