"""The processes in which Triton runs its steps."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ocrtet_server.launcher.run_folder import SHARED_MEMORY

_LARGE_REGION = 160 << 20  # bytes: more than a full batch of colour A4 pages at 300 dpi needs
_IDLE_SECONDS = 1.5
_IDLE_CPU = 0.1  # of one core, for all steps together
_LONGEST_WAIT = 60  # seconds, for a server that is never idle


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


class Swelling:
    """Finds the steps whose shared memory has grown large. Only a reload makes it shrink."""

    def __init__(self) -> None:
        total = psutil.disk_usage(str(SHARED_MEMORY)).total
        self._limit = min(_LARGE_REGION, max(8 << 20, total // 10))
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
                large += [stub] * (stub.region.stat().st_size > self._limit)
        idle = abs(cpu - self._cpu) < _IDLE_CPU * (now - self._looked_at)
        self._looked_at, self._cpu = now, cpu
        self._since = {stub: self._since.get(stub, now) for stub in large}
        due = [
            x for x, since in self._since.items() if since < now - (0 if idle else _LONGEST_WAIT)
        ]
        self._since |= dict.fromkeys(due, float("inf"))  # each gets one try
        return list(dict.fromkeys(stub.model for stub in due))
