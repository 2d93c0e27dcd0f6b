"""Start Triton with our models, check that it reads a page, and recover when a part of it fails.

A step that dies or hangs is reloaded alone. After any other failure, Triton is restarted.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil

from ocrtet.system.files import naming_full_disk
from ocrtet_client import SetupError, Unavailable
from ocrtet_gateway.triton.backend import Backend
from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.command import triton_command
from ocrtet_server.launcher.endpoints import Endpoints
from ocrtet_server.launcher.environment import (
    hide_nvidia_driver,
    step_environment,
    weights_environment,
)
from ocrtet_server.launcher.machine import shared_memory_fault
from ocrtet_server.launcher.run_folder import RunFolder
from ocrtet_server.launcher.served_models import ServedModels
from ocrtet_server.launcher.stubs import MemoryMonitor, Stub
from ocrtet_server.launcher.triton import Fault, TritonProcess

log = logging.getLogger("ocrtet")

_POLL_SECONDS = 0.1
_STABLE_SECONDS = 30  # Triton's uptime after which the restart back-off is reset
_RESTARTS_BEFORE_BACK_OFF = 5
_MAX_BACK_OFF_SECONDS = 30
_MAX_FAILED_STARTS = 5  # in a row; then the launcher exits
# Triton leaks the threads and shared memory of each dead step, so it is restarted after this many.
_MAX_STEP_FAILURES = 20


class Engine:
    def __init__(self, config: EngineConfig, endpoints: Endpoints, run: RunFolder) -> None:
        self.endpoints = endpoints
        self._config, self._run = config, run
        self._triton: TritonProcess | None = None
        self._load_lock = asyncio.Lock()
        self._memory = MemoryMonitor(config.max_step_memory)
        self._started_at = time.monotonic()
        self._early_crashes = self._failed_starts = self._step_failures = 0
        self._fill_run_folder()
        if fault := shared_memory_fault():
            log.warning("%s", fault)

    async def start(self) -> None:
        """Return once a real page has been read, or raise a `SetupError` that says why not."""
        keys = self.endpoints.key_arguments()
        shown, secret = (keys, []) if self._config.triton_keys_visible else ([], keys)
        triton = TritonProcess([*self._command, *shown], secret, self._environment, self._run)
        self._triton = triton
        if fault := await self._wait_for_first_page(triton):
            self.kill()
            raise SetupError(f"{fault} while starting:\n{triton.output.start_failure()}")
        self._started_at, self._step_failures = time.monotonic(), 0
        triton.mark_serving()

    async def watch(self, on_fault: Callable[[], None] = lambda: None) -> None:
        """Recover from failures for ever, or raise `SetupError` if Triton cannot be restarted.

        After any other exception, this can safely be called again.
        """
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if not (triton := self._triton) or not triton.serving:
                await self._restart()
            elif not self._run.repository.is_dir():
                on_fault()
                self._kill_for_restart(f"The run folder {self._run.path} was deleted")
            elif fault := triton.fault():
                on_fault()
                await self._recover(triton, fault)
            elif not self._load_lock.locked():
                for model in self._memory.models_to_reload(triton.stubs()):
                    await self._free_memory(triton, model)

    async def reload(self) -> None:
        """Load the user's changed models, while the old versions go on serving."""
        async with self._load_lock:
            try:
                await self._models.reload(self.endpoints)
            except Exception:
                log.exception("Reload failed, and what was loaded goes on serving.")

    async def stop(self) -> None:
        if self._triton and self._triton.serving:
            await self._triton.stop()

    def kill(self) -> None:
        if self._triton:
            self._triton.kill()
            self._triton = None
        self._run.free_shared_memory()

    async def _wait_for_first_page(self, triton: TritonProcess) -> str | None:
        """Return what went wrong, or None."""
        endpoints = self.endpoints
        probe = Backend(endpoints.address("grpc"), endpoints.own_tls(), endpoints.key)
        deadline = time.monotonic() + self._config.start_timeout
        try:
            while not probe.ready:
                await asyncio.sleep(_POLL_SECONDS)
                # If a step's process cannot start, Triton waits for it for ever.
                if fault := triton.fault():
                    return fault.cause
                if time.monotonic() > deadline:
                    return f"Triton was not ready within --start-timeout ({probe.fault})"
                await probe.check()
                if probe.fault and not isinstance(probe.fault, Unavailable):
                    return f"The first page failed ({probe.fault.detail.rstrip('.')})"
        finally:
            await probe.close()
        return None

    async def _recover(self, triton: TritonProcess, fault: Fault) -> None:
        self._step_failures += 1
        if not fault.model or self._load_lock.locked() or self._step_failures > _MAX_STEP_FAILURES:
            return self._kill_for_restart(fault.cause)
        log.error("%s; loading it again.", fault.cause)
        stubs = triton.stubs(fault.model, refresh=True)
        triton.ignore(stubs)
        # Kill all its instances. Otherwise a live one would pass the gateway's health check while
        # the dead one was still being sent pages.
        for stub in stubs:
            with suppress(psutil.Error):
                stub.process.kill()
        if failure := await self._reload_step(triton, stubs):
            return self._kill_for_restart(failure)
        for stub in stubs:
            stub.region.unlink(missing_ok=True)
        return log.info("The step %s is back.", fault.model)

    async def _free_memory(self, triton: TritonProcess, model: str) -> None:
        """Reload the step. Its old processes finish their pages first, so none is lost."""
        if self._models.keeps_state(model) or not (stubs := triton.stubs(model)):
            return
        if failure := await self._reload_step(triton, stubs):
            log.warning("%s, so it keeps its memory.", failure)

    async def _reload_step(self, triton: TritonProcess, stubs: Sequence[Stub]) -> str | None:
        """Return what went wrong, or None."""
        async with self._load_lock:
            loading = asyncio.create_task(self._models.reload_step(stubs[0].script, self.endpoints))
            try:
                while not (await asyncio.wait([loading], timeout=_POLL_SECONDS))[0]:
                    if fault := triton.fault():
                        return fault.cause
                loading.result()
                triton.stubs(refresh=True)
            except Exception as error:
                return f"The step {stubs[0].model} could not be loaded again ({error})"
            finally:
                loading.cancel()
        return None

    def _kill_for_restart(self, cause: str) -> None:
        log.error("%s; restarting Triton.", cause)
        stable = time.monotonic() - self._started_at > _STABLE_SECONDS
        self._early_crashes = 0 if stable else self._early_crashes + 1
        self.kill()

    async def _restart(self) -> None:
        self.kill()
        crashes = max(0, self._early_crashes - _RESTARTS_BEFORE_BACK_OFF)
        if failures := crashes + self._failed_starts:
            pause = min(2 ** (failures - 1), _MAX_BACK_OFF_SECONDS)
            log.warning("Triton keeps failing; trying again in %d s.", pause)
            await asyncio.sleep(pause)
        try:
            async with self._load_lock:
                # A cleaner of temporary files may have taken any part of the folder.
                if self._failed_starts or not self._run.repository.is_dir():
                    self._run.empty()
                    await asyncio.to_thread(self._fill_run_folder)
                await self.start()
        except Exception as error:
            self._failed_starts += 1
            if self._failed_starts >= _MAX_FAILED_STARTS:
                raise SetupError(
                    f"Triton failed to start {self._failed_starts} times in a row. {error}"
                ) from error
            log.error("%s", error, exc_info=not isinstance(error, (SetupError, OSError)))
        else:
            self._failed_starts = 0
            log.info("Triton is back.")

    def _fill_run_folder(self) -> None:
        with naming_full_disk(self._run.path.parent, "TMPDIR"):
            self._environment = step_environment(self._run)
            hide_nvidia_driver(self._config, self._run)
            self._environment |= weights_environment(self._config, self._run)
            self._command = triton_command(self._config, self.endpoints, self._run)
            self._models = ServedModels(self._config, self._run)
