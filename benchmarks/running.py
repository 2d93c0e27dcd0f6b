"""A real `ocrtet` process on free loopback ports, for benchmarks and tests."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

OCRTET = [sys.executable, "-m", "ocrtet_cli"]
_handed_out: set[int] = set()


def free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def wait_for(condition: Callable[[], Any], seconds: float = 120) -> float:
    """Poll until `condition` holds, and return how many seconds that took."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > seconds:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(0.05)
    return time.monotonic() - start


def memory_of(process: psutil.Process) -> int:
    """The proportional set size of a process and all below it, in bytes."""
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_full_info().pss
    return total


@contextmanager
def peak_memory(process: psutil.Process) -> Iterator[list[int]]:
    """Yield a list whose one item follows the highest `memory_of` seen during the block."""
    peak, done = [0], threading.Event()

    def watch() -> None:
        while not done.is_set():
            peak[0] = max(peak[0], memory_of(process))
            done.wait(0.2)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


class Running:
    """`Running("serve", ...)` or `Running("gateway", ...)`. As a context, it waits until ready."""

    def __init__(
        self,
        *arguments: object,
        env: Mapping[str, object] | None = None,
        command: Sequence[object] = OCRTET,
        cwd: Path | None = None,
        verify: Any = True,
        wait: bool = True,
    ) -> None:
        """Without `wait`, a gateway counts as started even if it has no Triton."""
        self._waits = wait
        names = ("PORT", "TRITON_GRPC_PORT", "TRITON_HTTP_PORT", "TRITON_METRICS_PORT")
        self._data = tempfile.TemporaryDirectory(prefix="ocrtet-data-")
        given = {f"OCRTET_{name}": free_port() for name in names}
        given |= {"OCRTET_DATA_DIR": self._data.name, **(env or {})}
        port, self.grpc, self.http, self.metrics = (
            f"127.0.0.1:{given[f'OCRTET_{n}']}" for n in names
        )
        self.url = f"{'https' if '--tls-cert' in arguments else 'http'}://{port}"
        # Threads share the client, and a run once stalled while they shared idle connections.
        limits = httpx.Limits(max_connections=100, max_keepalive_connections=0)
        self.client = httpx.Client(
            base_url=self.url, timeout=300, trust_env=False, verify=verify, limits=limits
        )
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed in `stop`
        self._last_log: str | None = None
        self.process = psutil.Popen(
            [*map(str, command), *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in given.items()},
            cwd=cwd,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def __enter__(self) -> Running:
        try:
            wait_for(self._has_started, 300)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self._last_log or Path(self._log.name).read_text(errors="replace")

    def is_ready(self) -> bool:
        try:
            return self.client.get("/health/ready").is_success
        except httpx.TransportError:
            return False

    def post(self, data: bytes, path: str = "/ocr", **query: Any) -> httpx.Response:
        return self.client.post(path, files={"file": data}, params=query)

    def metric(self, name: str) -> float:
        """A metric of the gateway's, with any labels, as in `errors_total{code="x",fault="y"}`."""
        rows = (row.rpartition(" ") for row in self.client.get("/metrics").text.splitlines())
        return next((float(value) for key, _, value in rows if key == f"ocrtet_{name}"), 0.0)

    def triton(self) -> psutil.Process:
        return next(child for child in self.process.children() if child.name() == "tritonserver")

    def stub(self, model: str) -> psutil.Process:
        alive = (x for x in self.triton().children() if x.status() != psutil.STATUS_ZOMBIE)
        return next(x for x in alive if f"/{model}/" in " ".join(x.cmdline()))

    def stop(self) -> None:
        """End it without waiting for requests to finish, but let it remove its run folder."""
        self.client.close()
        # The first SIGTERM starts a graceful shutdown, and each further one cuts a stage short.
        for _ in range(40):
            self._signal_and_wait(signal.SIGTERM, 0.2)
        self._signal_and_wait(signal.SIGKILL, 8)
        if not self._log.closed:
            self._last_log = self.log or " "
            self._log.close()
        self._data.cleanup()

    def drain(self) -> None:
        """Shut down gracefully, as one SIGTERM does. Triton then unloads each model."""
        self.client.close()
        self._signal_and_wait(signal.SIGTERM, 60)

    def _signal_and_wait(self, number: int, seconds: float) -> None:
        if self.process.poll() is None:
            self.process.send_signal(number)
            with suppress(psutil.TimeoutExpired):
                self.process.wait(seconds)

    def _has_started(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"ocrtet ended with {self.process.returncode}:\n{self.log}")
        is_gateway = "Listening on" in self.log and ", for " in self.log
        return (not self._waits or self.is_ready()) if is_gateway else "Ready:" in self.log
