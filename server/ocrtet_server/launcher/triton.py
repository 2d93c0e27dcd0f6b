"""One tritonserver process: start it, notice when it or a step fails, and stop it."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ocrtet.system import parent_death
from ocrtet_server.launcher.run_folder import SHARED_MEMORY, RunFolder
from ocrtet_server.launcher.secret_arguments import SecretArguments
from ocrtet_server.launcher.stubs import Stub
from ocrtet_server.launcher.triton_output import TritonOutput

# Each sign of a failure also shows briefly in normal work, so it counts only once it has lasted.
_DIED_SECONDS = 0.5  # an unloaded stub exits just before Triton releases its shared memory
_STOPPED_SECONDS = 1.0  # a debugger or a profiler stops a process briefly
_UNLISTED_SECONDS = 5  # a new stub starts just after its shared memory is created
_DRAIN_SECONDS = 35  # a little more than Triton's own limit for finishing its requests
_LISTING_SECONDS = 3  # between listings of Triton's children, each of which reads all of /proc


class Fault(NamedTuple):
    cause: str
    model: str | None = None
    """The step that failed, if Triton itself has not."""


class _Sign(NamedTuple):
    """Something seen in `subject`, which means `fault` if it lasts for `seconds`."""

    subject: object
    fault: Fault
    seconds: float


class TritonProcess:
    def __init__(
        self,
        command: Sequence[str],
        secret_arguments: Sequence[str],
        environment: Mapping[str, str],
        run: RunFolder,
    ) -> None:
        self._region_prefix = run.region_prefix
        self._stubs: set[Stub] = set()
        """Dead ones stay here until Triton has unloaded them."""
        self._ignored: set[Stub] = set()
        """Stubs that were replaced. Triton never unloads one that died during a request."""
        self._first_seen: dict[_Sign, float] = {}
        self._listed_at = 0.0
        secrets = SecretArguments(secret_arguments)
        their_end, our_end = os.pipe()  # when our end closes, the kernel kills Triton and its steps
        self._parent_pipe = os.fdopen(our_end, "wb")
        state = "stopped" if secret_arguments else "running"
        wrapper = [sys.executable, "-I", "-S", parent_death.__file__, str(their_end), state]
        # In a session of its own, Ctrl-C reaches only us, and we drain the gateway first.
        self._process = subprocess.Popen(
            [*wrapper, command[0], *secrets.placeholders, *command[1:]],
            env={**environment, **secrets.variables},
            pass_fds=[their_end],
            cwd=run.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        os.close(their_end)
        self._server = psutil.Process(self._process.pid)
        assert self._process.stdout
        self.output = TritonOutput(self._process.stdout)
        try:
            secrets.put_in_place(self._process.pid)
        except BaseException:
            self.kill()
            raise

    def fault(self) -> Fault | None:
        """What is wrong with it or one of its steps. Triton itself never notices a dead step."""
        if (status := self._process.poll()) is not None:
            return Fault(
                f"Triton was killed by signal {-status}" if status < 0 else "Triton exited"
            )
        now, earlier = time.monotonic(), self._first_seen
        self._first_seen = {sign: earlier.get(sign, now) for sign in self._signs_of_failure()}
        lasting = (sign for sign, since in self._first_seen.items() if now - since > sign.seconds)
        return next((sign.fault for sign in lasting), None)

    def stubs(self, model: str | None = None, refresh: bool = False) -> list[Stub]:
        """The processes of one model's instances, or of all models."""
        if refresh or not self.serving or time.monotonic() > self._listed_at + _LISTING_SECONDS:
            self._listed_at, known = time.monotonic(), {stub.process for stub in self._stubs}
            with suppress(psutil.Error):
                for process in set(self._server.children()) - known:
                    with suppress(psutil.Error):
                        self._stubs.update(filter(None, [Stub.of(process)]))
        return [stub for stub in self._stubs - self._ignored if model in (None, stub.model)]

    def ignore(self, stubs: Sequence[Stub]) -> None:
        self._ignored.update(stubs)

    @property
    def serving(self) -> bool:
        """False while it starts, and once it has been killed."""
        return not self.output.holding

    def mark_serving(self) -> None:
        self.stubs()  # note them now, since a dead process no longer shows its model
        self.output.release()

    async def stop(self) -> None:
        """Let it finish the requests that it has."""
        self._process.terminate()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while not self.fault() and time.monotonic() < deadline:
            await asyncio.sleep(0.05)

    def kill(self) -> None:
        self.output.holding = True
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._parent_pipe.close()

    def _signs_of_failure(self) -> Iterator[_Sign]:
        if _state_of(self._server) == psutil.STATUS_STOPPED:
            yield _Sign(self._server, Fault("Triton hung"), _STOPPED_SECONDS)
        regions = set(SHARED_MEMORY.glob(f"{self._region_prefix}*"))
        for stub in self.stubs(refresh=bool(regions - {stub.region for stub in self._stubs})):
            model = stub.model
            if (state := _state_of(stub.process)) == psutil.STATUS_STOPPED:
                yield _Sign(stub, Fault(f"The step {model} hung", model), _STOPPED_SECONDS)
            elif state is None and self._has_mapped(stub.region):
                yield _Sign(stub, Fault(f"The step {model} died", model), _DIED_SECONDS)
            elif state is None:  # Triton has unloaded it
                self._stubs.remove(stub)
        for region in regions - {stub.region for stub in self._stubs}:  # its stub was never listed
            yield _Sign(region, Fault("A step died"), _UNLISTED_SECONDS)

    def _has_mapped(self, region: Path) -> bool:
        with suppress(OSError):
            return os.fsencode(region.name) in Path(f"/proc/{self._server.pid}/maps").read_bytes()
        return False


def _state_of(process: psutil.Process) -> str | None:
    """None once it has ended."""
    with suppress(psutil.Error):
        if process.is_running() and (state := process.status()) != psutil.STATUS_ZOMBIE:
            return str(state)
    return None
