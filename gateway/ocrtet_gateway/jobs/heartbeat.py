"""Which gateways are alive. DBOS has no heartbeat, and never frees a dead one's tasks by itself."""

from __future__ import annotations

import math
import time

import sqlalchemy as sa

from ocrtet_gateway.jobs.database import Database, insert, translated
from ocrtet_gateway.jobs.tables import workers

BEATS_PER_TIMEOUT = 6


class Heartbeat:
    """Times are the database's, so the gateways' clocks need not agree. Every method blocks."""

    def __init__(self, database: Database, worker: str, timeout: float) -> None:
        self._engine, self._worker, self._timeout = database.engine, worker, timeout
        self._now = sa.literal_column(
            "((julianday('now') - 2440587.5) * 86400)"
            if self._engine.dialect.name == "sqlite"
            else "extract(epoch from clock_timestamp())",
            sa.Double,
        )
        self._last_beat: float | None = None
        self._last_outage = -math.inf

    def beat(self, slots: int) -> int:
        """Say how many tasks this gateway can run, and return the most that any live one can."""
        values = {"slots": slots, "alive_until": self._now + self._timeout}
        with translated(), self._engine.begin() as connection:
            own = insert(connection, workers).values(id=self._worker, **values)
            connection.execute(own.on_conflict_do_update(index_elements=["id"], set_=values))
            live = sa.select(sa.func.max(workers.c.slots)).where(workers.c.alive_until > self._now)
            most = connection.scalar(live)
        if self._has_missed_beats():
            self._last_outage = time.monotonic()
        self._last_beat = time.monotonic()
        return most or slots

    def live_workers(self) -> set[str] | None:
        """None just after an outage of the database, when the others may not have beaten yet."""
        if self._has_missed_beats() or time.monotonic() < self._last_outage + self._timeout / 2:
            return None
        with translated(), self._engine.begin() as connection:
            connection.execute(workers.delete().where(workers.c.alive_until < self._now))
            return set(connection.scalars(sa.select(workers.c.id)))

    def leave(self, everyone: bool = False) -> None:
        """Let others take this gateway's tasks at once. Whoever has SQLite's lock is `everyone`."""
        with translated(), self._engine.begin() as connection:
            chosen = sa.true() if everyone else workers.c.id == self._worker
            connection.execute(workers.delete().where(chosen))

    def _has_missed_beats(self) -> bool:
        return bool(self._last_beat and time.monotonic() > self._last_beat + self._timeout / 2)
