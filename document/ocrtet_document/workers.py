"""Processes for work on untrusted files, which may crash or be killed at no one else's cost."""

from __future__ import annotations

import gc
import resource
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from anyio import to_process

from ocrtet.system.parent_death import die_with_parent
from ocrtet_client import DamagedFile, ImageTooLarge, TimedOut
from ocrtet_gateway.admission import Budget

_T = TypeVar("_T")
_MEMORY = 6 << 30


class Workers:
    def __init__(self, count: int, seconds: float) -> None:
        self._turns = Budget("workers", lambda: count)
        self._processes = anyio.CapacityLimiter(count)  # by default anyio allows one a core
        self._seconds = seconds

    async def run(self, work: Callable[..., _T], *arguments: Any, pages: int = 1) -> _T:
        await self._turns.take(1, None)
        try:
            with anyio.fail_after(self._seconds * (1 + (pages - 1) / 20)):
                return await to_process.run_sync(
                    _confined, work, arguments, cancellable=True, limiter=self._processes
                )
        except TimeoutError:
            raise TimedOut(
                f"A page took over {self._seconds:g} seconds to render (--render-timeout); "
                "ask for a lower dpi, or send the page as an image."
            ) from None
        except MemoryError:
            raise ImageTooLarge("A page needs too much memory to render; lower the dpi.") from None
        except anyio.BrokenWorkerProcess:
            raise DamagedFile(
                "The file crashed its renderer; save it again, or send its pages as images."
            ) from None
        finally:
            self._turns.give_back(1)


def _confined(work: Callable[..., _T], arguments: tuple[Any, ...]) -> _T:
    die_with_parent()
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard == resource.RLIM_INFINITY or hard > _MEMORY:
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, hard))
    try:
        return work(*arguments)
    finally:
        gc.collect(1)  # pdfium's objects refer to one another, and hold the page's pixels
