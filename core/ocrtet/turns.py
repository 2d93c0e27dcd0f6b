"""Let the requests inside one step take turns, so that a long one does not keep the others waiting.

This is cooperative round-robin scheduling. Each request has a thread, but only one or two run at a
time, because competing for the GIL would slow a short request far more than waiting does. A request
can be paused only where it calls `report_progress`.
"""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ocrtet.system.watchdog import unwatched, watching
from ocrtet_client.errors import TimedOut

_T = TypeVar("_T")

# Long enough for most requests to finish within one turn, and so in the order of their arrival.
_TURN_SECONDS = 0.5
_MAX_THREADS = 1024  # they are created on demand, and no request should have to wait for one


class Turns:
    """A queue of work, of which `at_once` pieces run. One that has used up its turn goes last.

    If work reports no progress for two turns, as in one long call to a decoder, the next is started
    beside it. The watchdog applies `step_timeout` to each piece of work separately.
    """

    def __init__(
        self, step_timeout: float = 0, turn_seconds: float = _TURN_SECONDS, at_once: int = 1
    ) -> None:
        self._step_timeout, self._turn_seconds, self._at_once = step_timeout, turn_seconds, at_once
        self._changed = threading.Condition()
        self._waiting: deque[object] = deque()
        self._running: dict[object, float] = {}
        """When each one's turn began."""
        self._threads = ThreadPoolExecutor(_MAX_THREADS)

    def start(self, work: Callable[[], _T], deadline: float = math.inf) -> Future[_T]:
        """Queue `work`. Once `time.time()` is past `deadline`, its `report_progress` raises."""
        with self._changed:
            self._waiting.append(ticket := object())
            return self._threads.submit(self._run, ticket, work, deadline)

    @property
    def has_room(self) -> bool:
        """Whether more work would start at once."""
        with self._changed:
            return len(self._running) + len(self._waiting) < self._at_once

    def close(self) -> None:
        """Wait for all the work to end."""
        self._threads.shutdown()

    def _run(self, ticket: object, work: Callable[[], _T], deadline: float) -> _T:
        self._wait_for_turn(ticket)
        try:
            with watching(self._step_timeout, lambda: self._yield_turn(ticket, deadline)):
                return work()
        finally:
            with self._changed:
                self._end_turn(ticket)

    def _yield_turn(self, ticket: object, deadline: float) -> None:
        if time.time() > deadline:
            raise TimedOut("The request's deadline passed while it was being worked on.")
        with self._changed:
            if ticket in self._running:
                if time.monotonic() < self._running[ticket] + self._turn_seconds:
                    return
                if not self._waiting:
                    self._running[ticket] = time.monotonic()
                    return
            self._waiting.append(ticket)
            self._end_turn(ticket)
        with unwatched():
            self._wait_for_turn(ticket)

    def _end_turn(self, ticket: object) -> None:
        if self._running.pop(ticket, None) is not None:
            self._changed.notify_all()

    def _wait_for_turn(self, ticket: object) -> None:
        with self._changed:
            while self._waiting[0] is not ticket:
                self._changed.wait()
            while len(self._running) >= self._at_once:
                oldest = min(self._running, key=self._running.__getitem__)
                seconds_left = self._running[oldest] + 2 * self._turn_seconds - time.monotonic()
                if seconds_left > 0:
                    self._changed.wait(seconds_left)
                else:
                    del self._running[oldest]
            self._running[self._waiting.popleft()] = time.monotonic()
            self._changed.notify_all()
