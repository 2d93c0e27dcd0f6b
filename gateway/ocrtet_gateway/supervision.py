"""Background tasks that are restarted when they fail."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ocrtet_client import SetupError

log = logging.getLogger("ocrtet")

_RESTART_PAUSE_SECONDS = 1


async def supervised(name: str, work: Callable[[], Awaitable[None]]) -> None:
    """Run `work` until it returns. Any error but a `SetupError` is logged, and restarts it."""
    while True:
        try:
            return await work()
        except SetupError:
            raise
        except Exception:
            log.exception("%s failed, and is started again.", name)
        await asyncio.sleep(_RESTART_PAUSE_SECONDS)
