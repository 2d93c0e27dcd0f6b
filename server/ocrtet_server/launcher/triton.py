"""The tritonserver process, from one start to its end."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ocrtet.system import parent_death
from ocrtet_client import OcrError
from ocrtet_server.launcher.run_folder import SHARED_MEMORY, RunFolder
from ocrtet_server.launcher.secret_arguments import SecretArguments
from ocrtet_server.launcher.stubs import Stub

log = logging.getLogger("ocrtet.triton")

_LOG_LINE = re.compile(r'([IWE])\d{4} [\d:.]+ \d+ [\w.]+:\d+\] "?(.*?)"?$')
_LEVELS = {"I": logging.INFO, "W": logging.WARNING, "E": logging.ERROR}
# Triton looks for a GPU at every start, and complains of not finding one. No step needs its own.
_NOISE = re.compile(
    r"Unable to allocate pinned system memory, pinned memory pool will not be available"
    r"|failed to allocate pinned system memory: no pinned memory pool"
    r"|unable to create stream for \S+: (CUDA driver version is insufficient|no CUDA-capable)"
    r"|CudaDriverHelper has not been initialized"
    r"|Signal \(\d+\) received"
)
_LOAD_FAILURE = re.compile(r"failed to load '(.+?)' version \d+: (?:Internal: )?(.*)", re.DOTALL)
# A stub that is being unloaded ends just before Triton lets go of its shared memory, a debugger
# stops one briefly, and a new one starts just after its shared memory is made.
_GRACE_SECONDS = {"died": 0.5, "hung": 1.0}
_STARTING_SECONDS = 5
_DRAIN_SECONDS = 35
_LISTING_SECONDS = 3


class Fault(NamedTuple):
    cause: str
    model: str | None = None
    """The step that failed, if Triton itself is well."""


class TritonProcess:
    def __init__(
        self,
        command: Sequence[str],
        secret_arguments: Sequence[str],
        environment: Mapping[str, str],
        run: RunFolder,
    ) -> None:
        self.quiet = True
        """While it starts, errors are kept for one short message and not logged."""
        self._errors: deque[str] = deque(maxlen=30)
        self._region_prefix = run.region_prefix
        self._stubs: set[Stub] = set()
        """Dead ones too, until Triton has unloaded them."""
        self._dismissed: set[Stub] = set()
        """Those that were replaced. Triton never unloads one that died under a request."""
        self._faulty_since: dict[tuple[object, str], float] = {}
        self._listed_at = 0.0
        secrets = SecretArguments(secret_arguments)
        their_end, our_end = os.pipe()
        self._tether = os.fdopen(our_end, "wb")
        state = "stopped" if secret_arguments else "running"
        tied = [sys.executable, "-I", "-S", parent_death.__file__, str(their_end), state]
        # In a session of its own, Ctrl-C reaches only us, and we drain the gateway first.
        self._process = subprocess.Popen(
            [*tied, command[0], *secrets.placeholders, *command[1:]],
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
        self._relay = threading.Thread(target=self._relay_output, daemon=True)
        self._relay.start()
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
        now, earlier = time.monotonic(), self._faulty_since
        self._faulty_since = {sign: earlier.get(sign, now) for sign in self._signs_of_trouble()}
        for (subject, how), since in self._faulty_since.items():
            if now - since > (
                _STARTING_SECONDS if isinstance(subject, Path) else _GRACE_SECONDS[how]
            ):
                if isinstance(subject, Stub):
                    return Fault(f"The step {subject.model} {how}", subject.model)
                return Fault(f"{'A step' if isinstance(subject, Path) else 'Triton'} {how}")
        return None

    def stubs(self, model: str | None = None, afresh: bool = False) -> list[Stub]:
        """Those of one model, or of all.

        Listing children reads all of /proc, so once it serves that is done only now and then.
        """
        if afresh or self.quiet or time.monotonic() > self._listed_at + _LISTING_SECONDS:
            self._listed_at, known = time.monotonic(), {stub.process for stub in self._stubs}
            with suppress(psutil.Error):
                for process in set(self._server.children()) - known:
                    with suppress(psutil.Error):
                        self._stubs.update(filter(None, [Stub.of(process)]))
        return [stub for stub in self._stubs - self._dismissed if model in (None, stub.model)]

    def dismiss(self, stubs: Sequence[Stub]) -> None:
        self._dismissed.update(stubs)

    def start_failure(self) -> str:
        """Why it failed to start, in as few lines as say it."""
        self._relay.join(timeout=1)
        failures = [found for text in self._errors if (found := _LOAD_FAILURE.search(text))]
        if not failures:
            return "\n".join(list(self._errors)[-12:])
        return "\n".join(dict.fromkeys(f"{found[1]}: {_gist(found[2])}" for found in failures))

    def start_logging(self) -> None:
        self.quiet = False
        while self._errors:
            log.warning("%s", self._errors.popleft())

    async def stop(self) -> None:
        """Let it finish the requests that it has."""
        self._process.terminate()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while not self.fault() and time.monotonic() < deadline:
            await asyncio.sleep(0.05)

    def kill(self) -> None:
        self.quiet = True
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._tether.close()

    def _signs_of_trouble(self) -> Iterator[tuple[object, str]]:
        if _state_of(self._server) == psutil.STATUS_STOPPED:
            yield self._server, "hung"
        regions = set(SHARED_MEMORY.glob(f"{self._region_prefix}*"))
        for stub in self.stubs(afresh=bool(regions - {stub.region for stub in self._stubs})):
            if (state := _state_of(stub.process)) == psutil.STATUS_STOPPED:
                yield stub, "hung"
            elif state is None and self._has_mapped(stub.region):
                yield stub, "died"
            elif state is None:
                self._stubs.remove(stub)
        for region in regions - {stub.region for stub in self._stubs}:
            yield region, "died"  # before it was ever listed

    def _has_mapped(self, region: Path) -> bool:
        with suppress(OSError):
            return os.fsencode(region.name) in Path(f"/proc/{self._server.pid}/maps").read_bytes()
        return False

    def _relay_output(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for raw in output:
                if raw.startswith(b"Usage: tritonserver"):  # it follows the line that matters
                    output.read()
                    break
                text, level = raw.decode(errors="replace").rstrip(), logging.WARNING
                if line := _LOG_LINE.match(text):
                    text, level = _unescaped(line[2]), _LEVELS[line[1]]
                if not text or _NOISE.match(text):
                    continue
                if self.quiet and level > logging.INFO:
                    self._errors.append(text)
                else:
                    for part in text.splitlines():
                        log.log(level, "%s", part)


def _state_of(process: psutil.Process) -> str | None:
    """None once it has ended."""
    with suppress(psutil.Error):
        if process.is_running() and (state := process.status()) != psutil.STATUS_ZOMBIE:
            return str(state)
    return None


def _unescaped(text: str) -> str:
    """Triton writes each message as a JSON string."""
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text


def _gist(failure: str) -> str:
    """Our own errors are whole sentences. Anything else needs the place where it was raised."""
    message, _, trace = failure.partition("\n\nAt:\n")
    if tagged := OcrError.from_tagged(message):
        return tagged.detail
    place = next((row.strip() for row in trace.splitlines() if "<frozen" not in row), "")
    return f"{message} {place.rpartition('/models/')[2]}".strip()
