"""Find the page that crashes a step, and refuse it from then on.

Any page that was in flight at a crash may have caused it. Each is therefore quarantined: it is sent
again with no other page beside it, and blamed only if it crashes there too.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from anyio import to_thread
from tritonclient.grpc import InferResult

from ocrtet_client import ImageTooLarge, PageCrashed
from ocrtet_client.errors import EngineFailed, SharedMemoryFull, StepDied
from ocrtet_gateway.triton.backend import CHECK_SECONDS, Backend
from ocrtet_gateway.triton.inference import Inference

log = logging.getLogger("ocrtet.gateway")

_MAX_FAILURES = 3
_FREE_MEMORY_SECONDS = 12  # the time that the launcher needs to free idle steps' shared memory
# The refusal expires, because the step may have been killed from outside, or been fixed since.
_REFUSAL_SECONDS = 3600


class Quarantine:
    """`choose_backend(seconds)` gives a Triton that is ready, waiting that long for one."""

    def __init__(self, choose_backend: Callable[[float], Awaitable[Backend]]) -> None:
        self._choose_backend = choose_backend
        self._refused: dict[bytes, tuple[float, str]] = {}
        """By the page's digest: when the refusal expires, and its message."""

    async def refuse_if_known(self, page: Inference) -> None:
        now = time.monotonic()
        self._refused = {key: entry for key, entry in self._refused.items() if entry[0] > now}
        if self._refused and (entry := self._refused.get(await _digest(page))):
            raise PageCrashed(entry[1])

    async def retry(self, page: Inference, error: EngineFailed, timeout: float) -> InferResult:
        """Send again a page that failed with `error`. Each attempt waits `timeout` for a Triton."""
        failures = [error]
        while True:
            backend = await self._healthy_backend(page, timeout)
            async with backend.exclusive():
                if isinstance(failures[-1], SharedMemoryFull):
                    await asyncio.sleep(_FREE_MEMORY_SECONDS * (len(failures) - 1))
                if not backend.is_healthy(page.model):  # another page has crashed it meanwhile
                    continue
                try:
                    return await backend.infer(page)
                except EngineFailed as again:
                    failures.append(again)
            await self._raise_if_to_blame(page, failures)

    async def _healthy_backend(self, page: Inference, timeout: float) -> Backend:
        """Without this check, a step that is still dead would look like a second crash."""
        deadline = time.monotonic() + timeout
        while True:
            backend = await self._choose_backend(deadline - time.monotonic())
            try:
                await backend.check_model(page.model, page.output)
                return backend
            except EngineFailed:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(CHECK_SECONDS)

    async def _raise_if_to_blame(self, page: Inference, failures: Sequence[EngineFailed]) -> None:
        *_, previous, last = failures
        if isinstance(last, SharedMemoryFull):
            if len(failures) > _MAX_FAILURES:
                raise ImageTooLarge(
                    "The page does not fit into the server's /dev/shm; scale it down, or have the "
                    "operator give more (--shm-size in Docker)."
                )
            return
        crashed = last.step if isinstance(last, StepDied) else "Triton"
        is_same_step = isinstance(previous, StepDied) and previous.step == crashed
        if is_same_step or len(failures) >= _MAX_FAILURES:
            request = page.context.id
            log.error("A page of request %s crashed %s, also when alone.", request, crashed)
            detail = (
                f"The page crashed {crashed}, also when it was read alone. Leave it out with "
                f"`pages` or on_error=skip, and show the operator request {request}."
            )
            digest = await _digest(page)
            self._refused[digest] = time.monotonic() + _REFUSAL_SECONDS, detail
            raise PageCrashed(detail)


async def _digest(page: Inference) -> bytes:
    return await to_thread.run_sync(lambda: page.digest)
