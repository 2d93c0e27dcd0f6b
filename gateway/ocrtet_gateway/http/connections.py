"""A bounded number of connections, none of which may sit idle for long.

They are counted as they are accepted. By the time the HTTP server hears of one, a flood would have
used up the process's file descriptors, which healing needs too.
"""

from __future__ import annotations

import asyncio
import logging
import resource
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

log = logging.getLogger("ocrtet.gateway")

KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that the proxy hangs up
_OWN_FILES = 200  # descriptors kept for Triton, the workers and the log
_MOST_FILES = 65_536
_GRACE_SECONDS = 0.25  # for a new connection to begin its request, however full the server is


def affordable_connections(wanted: int) -> int:
    """Raise the limit on open files, and say how many connections it leaves room for."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A request holds its socket, and a document its upload as well.
    files = min(max(soft, _MOST_FILES, 2 * wanted + _OWN_FILES), hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    if (affordable := max(8, (files - _OWN_FILES) // 2)) < wanted:
        log.warning("A limit of %d open files allows only %d connections.", files, affordable)
    return min(wanted, affordable)


@dataclass(slots=True)
class _Connection:
    socket: socket.socket
    accepted: float
    deadline: float
    """For the headers of its next request."""
    requests: int = 0
    """Under way. The next can begin before the last has quite ended."""


class Listener(socket.socket):
    """When it is full, the connection that is nearest its deadline makes room for a new one."""

    def __init__(self, claimed: socket.socket, limit: int, header_timeout: float) -> None:
        super().__init__(fileno=claimed.detach())
        self._limit, self._header_timeout = limit, header_timeout
        self._open: dict[tuple[str, int], _Connection] = {}

    @property
    def count(self) -> int:
        return len(self._open)

    def accept(self) -> tuple[socket.socket, Any]:
        if self.count >= self._limit:
            self._forget_closed()
        if self.count >= self._limit:
            self._make_room()
            raise BlockingIOError  # the event loop closes what was ended, and then asks again
        accepted, address = super().accept()
        now = time.monotonic()
        self._open[address[:2]] = _Connection(accepted, now, now + self._header_timeout)
        return accepted, address

    def watching(self, app: ASGIApp) -> ASGIApp:
        """`app`, with a note of which connections have a request."""

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            connection = self._open.get(scope["client"]) or _Connection(self, 0, 0)
            connection.requests += 1
            try:
                await app(scope, receive, send)
            finally:
                connection.requests -= 1
                connection.deadline = time.monotonic() + KEEP_ALIVE_SECONDS + self._header_timeout

        return watched

    async def end_overdue(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            self._forget_closed()
            now = time.monotonic()
            for address in [
                key for key, x in self._open.items() if not x.requests and x.deadline < now
            ]:
                self._end(address)

    def _make_room(self) -> None:
        log.warning("All %d connections are in use (--max-connections).", self._limit)
        idle = sorted((x.deadline, key) for key, x in self._open.items() if not x.requests)
        if not idle:
            super().accept()[0].close()
        old = time.monotonic() - _GRACE_SECONDS
        for _, address in idle[: 1 + self._limit // 16]:
            if self._open[address].accepted < old:
                self._end(address)

    def _end(self, address: tuple[str, int]) -> None:
        """The event loop owns the socket, and closes it when it sees the end."""
        with suppress(OSError):
            self._open.pop(address).socket.shutdown(socket.SHUT_RDWR)

    def _forget_closed(self) -> None:
        self._open = {key: x for key, x in self._open.items() if x.socket.fileno() >= 0}
