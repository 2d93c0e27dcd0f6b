"""Try again when the service says "not now"."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ocrtet_client.errors import StepDied, Unavailable

_T = TypeVar("_T")
RETRIES = 6


class Retries:
    def __init__(self, allowed: int) -> None:
        self._allowed, self._used, self._step_died = allowed, 0, False

    def pause_after(self, error: Unavailable) -> float:
        """Seconds to wait before the next try. Raises the error if there is to be none."""
        # A page under which a step dies twice is probably the cause, and would harm others again.
        if self._used >= self._allowed or (self._step_died and isinstance(error, StepDied)):
            raise error
        self._step_died |= isinstance(error, StepDied)
        wanted = min(0.25 * 2.0**self._used, 10) if error.retry_after is None else error.retry_after
        self._used += 1
        return wanted * random.uniform(1, 1.25)  # so that refused callers do not return together


def retrying(call: Callable[[], _T], retries: int) -> _T:
    left = Retries(retries)
    while True:
        try:
            return call()
        except Unavailable as error:
            time.sleep(left.pause_after(error))


async def retrying_async(call: Callable[[], Awaitable[_T]], retries: int) -> _T:
    left = Retries(retries)
    while True:
        try:
            return await call()
        except Unavailable as error:
            await asyncio.sleep(left.pause_after(error))
