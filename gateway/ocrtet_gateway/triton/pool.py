"""Any number of Tritons: found by name, watched, and given work by how busy they are."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import random
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from ocrtet_client import SetupError, Unavailable
from ocrtet_gateway.triton.backend import Backend

log = logging.getLogger("ocrtet.gateway")
_T = TypeVar("_T")

_LOOKUP_SECONDS = 5
_CHECK_SECONDS = 0.25


class TritonPool:
    def __init__(self, targets: Sequence[str], tls: Mapping[str, Any] | None = None) -> None:
        self._targets = [_split(target) for target in targets]
        self._tls = tls
        self._backends: dict[str, Backend] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def ready(self) -> list[Backend]:
        return [backend for backend in self._backends.values() if backend.ready]

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._start(self._discover())
        try:
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def call(self, work: Callable[[Backend], Awaitable[_T]], timeout: float) -> _T:
        """Run `work` on the least busy Triton, and on another if that one goes away meanwhile."""
        try:
            return await self._attempt(work, timeout)
        except Unavailable:
            # One more try, and only elsewhere: the page itself may be what kills a Triton.
            if not self.ready:
                raise
        return await self._attempt(work, timeout)

    async def _attempt(self, work: Callable[[Backend], Awaitable[_T]], timeout: float) -> _T:
        backend = await self._choose(timeout)
        try:
            return await work(backend)
        except Unavailable as error:
            backend.lost(error)
            raise

    async def _choose(self, timeout: float) -> Backend:
        deadline = time.monotonic() + timeout
        while not (ready := self.ready):
            if time.monotonic() >= deadline:
                raise Unavailable("The OCR engine is not ready; try again in a few seconds.")
            await asyncio.sleep(0.05)
        return min(ready, key=lambda backend: (backend.in_flight, random.random()))

    def _start(self, work: Any) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _discover(self) -> None:
        known: dict[tuple[str, int], set[str]] = {}
        while True:
            for target in self._targets:
                try:
                    known[target] = await _addresses(*target)
                except OSError as error:  # keep the last answer while DNS is down
                    if target not in known:
                        log.warning("Cannot look up %s (%s); still trying.", target[0], error)
                        known[target] = set()
            hosts = {address: host for (host, _), found in known.items() for address in found}
            for address in self._backends.keys() - hosts:
                del self._backends[address]
            for address in hosts - self._backends.keys():
                tls = {"server_name": hosts[address], **self._tls} if self._tls else None
                self._backends[address] = Backend(address, tls)
                self._start(self._watch(self._backends[address]))
            await asyncio.sleep(_LOOKUP_SECONDS if self.ready else 1)

    async def _watch(self, backend: Backend) -> None:
        try:
            while self._backends.get(backend.address) is backend:
                await backend.check()
                await asyncio.sleep(_CHECK_SECONDS)
        finally:
            await backend.close()


def _split(target: str) -> tuple[str, int]:
    host, _, port = target.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise SetupError(f"--triton takes HOST:PORT, such as 127.0.0.1:8001, not {target!r}.")
    return host.strip("[]"), int(port)


async def _addresses(host: str, port: int) -> set[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return {
        f"[{address[0]}]:{port}" if family == socket.AF_INET6 else f"{address[0]}:{port}"
        for family, _, _, _, address in found
    }
