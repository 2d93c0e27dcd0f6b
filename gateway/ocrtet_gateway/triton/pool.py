"""Any number of Tritons: looked up in DNS, checked for health, and given pages by load."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import random
import socket
import time
from collections.abc import AsyncIterator, Coroutine, Mapping, Sequence
from functools import partial
from typing import Any

from tritonclient.grpc import InferResult

from ocrtet_client import SetupError, Unavailable, UnknownPipeline
from ocrtet_client.errors import EngineFailed
from ocrtet_gateway.supervision import supervised
from ocrtet_gateway.triton.backend import CHECK_SECONDS, Backend
from ocrtet_gateway.triton.inference import Inference
from ocrtet_gateway.triton.quarantine import Quarantine

log = logging.getLogger("ocrtet.gateway")

_LOOKUP_SECONDS = 5  # between two DNS lookups, once a Triton is ready
_RESTART_SECONDS = 120  # how long a document that has begun waits for a Triton to come back


class TritonPool:
    def __init__(
        self, targets: Sequence[str], tls: Mapping[str, Any] | None = None, key: str | None = None
    ) -> None:
        self._targets = [_host_and_port(target) for target in targets]
        self._tls, self._key = tls, key
        self._backends: dict[str, Backend] = {}
        self._quarantine = Quarantine(partial(self._choose, with_quarantined=True))
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def ready(self) -> list[Backend]:
        return [backend for backend in self._backends.values() if backend.ready]

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._start(supervised("Looking for Tritons", self._discover))
        try:
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def infer(self, page: Inference, timeout: float, begun: bool) -> InferResult:
        """Run a page on the least busy Triton, and retry it if that Triton or a step crashes.

        If no Triton is ready, wait `timeout` for one, or longer if the page's document has `begun`.
        """
        await self._quarantine.refuse_if_known(page)
        backend = await self._choose(_wait_seconds(timeout, begun))
        try:
            return await backend.infer(page)
        except EngineFailed as error:
            return await self._quarantine.retry(page, error, _wait_seconds(timeout, begun=True))

    async def loaded_models(self, timeout: float, begun: bool = False) -> list[dict[str, Any]]:
        """The models' configs on each Triton that is ready. It waits for one as `infer` does."""
        deadline = time.monotonic() + _wait_seconds(timeout, begun)
        while True:
            await self._choose(deadline - time.monotonic(), with_quarantined=True)
            try:
                return await asyncio.gather(*(backend.loaded_models() for backend in self.ready))
            except (EngineFailed, UnknownPipeline):  # a Triton or one of its models has just gone
                if time.monotonic() > deadline:
                    raise Unavailable("The OCR engine is changing; try again shortly.") from None
                await asyncio.sleep(CHECK_SECONDS)

    def suspend(self) -> None:
        """Send no page until a health check passes. For the launcher, which sees a crash first."""
        for backend in self._backends.values():
            backend.mark_down(Unavailable("A step is being replaced."))

    async def _choose(self, timeout: float, with_quarantined: bool = False) -> Backend:
        """The least busy Triton. One that has quarantined pages counts only `with_quarantined`."""
        deadline = time.monotonic() + timeout
        while not (usable := [x for x in self.ready if with_quarantined or not x.quarantined]):
            if self.ready:  # quarantined pages have time limits, so this wait will end
                deadline = time.monotonic() + _wait_seconds(timeout, begun=True)
            elif time.monotonic() >= deadline:
                raise Unavailable("The OCR engine is not ready; try again in a few seconds.")
            await asyncio.sleep(0.05)
        # Quarantined pages all go to one Triton, so that the others stay open to other pages.
        return min(usable, key=lambda x: (not x.quarantined, x.in_flight, random.random()))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _discover(self) -> None:
        known: dict[tuple[str, int], set[str]] = {}
        while True:
            for target in self._targets:
                try:
                    known[target] = await _look_up(*target)
                except OSError as error:  # keep the last answer while DNS is down
                    if target not in known:
                        log.warning("Cannot look up %s (%s); still trying.", target[0], error)
                        known[target] = set()
            hosts = {address: host for (host, _), found in known.items() for address in found}
            for address in self._backends.keys() - hosts:
                del self._backends[address]
            for address in hosts - self._backends.keys():
                tls = {"server_name": hosts[address], **self._tls} if self._tls else None
                self._backends[address] = Backend(address, tls, self._key)
                self._start(self._watch(self._backends[address]))
            await asyncio.sleep(_LOOKUP_SECONDS if self.ready else 1)

    async def _watch(self, backend: Backend) -> None:
        try:
            while self._backends.get(backend.address) is backend:
                await supervised(f"Checking {backend.address}", backend.check)
                await asyncio.sleep(CHECK_SECONDS)
        finally:
            await backend.close()


def _wait_seconds(timeout: float, begun: bool) -> float:
    return max(timeout, _RESTART_SECONDS) if begun else timeout


def _host_and_port(target: str) -> tuple[str, int]:
    host, _, port = target.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise SetupError(f"--triton takes HOST:PORT, such as 127.0.0.1:8001, not {target!r}.")
    return host.strip("[]"), int(port)


async def _look_up(host: str, port: int) -> set[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return {
        f"[{address[0]}]:{port}" if family == socket.AF_INET6 else f"{address[0]}:{port}"
        for family, _, _, _, address in found
    }
