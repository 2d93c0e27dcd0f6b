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
    """Count this thread's CPU time during the block as time in a network."""
    global _in_calls
    start = time.thread_time()
    try:
        yield
    finally:
        with _lock:
            _in_calls += time.thread_time() - start


def network_cpu_seconds() -> float:
    """The time in `metered` blocks, plus that of all non-Python threads, which are runtimes'."""
    python = 0.0
    for thread in threading.enumerate():
        # This is how Linux derives a CPU clock from a thread id. Unlike pthread_getcpuclockid, it
        # fails safely if the thread has just ended.
        with suppress(OSError):
            python += time.clock_gettime(~(thread.native_id or 0) << 3 | 6)
    return _in_calls + time.process_time() - python if _in_calls else 0.0
