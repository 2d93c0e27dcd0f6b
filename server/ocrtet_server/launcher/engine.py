"""Triton with our models in it: started, proved ready, and mended whenever a part of it fails.

A dead step is loaded again by itself. Anything worse replaces the whole server.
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
from ocrtet_server.launcher.endpoints import Endpoints
from ocrtet_server.launcher.environment import (
    backend_directory,
    shield_from_nvidia_driver,
    step_environment,
    weights_environment,
)
from ocrtet_server.launcher.machine import bundled_triton, check_stub, shared_memory_fault
from ocrtet_server.launcher.run_folder import RunFolder
from ocrtet_server.launcher.served_models import ServedModels
from ocrtet_server.launcher.stubs import Stub, Swelling
from ocrtet_server.launcher.triton import Fault, TritonProcess

log = logging.getLogger("ocrtet")

_POLL_SECONDS = 0.1
_STEADY_SECONDS = 30  # of uptime, after which the restart back-off is reset
_FREE_RESTARTS = 5  # in a row, before the back-off begins
_LONGEST_PAUSE = 30
_MOST_FAILED_STARTS = 5
_MOST_MENDS = 20  # in one Triton, which keeps the threads and shared memory of each dead step


class Engine:
    def __init__(self, config: EngineConfig, endpoints: Endpoints, run: RunFolder) -> None:
        self.endpoints = endpoints
        self._config, self._run = config, run
        self._triton: TritonProcess | None = None
        self._changing = asyncio.Lock()
        self._swelling = Swelling(config.max_step_memory)
        self._born = time.monotonic()
        self._short_lives = self._failed_starts = self._mends = 0
        self._fill_run_folder()
        if fault := shared_memory_fault():
            log.warning("%s", fault)

    async def start(self) -> None:
        """Return once a real page has been read, or raise a `SetupError` that says why not."""
        endpoints, keys = self.endpoints, self.endpoints.key_arguments()
        shown, secret = (keys, []) if self._config.triton_keys_visible else ([], keys)
        triton = TritonProcess([*self._command, *shown], secret, self._environment, self._run)
        self._triton = triton
        probe = Backend(endpoints.address("grpc"), endpoints.own_tls(), endpoints.key)
        deadline = time.monotonic() + self._config.start_timeout
        try:
            while not probe.ready:
                await asyncio.sleep(_POLL_SECONDS)
                # When a step cannot even start, Triton waits for it for ever.
                if found := triton.fault():
                    fault = found.cause
                    break
                if time.monotonic() > deadline:
                    fault = f"Triton was not ready within --start-timeout ({probe.fault})"
                    break
                await probe.check()
                if probe.fault and not isinstance(probe.fault, Unavailable):
                    fault = f"The first page failed ({probe.fault.detail.rstrip('.')})"
                    break
            else:
                self._born, self._mends = time.monotonic(), 0
                triton.stubs()  # they can be named only while they live
                return triton.start_logging()
        finally:
            await probe.close()
        self.kill()
        raise SetupError(f"{fault} while starting:\n{triton.start_failure()}")

    async def keep_up(self, on_fault: Callable[[], None] = lambda: None) -> None:
        """Raises a `SetupError` when Triton cannot be started again. It may be begun anew."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if not (triton := self._triton) or triton.quiet:
                await self._restart()
            elif not self._run.repository.is_dir():
                on_fault()
                self._give_up_on(f"The run folder {self._run.path} was deleted")
            elif fault := triton.fault():
                on_fault()
                await self._mend(triton, fault)
            elif not self._changing.locked():
                for model in self._swelling.due(triton.stubs()):
                    await self._free_memory(triton, model)

    async def reload(self) -> None:
        """Load the user's changed models, while the old versions go on serving."""
        async with self._changing:
            try:
                await self._models.reload(self.endpoints)
            except Exception:
                log.exception("Reload failed, and what was loaded goes on serving.")

    async def stop(self) -> None:
        if self._triton and not self._triton.quiet:
            await self._triton.stop()

    def kill(self) -> None:
        if self._triton:
            self._triton.kill()
            self._triton = None
        self._run.free_shared_memory()

    async def _mend(self, triton: TritonProcess, fault: Fault) -> None:
        self._mends += 1
        if not fault.model or self._changing.locked() or self._mends > _MOST_MENDS:
            return self._give_up_on(fault.cause)
        log.error("%s; loading it again.", fault.cause)
        stubs = triton.stubs(fault.model, afresh=True)
        triton.dismiss(stubs)
        # All its instances go: a live one would pass the gateway's probe while the dead one still
        # took pages.
        for stub in stubs:
            with suppress(psutil.Error):
                stub.process.kill()
        if failure := await self._load_again(triton, stubs):
            return self._give_up_on(failure)
        for stub in stubs:
            stub.region.unlink(missing_ok=True)
        return log.info("The step %s is back.", fault.model)

    async def _free_memory(self, triton: TritonProcess, model: str) -> None:
        """The old processes finish their pages, so nothing is lost."""
        if self._models.keeps_state(model) or not (stubs := triton.stubs(model)):
            return
        if failure := await self._load_again(triton, stubs):
            log.warning("%s, so it keeps its memory.", failure)

    async def _load_again(self, triton: TritonProcess, stubs: Sequence[Stub]) -> str | None:
        """Says what went wrong, if anything did."""
        async with self._changing:
            loading = asyncio.create_task(self._models.load_again(stubs[0].script, self.endpoints))
            try:
                while not (await asyncio.wait([loading], timeout=_POLL_SECONDS))[0]:
                    if fault := triton.fault():
                        return fault.cause
                loading.result()
                triton.stubs(afresh=True)
            except Exception as error:
                return f"The step {stubs[0].model} could not be loaded again ({error})"
            finally:
                loading.cancel()
        return None

    def _give_up_on(self, cause: str) -> None:
        log.error("%s; restarting Triton.", cause)
        steady = time.monotonic() - self._born > _STEADY_SECONDS
        self._short_lives = 0 if steady else self._short_lives + 1
        self.kill()

    async def _restart(self) -> None:
        self.kill()
        if failures := max(0, self._short_lives - _FREE_RESTARTS) + self._failed_starts:
            pause = min(2 ** (failures - 1), _LONGEST_PAUSE)
            log.warning("Triton keeps failing; trying again in %d s.", pause)
            await asyncio.sleep(pause)
        try:
            async with self._changing:
                # A cleaner of temporary files may have taken any part of the folder.
                if self._failed_starts or not self._run.repository.is_dir():
                    self._run.empty()
                    await asyncio.to_thread(self._fill_run_folder)
                await self.start()
        except Exception as error:
            self._failed_starts += 1
            if self._failed_starts >= _MOST_FAILED_STARTS:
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
            shield_from_nvidia_driver(self._config, self._run)
            self._environment |= weights_environment(self._config, self._run)
            self._command = self._build_command()
            self._models = ServedModels(self._config, self._run)

    def _build_command(self) -> list[str]:
        if binary := self._config.triton_binary:
            binary = binary.resolve()
            backends = binary.parents[1] / "backends"
            places = [f"--backend-directory={self._run.alias(backends)}"] * backends.is_dir()
            check_stub(backends, self._config.triton_arg)
        else:
            binary = bundled_triton() / "bin/tritonserver"
            places = [
                f"--backend-directory={backend_directory(self._run)}",
                f"--cache-directory={self._run.alias(bundled_triton() / 'caches')}",
                "--pinned-memory-pool-byte-size=0",
                "--allow-gpu-metrics=false",
                # Steps open their own GPUs. Triton would take a memory pool on every one.
                "--min-supported-compute-capability=99",
            ]
        # To auto-complete a config, Triton starts each step's Python twice. Ours are complete.
        if not self._config.repository and self._config.runtime != "triton":
            places.append("--disable-auto-complete-config")
        return [
            str(binary),
            f"--model-repository={self._run.repository}",
            "--model-control-mode=explicit",
            "--load-model=*",
            # Or one failed reload would leave the server unready for good.
            "--strict-readiness=false",
            "--log-info=false",
            # Or it keeps eight requests for reuse, each as large as the largest that it has held.
            "--grpc-infer-allocation-pool-size=0",
            f"--backend-config=python,shm-region-prefix-name={self._run.region_prefix}",
            *places,
            *self.endpoints.arguments(),
            *self._config.triton_arg,
        ]
