"""The processes in which Triton runs its steps."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ocrtet_server.launcher.run_folder import SHARED_MEMORY

log = logging.getLogger("ocrtet")

_LARGE_REGION = 160 << 20  # bytes: more than a full batch of colour A4 pages at 300 dpi needs
_IDLE_SECONDS = 1.5
_IDLE_CPU = 0.1  # of one core, for all steps together
_LONGEST_WAIT = 60  # seconds, for a server that is never idle
_TOO_SOON = 120  # seconds after a replacement


@dataclass(frozen=True, slots=True)
class Stub:
    process: psutil.Process
    script: Path
    """MODEL/VERSION/model.py, in the run folder."""
    region: Path
    """Its shared memory."""

    @classmethod
    def of(cls, process: psutil.Process) -> Stub | None:
        """This must be asked while the process lives."""
        arguments = process.cmdline()
        if len(arguments) > 2 and arguments[1].endswith(".py"):
            return cls(process, Path(arguments[1]), SHARED_MEMORY / arguments[2].lstrip("/"))
        return None

    @property
    def model(self) -> str:
        return self.script.parents[1].name

    def memory(self) -> int:
        """The bytes that are its own: neither its libraries nor its shared memory."""
        usage = self.process.memory_info()
        return int(usage.rss - usage.shared)


class Swelling:
    """Finds the steps whose memory or shared memory has grown large. Only a reload shrinks them."""

    def __init__(self, ceiling: int) -> None:
        total = psutil.disk_usage(str(SHARED_MEMORY)).total
        self._largest_region = min(_LARGE_REGION, max(8 << 20, total // 10))
        self._ceilings = _Ceilings(ceiling)
        self._looked_at, self._cpu = time.monotonic(), 0.0
        self._since: dict[Stub, float] = {}

    def due(self, stubs: Sequence[Stub]) -> list[str]:
        """The models to reload now: once the steps are idle, so that nobody waits for it."""
        now, cpu, large = time.monotonic(), 0.0, []
        if now < self._looked_at + _IDLE_SECONDS:
            return []
        for stub in stubs:
            with suppress(OSError, psutil.Error):
                cpu += sum(stub.process.cpu_times()[:2])
                if (
                    self._ceilings.is_over(stub)
                    or stub.region.stat().st_size > self._largest_region
                ):
                    large.append(stub)
        idle = abs(cpu - self._cpu) < _IDLE_CPU * (now - self._looked_at)
        self._looked_at, self._cpu = now, cpu
        self._since = {stub: self._since.get(stub, now) for stub in large}
        due = [
            x for x, since in self._since.items() if since < now - (0 if idle else _LONGEST_WAIT)
        ]
        self._since |= dict.fromkeys(due, float("inf"))  # each gets one try
        return [
            name for name, x in {x.model: x for x in due}.items() if self._is_worth_replacing(x)
        ]

    def _is_worth_replacing(self, stub: Stub) -> bool:
        with suppress(psutil.Error):
            if self._ceilings.is_over(stub):
                return self._ceilings.enforce(stub)
        return True


class _Ceilings:
    """--max-step-memory is against leaks. A step that simply needs more gets a higher ceiling."""

    def __init__(self, usual: int) -> None:
        self._usual = usual
        self._own: dict[str, int] = {}
        self._replaced_at: dict[str, float] = {}

    def is_over(self, stub: Stub) -> bool:
        held = stub.memory()
        # The first look comes just after loading.
        return held > self._own.setdefault(stub.model, max(self._usual, 2 * held))

    def enforce(self, stub: Stub) -> bool:
        """Whether to replace one that is over its ceiling."""
        now, held = time.monotonic(), stub.memory()
        if now < self._replaced_at.pop(stub.model, -math.inf) + _TOO_SOON:
            self._own[stub.model] = 2 * held
            log.warning(
                "The step %s holds %d MB again, so its ceiling is now twice that. "
                "If it needs so much, raise --max-step-memory.",
                stub.model,
                held >> 20,
            )
            return False
        self._replaced_at[stub.model] = now
        log.warning(
            "The step %s holds %d MB (--max-step-memory); replacing it.", stub.model, held >> 20
        )
        return True
