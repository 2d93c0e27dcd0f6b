"""Triton with our models in it: started, proved ready, and replaced whenever a part of it fails.

The whole server is replaced, and not one step. It costs a few seconds more, and it gives every
waiting caller a retryable error at once, where a dead step alone fails one caller a second.
"""

from __future__ import annotations

import asyncio
import logging
import time

from ocrtet_client import SetupError, Unavailable
from ocrtet_gateway.triton.backend import Backend
from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.endpoints import Endpoints
from ocrtet_server.launcher.environment import (
    backend_directory,
    step_environment,
    weights_environment,
)
from ocrtet_server.launcher.machine import bundled_triton, shared_memory_fault
from ocrtet_server.launcher.run_folder import RunFolder
from ocrtet_server.launcher.served_models import ServedModels
from ocrtet_server.launcher.triton import TritonProcess

log = logging.getLogger("ocrtet")

_POLL_SECONDS = 0.1
_STEADY_SECONDS = 30  # of uptime, after which the restart back-off is reset
_FREE_RESTARTS = 5  # in a row, before the back-off begins
_LONGEST_PAUSE = 30


class Engine:
    def __init__(self, config: EngineConfig, endpoints: Endpoints, run: RunFolder) -> None:
        self.endpoints = endpoints
        self._config, self._run = config, run
        self._environment = step_environment(run) | weights_environment(config, run)
        self._command = self._build_command()
        self._models = ServedModels(config, run)
        self._triton: TritonProcess | None = None
        self._changing = asyncio.Lock()
        if fault := shared_memory_fault():
            log.warning("%s", fault)

    async def start(self) -> None:
        """Return once a real page has been read, or raise a `SetupError` that says why not."""
        self._triton = triton = TritonProcess(self._command, self._environment, self._run.path)
        probe = Backend(self.endpoints.address("grpc"), self.endpoints.own_tls())
        deadline = time.monotonic() + self._config.start_timeout
        try:
            while not probe.ready:
                await asyncio.sleep(_POLL_SECONDS)
                # When a step cannot even start, Triton waits for it for ever.
                if fault := triton.fault():
                    break
                if time.monotonic() > deadline:
                    fault = f"Triton was not ready within --start-timeout ({probe.fault})"
                    break
                await probe.check()
                if probe.fault and not isinstance(probe.fault, Unavailable):
                    fault = f"The first page failed ({probe.fault.detail.rstrip('.')})"
                    break
            else:
                return triton.start_logging()
        finally:
            await probe.close()
        self.kill()
        raise SetupError(f"{fault} while starting:\n{triton.start_failure()}")

    async def keep_up(self) -> None:
        failures = 0
        while True:
            born = time.monotonic()
            while not (fault := self._triton and self._triton.fault()):
                await asyncio.sleep(_POLL_SECONDS)
            log.error("%s; restarting Triton.", fault)
            self.kill()
            failures = 0 if time.monotonic() - born > _STEADY_SECONDS else failures + 1
            async with self._changing:
                await self._restart(max(0, failures - _FREE_RESTARTS))
            log.info("Triton is back.")

    async def reload(self) -> None:
        """Load the user's changed models, while the old versions go on serving."""
        async with self._changing:
            await self._models.reload(self.endpoints)

    async def stop(self) -> None:
        if self._triton and not self._triton.quiet:
            await self._triton.stop()

    def kill(self) -> None:
        if self._triton:
            self._triton.kill()
            self._triton = None
        self._run.free_shared_memory()

    async def _restart(self, failures: int) -> None:
        while True:
            if failures:
                pause = min(2 ** (failures - 1), _LONGEST_PAUSE)
                log.warning("Triton keeps failing; trying again in %d s.", pause)
                await asyncio.sleep(pause)
            try:
                return await self.start()
            except SetupError as error:
                log.error("%s", error)
                failures += 1

    def _build_command(self) -> list[str]:
        if binary := self._config.triton_binary:
            binary = binary.resolve()
            backends = binary.parents[1] / "backends"
            places = [f"--backend-directory={self._run.alias(backends)}"] * backends.is_dir()
        else:
            binary = bundled_triton() / "bin/tritonserver"
            places = [
                f"--backend-directory={backend_directory(self._run)}",
                f"--cache-directory={self._run.alias(bundled_triton() / 'caches')}",
                "--pinned-memory-pool-byte-size=0",
                "--allow-gpu-metrics=false",
            ]
        return [
            str(binary),
            f"--model-repository={self._run.repository}",
            "--model-control-mode=explicit",
            "--load-model=*",
            # Or one failed reload would leave the server unready for good.
            "--strict-readiness=false",
            "--log-info=false",
            f"--backend-config=python,shm-region-prefix-name={self._run.region_prefix}",
            *places,
            *self.endpoints.arguments(),
            *self._config.triton_arg,
        ]
