"""Limits on the number of connections, and on how long one may be idle.

Connections are counted as they are accepted. If that were left to the HTTP server, a flood of them
would first use up the process's file descriptors, which restarting Triton needs too.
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

KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that the proxy closes first
_RESERVED_FILES = 200  # descriptors kept for Triton, the workers and the log
_WANTED_FILES = 65_536
_GRACE_SECONDS = 0.25  # for a new connection to begin its request, however full the server is
_EVICTION_DIVISOR = 16  # a full server closes up to a sixteenth of its connections at a time


def raise_file_limit(wanted: int) -> int:
    """Raise the limit on open files, and return how many of the `wanted` connections it allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A request needs two descriptors: its socket, and the in-memory file of its upload.
    files = min(max(soft, _WANTED_FILES, 2 * wanted + _RESERVED_FILES), hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    if (allowed := max(8, (files - _RESERVED_FILES) // 2)) < wanted:
        log.warning("A limit of %d open files allows only %d connections.", files, allowed)
    return min(wanted, allowed)


@dataclass(slots=True)
class _Connection:
    socket: socket.socket
    accepted: float
    deadline: float
    """When it is closed, unless the headers of another request have arrived."""
    requests: int = 0
    """How many are in progress. The next can begin just before the last has ended."""


class Listener(socket.socket):
    """A listening socket. When full, it closes the idle connections nearest their deadlines."""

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
            self._evict_idle()
            raise BlockingIOError  # the event loop closes the evicted, and then calls again
        accepted, address = super().accept()
        now = time.monotonic()
        self._open[address[:2]] = _Connection(accepted, now, now + self._header_timeout)
        return accepted, address

    def track_requests(self, app: ASGIApp) -> ASGIApp:
        """Wrap `app` so as to know which connections have a request in progress."""

        async def tracked(scope: Scope, receive: Receive, send: Send) -> None:
            connection = self._open.get(scope["client"]) or _Connection(self, 0, 0)
            connection.requests += 1
            try:
                await app(scope, receive, send)
            finally:
                connection.requests -= 1
                connection.deadline = time.monotonic() + KEEP_ALIVE_SECONDS + self._header_timeout

        return tracked

    async def close_overdue(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            self._forget_closed()
            now = time.monotonic()
            for address in [
                key for key, x in self._open.items() if not x.requests and x.deadline < now
            ]:
                self._shut_down(address)

    def _evict_idle(self) -> None:
        log.warning("All %d connections are in use (--max-connections).", self._limit)
        idle = sorted((x.deadline, key) for key, x in self._open.items() if not x.requests)
        if not idle:
            super().accept()[0].close()
        old = time.monotonic() - _GRACE_SECONDS
        for _, address in idle[: 1 + self._limit // _EVICTION_DIVISOR]:
            if self._open[address].accepted < old:
                self._shut_down(address)

    def _shut_down(self, address: tuple[str, int]) -> None:
        """The event loop owns the socket, and closes it once it sees the shutdown."""
        with suppress(OSError):
            self._open.pop(address).socket.shutdown(socket.SHUT_RDWR)

    def _forget_closed(self) -> None:
        self._open = {key: x for key, x in self._open.items() if x.socket.fileno() >= 0}
