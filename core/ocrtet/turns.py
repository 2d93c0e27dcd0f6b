"""Let the requests inside one step take turns, so that a long one does not keep the others waiting.

Each has a thread, but one runs at a time: threads that compete for the GIL would slow a short
request far more than waiting does. A request gives way when it calls `report_progress`.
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

TURN_SECONDS = 0.5
"""Most pages pass a step within one turn, and so in the order in which they came."""


class Turns:
    """A queue in which work that has had its turn goes to the back.

    Work that does not give way within two turns, such as one long call to a decoder, is overtaken:
    it runs on beside the next. `step_timeout` is the watchdog's, for each piece of work by itself.
    """

    def __init__(self, step_timeout: float = 0, turn_seconds: float = TURN_SECONDS) -> None:
        self._step_timeout, self._turn_seconds = step_timeout, turn_seconds
        self._changed = threading.Condition()
        self._waiting: deque[object] = deque()
        self._holder: object | None = None
        self._since = 0.0
        self._threads = ThreadPoolExecutor(1024)  # made as needed; work must never wait for one

    def start(self, work: Callable[[], _T], deadline: float = math.inf) -> Future[_T]:
        """After `deadline`, by `time.time`, `report_progress` raises `TimedOut` in the work."""
        with self._changed:
            self._waiting.append(ticket := object())
            return self._threads.submit(self._run, ticket, work, deadline)

    def close(self) -> None:
        """Wait for all the work to end."""
        self._threads.shutdown()

    def _run(self, ticket: object, work: Callable[[], _T], deadline: float) -> _T:
        self._wait_for_turn(ticket)
        try:
            with watching(self._step_timeout, lambda: self._give_way(ticket, deadline)):
                return work()
        finally:
            with self._changed:
                self._end_turn(ticket)

    def _give_way(self, ticket: object, deadline: float) -> None:
        if time.time() > deadline:
            raise TimedOut("The request's deadline passed while it was being worked on.")
        with self._changed:
            if self._holder is ticket:
                if time.monotonic() < self._since + self._turn_seconds:
                    return
                if not self._waiting:
                    self._since = time.monotonic()
                    return
            self._waiting.append(ticket)
            self._end_turn(ticket)
        with unwatched():
            self._wait_for_turn(ticket)

    def _end_turn(self, ticket: object) -> None:
        if self._holder is ticket:
            self._holder = None
            self._changed.notify_all()

    def _wait_for_turn(self, ticket: object) -> None:
        with self._changed:
            while self._waiting[0] is not ticket:
                self._changed.wait()
            while (
                self._holder is not None
                and (patience := self._since + 2 * self._turn_seconds - time.monotonic()) > 0
            ):
                self._changed.wait(patience)
            self._holder, self._since = self._waiting.popleft(), time.monotonic()
            self._changed.notify_all()
