"""The connection to SQLite or Postgres, and transactions that do not block the event loop."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from anyio import CapacityLimiter, to_thread
from sqlalchemy.dialects import postgresql, sqlite

from ocrtet_client import SetupError
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.jobs.storage.interface import StorageUnavailable

log = logging.getLogger("ocrtet.jobs")

_P = ParamSpec("_P")
_T = TypeVar("_T")
_THREADS = 8
_CONNECTIONS = 16  # DBOS uses them too


class Database:
    def __init__(self, settings: JobSettings, worker_timeout: float) -> None:
        self._threads, self._is_closed = CapacityLimiter(_THREADS), False
        pool = {"pool_size": _CONNECTIONS, "max_overflow": 0, "hide_parameters": True}
        if settings.sqlite:
            self.engine = sa.create_engine(
                sa.URL.create("sqlite", database=str(settings.sqlite)),
                connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
                **pool,
            )
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = sa.create_engine(_postgres_url(settings), pool_pre_ping=True, **pool)
            sa.event.listen(self.engine, "connect", _bound_idle_transactions(worker_timeout / 2))
        sa.event.listen(self.engine, "do_connect", self._refuse_if_closed)

    async def run(
        self, work: Callable[Concatenate[sa.Connection, _P], _T], *args: _P.args, **named: _P.kwargs
    ) -> _T:
        """Call `work` in one transaction."""

        def transaction() -> _T:
            with translated(), self.engine.begin() as connection:
                return work(connection, *args, **named)

        return await to_thread.run_sync(transaction, limiter=self._threads)

    def close(self) -> None:
        self._is_closed = True
        self.engine.dispose()

    def _refuse_if_closed(self, *_: Any) -> None:
        """DBOS's threads would otherwise wait for a lost database, and keep the process alive."""
        if self._is_closed:
            raise StorageUnavailable("The server is shutting down; send the request again.")


@contextmanager
def translated() -> Iterator[None]:
    """The driver's messages name hosts and users, and are for the operator alone."""
    try:
        yield
    except (
        sa.exc.OperationalError,
        sa.exc.InterfaceError,
        sa.exc.InternalError,
        sa.exc.TimeoutError,
    ) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        log.warning("The database for jobs has failed: %s", cause)
        failure = StorageUnavailable("The database for jobs has failed; try again shortly.")
        failure.is_full = "disk is full" in cause or "No space left" in cause
        raise failure from None


def insert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can have an ON CONFLICT."""
    return (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(table)


def _postgres_url(settings: JobSettings) -> sa.URL:
    try:
        url = sa.make_url(settings.database_url).set(drivername="postgresql+psycopg")
    except (sa.exc.ArgumentError, ValueError):
        raise SetupError("--jobs-database must be postgresql://USER:PASSWORD@HOST/NAME.") from None
    # Without these, a call to a machine that has vanished would wait for a quarter of an hour.
    limits = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
    return url.set(query={**limits, **url.query})


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {setting}")


def _bound_idle_transactions(seconds: float) -> Callable[[Any, object], None]:
    """A gateway that freezes inside a transaction must not keep its locks from the others."""

    def configure(connection: Any, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = {int(seconds * 1000)}")
        connection.commit()

    return configure
