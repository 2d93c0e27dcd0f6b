"""What all documents share: the Tritons, the worker processes, and the slots for pages."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from tritonclient.grpc import InferResult

from ocrtet.system.cores import usable_cores
from ocrtet_client import TimedOut, Unavailable, UnknownPipeline
from ocrtet_document.workers import Workers
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading.admission import WeightedSemaphore, with_reserve
from ocrtet_gateway.triton.inference import Inference
from ocrtet_gateway.triton.models import fingerprint_of, may_redact
from ocrtet_gateway.triton.pool import TritonPool

_T = TypeVar("_T")
_CLOCK_SLACK_SECONDS = 0.1  # Triton may give up this much before our own deadline

PIXELS_PER_SLOT = 20_000_000


def slots_for(size: tuple[int, int]) -> int:
    """How many pages in flight a page of this width and height counts as."""
    return 1 + size[0] * size[1] // PIXELS_PER_SLOT


class Service:
    def __init__(self, config: GatewayConfig, pool: TritonPool) -> None:
        self.config, self.pool = config, pool
        per_triton = config.max_pages_in_flight or with_reserve(2 + 2 * usable_cores())
        self.page_slots = WeightedSemaphore(
            "pages",
            capacity=lambda: per_triton * max(1, len(pool.ready)),
            caller_limit=lambda caller: caller.max_pages_in_flight,
        )
        # There are more workers than cores, so that a few slow files cannot occupy them all.
        workers = with_reserve(4 + usable_cores())
        self._workers = Workers(workers, config.render_timeout)
        self._worker_slots = WeightedSemaphore("workers", lambda: workers)

    def check_ready(self) -> None:
        if not self.pool.ready:
            raise Unavailable(
                "The OCR engine is starting or restarting; ask again in a few seconds."
            )

    async def in_worker(
        self, context: Context, work: Callable[..., _T], *arguments: Any, pages: int = 1
    ) -> _T:
        """Call `work` in a worker process, when it is this caller's turn."""
        with await self._worker_slots.acquire(context.caller, 1):
            return await self._workers.run(work, *arguments, pages=pages)

    async def infer(self, page: Inference, slots: ExitStack, begun: bool = False) -> InferResult:
        """Send a page to Triton, and release its `slots` when Triton has finished with it.

        Triton cannot cancel a page inside an ensemble, so the slots stay taken even if this call
        is cancelled. `begun` is as for `TritonPool.infer`.
        """
        held = slots.pop_all()
        call = asyncio.create_task(self.pool.infer(page, self.config.queue_timeout, begun))
        call.add_done_callback(lambda _: held.close())
        try:
            with page.context.timing("triton"):
                return await asyncio.shield(call)
        except TimedOut:
            raise self.timeout_error(page.context) from None
        finally:
            abandon(call)

    async def may_redact(self, pipeline: str, begun: bool = False) -> bool:
        """Whether a user's step in this pipeline may mask parts of a page, on any Triton."""
        tritons = await self.pool.loaded_models(self.config.queue_timeout, begun)
        return any(may_redact(pipeline, configs) for configs in tritons)

    async def check_pipeline(self, pipeline: str) -> bool:
        """Raise `UnknownPipeline` if no Triton has it. Otherwise return as `may_redact` does."""
        tritons = await self.pool.loaded_models(self.config.queue_timeout)
        if not any(pipeline in configs for configs in tritons):
            raise UnknownPipeline(f"The server has no pipeline {pipeline!r}; choose another.")
        return any(may_redact(pipeline, configs) for configs in tritons)

    async def fingerprint(self) -> str:
        return fingerprint_of(await self.pool.loaded_models(self.config.queue_timeout))

    def timeout_error(self, context: Context) -> TimedOut:
        """Names whichever limit ran out: that of the page, or that of the whole request."""
        if context.seconds_left > _CLOCK_SLACK_SECONDS:
            what, limit = "page", self.config.page_timeout
        else:
            what, limit = "request", self.config.request_timeout
        return TimedOut(
            f"The {what} took over the limit of {limit:g} seconds (--{what}-timeout); "
            "send fewer or smaller pages."
        )


def abandon(task: asyncio.Task[Any]) -> None:
    """Cancel a task, and keep asyncio from logging its error as never retrieved."""
    task.cancel()
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
