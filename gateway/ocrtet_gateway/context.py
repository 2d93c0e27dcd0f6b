"""What every layer needs to know about one piece of work, such as a request."""

from __future__ import annotations

import math
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ocrtet_client.exports import WarningTally


@dataclass(frozen=True, slots=True)
class Caller:
    """Whom work is charged to: a key's name, or an IP address if the server has no keys."""

    name: str
    max_pages_in_flight: int | None = None
    owner: str = ""
    """Whose jobs the caller may see. On a server with no keys, it is the same for everyone."""
    job_group: str | None = None
    """Set for jobs' work, which yields to direct requests. Each group gets an equal share."""


@dataclass(slots=True)
class Context:
    """Who asked for the work and by when, and what it has cost and found so far."""

    caller: Caller = field(default_factory=lambda: Caller(""))
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    """Names the work in the gateway's log and in Triton's."""
    traceparent: str | None = None
    pages_read: int = 0
    warnings: WarningTally = field(default_factory=WarningTally)
    stage_seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The time spent in each stage, summed over pages."""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            self.stage_seconds[stage] += time.monotonic() - start
