"""The CPU time that this process has spent inside its networks."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_lock = threading.Lock()
_in_calls = 0.0


@contextmanager
def metered() -> Iterator[None]:
    global _in_calls
    start = time.thread_time()
    try:
        yield
    finally:
        with _lock:
            _in_calls += time.thread_time() - start


def network_cpu_seconds() -> float:
    """That of the calling threads during calls, and of the runtimes' own, non-Python threads."""
    python = 0.0
    for thread in threading.enumerate():
        # Linux's clock for a thread id. Unlike a pthread handle, it is safe after the thread ends.
        with suppress(OSError):
            python += time.clock_gettime(~(thread.native_id or 0) << 3 | 6)
    return _in_calls + time.process_time() - python if _in_calls else 0.0
