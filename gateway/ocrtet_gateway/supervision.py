"""Background work that must outlive its own errors."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ocrtet_client import SetupError

log = logging.getLogger("ocrtet")

_PAUSE_SECONDS = 1


async def supervised(name: str, work: Callable[[], Awaitable[None]]) -> None:
    """Run `work` to its end, and begin it again after any error but a `SetupError`."""
    while True:
        try:
            return await work()
        except SetupError:
            raise
        except Exception:
            log.exception("%s failed, and begins again.", name)
        await asyncio.sleep(_PAUSE_SECONDS)
