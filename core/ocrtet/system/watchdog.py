"""End a step's process when it hangs, so that the launcher can replace it.

Triton never notices a hung step. faulthandler's timer runs outside the GIL, so it also catches a
call that is stuck in native code, and it logs every thread's stack.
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
    """The `time.monotonic()` at which the process is to be ended."""


_watches: dict[threading.Thread, _Watch] = {}
_lock = threading.Lock()


@contextmanager
def watching(seconds: float, on_progress: Callable[[], None] | None = None) -> Iterator[None]:
    """Exit if the block goes this long without `report_progress`. Zero means no limit.

    Pass `on_progress` if several blocks are watched at once. Then only reports from the block's own
    thread count, so that other threads cannot hide its hang, and each report calls `on_progress`.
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
    """Suspend this thread's `watching` while it waits for other threads."""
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

    In a step that takes turns, this is also where a request may be paused for others.
    """
    with _lock:
        own = _watches.get(threading.current_thread())
        for watch in [own] if own else [x for x in _watches.values() if not x.on_progress]:
            # Setting the timer is slow, so do it only when a tenth of the limit has passed.
            if watch.due - time.monotonic() < 0.9 * watch.limit:
                _renew(watch)
    if own and own.on_progress:
        own.on_progress()


def renew_all() -> None:
    """Give every watched block more time, since any may depend on what this thread waits for.

    Only for a wait that has a time limit of its own.
    """
    with _lock:
        for watch in _watches.values():
            if watch.due - time.monotonic() < 0.9 * watch.limit:
                _renew(watch)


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
