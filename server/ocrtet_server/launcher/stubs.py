"""The processes in which Triton runs its steps, which it calls stubs, and their memory."""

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

_MAX_REGION_BYTES = 160 << 20  # more than a full batch of colour A4 pages at 300 dpi needs
_CHECK_SECONDS = 1.5
_IDLE_CORES = 0.1  # the server is idle if all steps together use less than this between two checks
_MAX_WAIT_FOR_IDLE_SECONDS = 60
# A step that is over its limit again this soon after a reload is not leaking, but needs the memory.
_REGROWTH_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Stub:
    process: psutil.Process
    script: Path
    """MODEL/VERSION/model.py, in the run folder."""
    region: Path
    """Its shared memory."""

    @classmethod
    def of(cls, process: psutil.Process) -> Stub | None:
        """None if the process is no stub. This works only while the process lives."""
        arguments = process.cmdline()
        if len(arguments) > 2 and arguments[1].endswith(".py"):
            return cls(process, Path(arguments[1]), SHARED_MEMORY / arguments[2].lstrip("/"))
        return None

    @property
    def model(self) -> str:
        return self.script.parents[1].name

    def memory(self) -> int:
        """Its private memory in bytes, without libraries and shared memory."""
        usage = self.process.memory_info()
        return int(usage.rss - usage.shared)


class MemoryMonitor:
    """Finds the steps whose memory or shared memory has grown large. Only a reload shrinks them."""

    def __init__(self, max_step_memory: int) -> None:
        total = psutil.disk_usage(str(SHARED_MEMORY)).total
        # In a small /dev/shm, a step may keep a tenth of it.
        self._max_region = min(_MAX_REGION_BYTES, max(8 << 20, total // 10))
        self._ceilings = _MemoryLimits(max_step_memory)
        self._checked_at, self._cpu = time.monotonic(), 0.0
        self._large_since: dict[Stub, float] = {}

    def models_to_reload(self, stubs: Sequence[Stub]) -> list[str]:
        """A reload is put off until the steps are idle, so that no request waits for it."""
        now, cpu, large = time.monotonic(), 0.0, []
        if now < self._checked_at + _CHECK_SECONDS:
            return []
        for stub in stubs:
            with suppress(OSError, psutil.Error):
                cpu += sum(stub.process.cpu_times()[:2])
                if self._ceilings.is_over(stub) or stub.region.stat().st_size > self._max_region:
                    large.append(stub)
        is_idle = abs(cpu - self._cpu) < _IDLE_CORES * (now - self._checked_at)
        self._checked_at, self._cpu = now, cpu
        self._large_since = {stub: self._large_since.get(stub, now) for stub in large}
        wait = 0 if is_idle else _MAX_WAIT_FOR_IDLE_SECONDS
        due = [stub for stub, since in self._large_since.items() if since < now - wait]
        self._large_since |= dict.fromkeys(due, math.inf)  # if a reload fails, it is not retried
        by_model = {stub.model: stub for stub in due}
        return [model for model, stub in by_model.items() if self._is_worth_replacing(stub)]

    def _is_worth_replacing(self, stub: Stub) -> bool:
        with suppress(psutil.Error):
            if self._ceilings.is_over(stub):
                return self._ceilings.enforce(stub)
        return True


class _MemoryLimits:
    """Each step's memory limit. --max-step-memory is for leaks, so it rises for a large step."""

    def __init__(self, default: int) -> None:
        self._default = default
        self._by_model: dict[str, int] = {}
        self._replaced_at: dict[str, float] = {}

    def is_over(self, stub: Stub) -> bool:
        held = stub.memory()
        # The first check comes just after loading, and a step may always grow to twice that size.
        return held > self._by_model.setdefault(stub.model, max(self._default, 2 * held))

    def enforce(self, stub: Stub) -> bool:
        """For a stub over its limit: return True to replace it, or else raise its limit."""
        now, held = time.monotonic(), stub.memory()
        if now < self._replaced_at.pop(stub.model, -math.inf) + _REGROWTH_SECONDS:
            self._by_model[stub.model] = 2 * held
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
