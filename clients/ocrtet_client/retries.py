"""Try again when the service says "not now"."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ocrtet_client.errors import Unavailable

_T = TypeVar("_T")
RETRIES = 6


def retrying(call: Callable[[], _T], retries: int) -> _T:
    for attempt in range(retries):
        try:
            return call()
        except Unavailable as error:
            time.sleep(_pause(error, attempt))
    return call()


async def retrying_async(call: Callable[[], Awaitable[_T]], retries: int) -> _T:
    for attempt in range(retries):
        try:
            return await call()
        except Unavailable as error:
            await asyncio.sleep(_pause(error, attempt))
    return await call()


def _pause(error: Unavailable, attempt: int) -> float:
    wanted = min(0.25 * 2.0**attempt, 10) if error.retry_after is None else error.retry_after
    return wanted * random.uniform(1, 1.25)  # so that refused callers do not return together
