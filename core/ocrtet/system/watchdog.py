"""End a step's process when it hangs, so that the launcher can replace it.

Triton never notices a hung step. faulthandler's timer runs outside the GIL, so it also catches a
call that is stuck in native code, and it logs where every thread stood.
"""

from __future__ import annotations

import faulthandler
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

_T = TypeVar("_T")
_STDERR = 2


@dataclass(slots=True)
class _Watch:
    limit: float
    on_progress: Callable[[], None] | None
    due: float = math.inf
    """When the process is ended, by `time.monotonic`."""


_watches: dict[threading.Thread, _Watch] = {}
_lock = threading.Lock()


@contextmanager
def watching(seconds: float, on_progress: Callable[[], None] | None = None) -> Iterator[None]:
    """Exit if the block goes this long without `report_progress`. Zero means no limit.

    With `on_progress`, the block is one of several. Only its own thread can then report for it, so
    that the progress of others does not hide its hang, and each report calls `on_progress`.
    """
    thread = threading.current_thread()
    with _lock:
        _watches[thread] = watch = _Watch(seconds or math.inf, on_progress)
        _renew(watch)
    try:
        yield
    finally:
        with _lock:
            del _watches[thread]
            _set_timer()


@contextmanager
def unwatched() -> Iterator[None]:
    """Inside `watching`: this thread is waiting for others, which is no hang of its own."""
    with _lock:
        watch = _watches[threading.current_thread()]
        watch.due = math.inf
        _set_timer()
    try:
        yield
    finally:
        with _lock:
            _renew(watch)


def report_progress() -> None:
    """Say that a long piece of work is still moving, so that it is not taken for a hang.

    In a step that takes turns, this is also where a request waits while others have theirs.
    """
    with _lock:
        own = _watches.get(threading.current_thread())
        for watch in [own] if own else [x for x in _watches.values() if not x.on_progress]:
            if watch.due - time.monotonic() < 0.9 * watch.limit:  # setting the timer takes time
                _renew(watch)
    if own and own.on_progress:
        own.on_progress()


def with_progress(items: Iterable[_T]) -> Iterator[_T]:
    """The same items, with a call of `report_progress` before each."""
    for item in items:
        report_progress()
        yield item


def _renew(watch: _Watch) -> None:
    watch.due = time.monotonic() + watch.limit
    _set_timer()


def _set_timer() -> None:
    due = min((watch.due for watch in _watches.values()), default=math.inf)
    if due == math.inf:
        faulthandler.cancel_dump_traceback_later()
    else:
        seconds = max(0.001, due - time.monotonic())
        faulthandler.dump_traceback_later(seconds, exit=True, file=_STDERR)
