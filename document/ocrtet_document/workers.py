"""Worker processes for untrusted files, so that a crash or a hang fails only its own call."""

from __future__ import annotations

import gc
import resource
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from anyio import to_process

from ocrtet.system.parent_death import die_with_parent
from ocrtet_client import DamagedFile, ImageTooLarge, TimedOut

_T = TypeVar("_T")
_MAX_WORKER_BYTES = 6 << 30
_PAGES_WRITTEN_PER_TIMEOUT = 20  # writing a page is far quicker than rendering one


class Workers:
    """Up to `count` processes, started when needed. A call for one page may take `seconds`."""

    def __init__(self, count: int, seconds: float) -> None:
        self._free = anyio.Semaphore(count)
        self._processes = anyio.CapacityLimiter(count)  # by default anyio allows one per core
        self._seconds = seconds

    async def run(self, work: Callable[..., _T], *arguments: Any, pages: int = 1) -> _T:
        """Call `work` in a worker. The time limit starts once a worker is free."""
        seconds = self._seconds * (1 + (pages - 1) / _PAGES_WRITTEN_PER_TIMEOUT)
        try:
            async with self._free:
                with anyio.fail_after(seconds):
                    return await to_process.run_sync(
                        _run_limited, work, arguments, cancellable=True, limiter=self._processes
                    )
        except TimeoutError:
            raise TimedOut(
                f"A page took over {self._seconds:g} seconds to render (--render-timeout); "
                "ask for a lower dpi or for text_layer=ignore, or send the page as an image."
            ) from None
        except MemoryError:
            raise ImageTooLarge("A page needs too much memory to render; lower the dpi.") from None
        except anyio.BrokenWorkerProcess:
            raise DamagedFile(
                "The file crashed its renderer; save it again, or send its pages as images."
            ) from None


def _run_limited(work: Callable[..., _T], arguments: tuple[Any, ...]) -> _T:
    die_with_parent()
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard == resource.RLIM_INFINITY or hard > _MAX_WORKER_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_WORKER_BYTES, hard))
    try:
        return work(*arguments)
    finally:
        gc.collect(1)  # pdfium's objects refer to one another, and hold the page's pixels
