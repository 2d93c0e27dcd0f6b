"""When to repeat a request that failed with `Unavailable`, and how long to wait first."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ocrtet_client.errors import StepDied, Unavailable

_T = TypeVar("_T")
RETRIES = 6
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 10


class Backoff:
    """Counts the retries of one request. The pause doubles, unless the server names one."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self.reset()

    def reset(self) -> None:
        self._used, self._step_died = 0, False

    def pause_after(self, error: Unavailable) -> float:
        """Return the seconds to wait before the next attempt, or raise `error` to give up."""
        # If a step dies twice on one page, the page is probably the cause. Sending it again would
        # only interrupt other callers again.
        if self._used >= self._retries or (self._step_died and isinstance(error, StepDied)):
            raise error
        self._step_died |= isinstance(error, StepDied)
        doubled = min(_FIRST_PAUSE_SECONDS * 2.0**self._used, _LONGEST_PAUSE_SECONDS)
        self._used += 1
        # The jitter keeps callers that were refused together from coming back together.
        jitter = random.uniform(1, 1.25)
        return jitter * (doubled if error.retry_after is None else error.retry_after)


def retrying(call: Callable[[], _T], retries: int) -> _T:
    backoff = Backoff(retries)
    while True:
        try:
            return call()
        except Unavailable as error:
            time.sleep(backoff.pause_after(error))


async def retrying_async(call: Callable[[], Awaitable[_T]], retries: int) -> _T:
    backoff = Backoff(retries)
    while True:
        try:
            return await call()
        except Unavailable as error:
            await asyncio.sleep(backoff.pause_after(error))
