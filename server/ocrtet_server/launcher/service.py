"""Run Triton, the gateway or both, until a signal comes or the caller's work is done."""

from __future__ import annotations

import asyncio
import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from ocrtet_client import SetupError
from ocrtet_gateway.config import GatewayConfig, Limits
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.server import Gateway
from ocrtet_gateway.supervision import supervised
from ocrtet_gateway.triton.pool import TritonPool
from ocrtet_server.config import EngineConfig, TritonPorts, TritonTls
from ocrtet_server.launcher.endpoints import Endpoints, caller_tls
from ocrtet_server.launcher.engine import Engine
from ocrtet_server.launcher.run_folder import new_run_folder

log = logging.getLogger("ocrtet")
_T = TypeVar("_T")
_WEEK_SECONDS = 7 * 24 * 3600


def serve_until_stopped(
    front: GatewayConfig, config: EngineConfig, ports: TritonPorts, tls: TritonTls, no_gateway: bool
) -> None:
    gateway = None if no_gateway else Gateway(front)
    keys = gateway.keys if gateway else Keys.of(front)
    endpoints = Endpoints(ports, tls, keys.for_triton, front.no_key)

    async def serve(engine: Engine) -> None:
        reloads: set[asyncio.Task[None]] = set()

        def reload() -> None:
            reloads.add(task := asyncio.create_task(engine.reload()))
            task.add_done_callback(reloads.discard)

        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, reload)
        triton = f"Triton gRPC {endpoints.address('grpc')}, HTTP {endpoints.address('http')}"
        log.info("Ready: %s%s, pid %d.", f"{gateway.url}, " if gateway else "", triton, os.getpid())
        await asyncio.Future()

    with suppress(asyncio.CancelledError):
        _run(config, endpoints, gateway, serve, shared=True)


def with_private_server(config: EngineConfig, work: Callable[[str, str], Awaitable[_T]]) -> _T:
    """Call `work` with the URL and key of a server that lives only for it."""
    key = secrets.token_hex(16)
    limits = config.model_dump(include=set(Limits.model_fields))
    # There are no other callers to protect, so the limits on pages and time are lifted.
    lifted = {
        "queue_timeout": _WEEK_SECONDS,
        "request_timeout": _WEEK_SECONDS,
        "max_pages": 100_000,
    }
    front = GatewayConfig.model_validate(
        {"port": 0, "api_key": [key], "max_connections": 400, "no_jobs": True, **lifted, **limits}
    )
    gateway = Gateway(front)
    ports = TritonPorts(triton_grpc_port=0, triton_http_port=0, triton_metrics_port=0)
    try:
        return _run(
            config, Endpoints(ports, TritonTls(), key), gateway, lambda _: work(gateway.url, key)
        )
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def gateway_until_stopped(
    front: GatewayConfig, tritons: Sequence[str], tls: TritonTls
) -> None:
    gateway = Gateway(front)
    pool = TritonPool(tritons, caller_tls(tls), gateway.keys.for_triton)
    _cancel_on_signals()
    with suppress(asyncio.CancelledError):
        async with _serving(gateway, pool) as serving:
            log.info("Listening on %s, for %s.", gateway.url, ", ".join(tritons))
            await _unless_any_ends([serving], asyncio.Future())


def _run(
    config: EngineConfig,
    endpoints: Endpoints,
    gateway: Gateway | None,
    work: Callable[[Engine], Awaitable[_T]],
    shared: bool = False,
) -> _T:
    """Run `work` once Triton and the gateway are ready, and then shut them down.

    A `shared` Triton may have direct callers, so it gets time to finish their requests.
    """

    async def run(engine: Engine) -> _T:
        _cancel_on_signals()
        pool = TritonPool([endpoints.address("grpc")], endpoints.own_tls(), endpoints.key)
        healing = None
        try:
            async with _serving(gateway, pool) as serving:
                await engine.start()
                healing = asyncio.create_task(
                    supervised("Healing", lambda: engine.watch(pool.suspend))
                )
                while gateway and not pool.ready and not (healing.done() or serving.done()):
                    await asyncio.sleep(0.02)
                try:
                    return await _unless_any_ends([healing, serving], work(engine))
                finally:
                    if gateway and healing.done():  # Triton is gone for good, so fail the requests
                        gateway.end_requests()
        finally:
            if healing:  # not earlier, since the gateway needs Triton to finish its requests
                healing.cancel()
            if shared:
                await engine.stop()

    former = signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a download cleans up
    try:
        with new_run_folder() as folder:
            engine = Engine(config, endpoints, folder)
            try:
                return asyncio.run(run(engine))
            finally:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)  # nothing may stop the clean-up
                engine.kill()
    finally:
        signal.signal(signal.SIGTERM, former)


@asynccontextmanager
async def _serving(gateway: Gateway | None, pool: TritonPool) -> AsyncIterator[asyncio.Task[Any]]:
    stop = asyncio.Event()
    serving = asyncio.create_task(gateway.serve(pool, stop) if gateway else stop.wait())
    try:
        yield serving
    finally:
        stop.set()
        await serving


async def _unless_any_ends(background: Sequence[asyncio.Task[Any]], work: Awaitable[_T]) -> _T:
    """Return `work`'s result, but raise if one of the background tasks ends first."""
    task = asyncio.ensure_future(work)
    try:
        done, _ = await asyncio.wait([task, *background], return_when=asyncio.FIRST_COMPLETED)
        if task in done:
            return task.result()
        raise done.pop().exception() or SetupError("The gateway stopped by itself.")
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


def _cancel_on_signals() -> None:
    """The first signal starts a graceful shutdown. Each further one cuts a stage of it short."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task

    def cancel() -> None:
        log.info("Stopping.")
        task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, cancel)
    # Ctrl-C reaches the gateway's worker processes too, which must live to finish their pages.
    # They inherit this thread's signal mask, so it is blocked here and an idle thread receives it.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
