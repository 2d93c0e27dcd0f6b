"""The whole gateway: its socket, its HTTP server, and its shutdown."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Iterator

import uvicorn

from ocrtet_client import Unavailable
from ocrtet_gateway.api.app import create_app
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.http.connections import KEEP_ALIVE_SECONDS, Listener, raise_file_limit
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.http.origins import OriginGuard
from ocrtet_gateway.http.sockets import (
    check_certificate,
    claim_port,
    is_loopback,
    refuse_beyond_loopback,
)
from ocrtet_gateway.http.state import AppState
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.reading.service import Service
from ocrtet_gateway.supervision import supervised
from ocrtet_gateway.triton.pool import TritonPool

_LAST_REPLY_SECONDS = 2  # after the drain, for the last errors to be sent


class Gateway:
    """It claims its port and checks its settings when made, to fail before Triton starts."""

    def __init__(self, config: GatewayConfig) -> None:
        self._config = config
        self.keys = Keys.of(config)
        check_certificate(config.tls_cert, config.tls_key, "--tls")
        if not (self.keys or config.no_key):
            refuse_beyond_loopback(config.host, "--host")
        self._origins = OriginGuard(config, is_loopback(config.host))
        self._jobs = None if config.no_jobs else JobSettings(config)
        self._socket = Listener(
            claim_port(config.host, config.port, "--port"),
            raise_file_limit(config.max_connections),
            config.header_timeout,
        )
        self._state: AppState | None = None
        port = self._socket.getsockname()[1]
        host = f"[{config.host}]" if ":" in config.host else config.host
        self.url = f"{'https' if config.tls_cert else 'http'}://{host}:{port}"

    async def serve(self, pool: TritonPool, stop: asyncio.Event) -> None:
        """Answer until `stop` is set, then give the requests that have begun --drain-timeout."""
        config = self._config
        self._state = state = AppState(Service(config, pool), self.keys, self._origins, self._jobs)
        state.metrics.add_gauge("connections", "Connections open.", lambda: self._socket.count)
        server = _Server(
            uvicorn.Config(
                self._socket.track_requests(create_app(state)),
                interface="asgi3",
                ssl_certfile=config.tls_cert,
                ssl_keyfile=config.tls_key,
                lifespan="off",
                ws="none",
                proxy_headers=False,  # the listener knows a connection by its real address
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=math.ceil(config.drain_timeout) + _LAST_REPLY_SECONDS,
            )
        )

        async def drain() -> None:
            await stop.wait()
            server.should_exit = state.jobs.is_stopping = True
            await asyncio.sleep(config.drain_timeout)
            self.end_requests()

        async with pool.running():
            watching = supervised("Watching connections", self._socket.close_overdue)
            jobs = supervised("Working on jobs", state.jobs.run)
            helpers = [asyncio.create_task(work) for work in (drain(), watching, jobs)]
            try:
                await server.serve([self._socket])
            except asyncio.CancelledError:  # a second signal
                self.end_requests()
                await asyncio.sleep(0.2)
                raise
            finally:
                for task in helpers:
                    task.cancel()
                await asyncio.wait(helpers)  # so that other gateways learn that this one has left

    def end_requests(self) -> None:
        """Tell every caller who is still waiting to try again."""
        for exchange in self._state.exchanges if self._state else ():
            exchange.interrupt(Unavailable("The server is shutting down; send the request again."))


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the launcher, which must stop Triton as well."""
        yield
