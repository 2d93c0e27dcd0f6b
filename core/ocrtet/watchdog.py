"""End a step's process when it hangs, so that the launcher can replace it.

Triton never notices a hung step. faulthandler's timer runs outside the GIL, so it also catches a
call that is stuck in native code, and it logs where every thread stood.
"""

from __future__ import annotations

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_limit = 0.0
_armed_at = 0.0


@contextmanager
def watching(seconds: float) -> Iterator[None]:
    """Exit if the block goes this long without `report_progress`. Zero means no limit."""
    global _limit, _armed_at
    _limit, _armed_at = seconds, -seconds
    report_progress()
    try:
        yield
    finally:
        _limit = 0
        faulthandler.cancel_dump_traceback_later()


def report_progress() -> None:
    """Say that a long piece of work is still moving, so that it is not taken for a hang."""
    global _armed_at
    if _limit and time.monotonic() - _armed_at > _limit / 10:
        _armed_at = time.monotonic()
        faulthandler.dump_traceback_later(_limit, exit=True, file=_STDERR)
