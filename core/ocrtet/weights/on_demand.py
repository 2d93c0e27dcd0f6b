"""Fetch and load a network when a request first needs it, instead of when the step starts."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from ocrtet.providers import provider
from ocrtet.step import StepContext
from ocrtet.system.watchdog import renew_all
from ocrtet.weights.opening import weights_parameter
from ocrtet_client.errors import SetupError

log = logging.getLogger("ocrtet")

_T = TypeVar("_T")
_MAX_WAIT_SECONDS = 120  # from the start of an attempt, which goes on after requests stop waiting
_POLL_SECONDS = 0.1
_MIN_RETRY_SECONDS = 5
RETRY_FACTOR = 10
"""A failure is remembered this many times as long as it took, so few requests ever wait for one."""
SEND_AGAIN = "Send the page again"
"""In each problem that may pass while the server runs, so that a batch rereads those pages."""


class OnDemand(Generic[_T]):
    """A value that `load` makes at the first `get`, once, however many threads ask.

    `title` begins a sentence, as in "The layout network". The message of a `SetupError` from `load`
    becomes `problem`, which callers see, so it must not reveal the server's paths or addresses.
    """

    def __init__(self, title: str, load: Callable[[], _T]) -> None:
        self.value: _T | None = None
        self.problem = ""
        """Why `get` last gave None, with the remedy. It stays, since that request may still run."""
        self._title, self._load = title, load
        self._lock = threading.Lock()
        self._attempt: threading.Thread | None = None
        self._wait_until = self._retry_at = -math.inf

    def get(self) -> _T | None:
        """Wait for the value. After a failure, return None at once for a while, and then retry."""
        with self._lock:
            if self.value is None and time.monotonic() >= self._retry_at:
                self._retry_at, self._wait_until = math.inf, time.monotonic() + _MAX_WAIT_SECONDS
                self._attempt = threading.Thread(target=self._try_to_load, daemon=True)
                self._attempt.start()
            attempt, wait_until = self._attempt, self._wait_until
        while self.value is None and attempt and attempt.is_alive():
            if time.monotonic() > wait_until:
                self.problem = f"{self._title} is still being fetched. {SEND_AGAIN} later."
                break
            # Not `report_progress`: a request that only waits must let the others have its turn.
            renew_all()
            attempt.join(_POLL_SECONDS)
        return self.value

    def _try_to_load(self) -> None:
        started = time.monotonic()
        try:
            self.value = self._load()
        except Exception as error:
            problem = str(error)
            if not isinstance(error, SetupError):
                log.exception("%s could not be loaded.", self._title)
                problem = f"{self._title} could not be loaded; the server's log has the cause."
            self.problem, now = problem, time.monotonic()
            self._retry_at = now + max(_MIN_RETRY_SECONDS, RETRY_FACTOR * (now - started))


def open_on_demand(
    title: str, context: StepContext, name: str, open_with: Callable[[StepContext], _T]
) -> _T:
    """A `load` for `OnDemand`: fetch a built-in network, and give `open_with` a context for it."""
    key = weights_parameter(context, name)
    folder = context.parameters.get(key) or provider("weights")(name, on_demand_as=title)
    try:
        return open_with(replace(context, parameters={**context.parameters, key: str(folder)}))
    except SetupError as error:  # its message may name paths
        raise RuntimeError(str(error)) from None
