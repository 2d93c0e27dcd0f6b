"""An upload to its pages, in order, through Triton."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, TypeVar

import anyio
from tritonclient.grpc import InferResult

from ocrtet.system.cores import usable_cores
from ocrtet_client import (
    InvalidOptions,
    OcrError,
    Options,
    Page,
    PageWarning,
    TimedOut,
    Unavailable,
    UnknownPipeline,
)
from ocrtet_client.limits import check_pixels
from ocrtet_client.options import PDF_TEXT
from ocrtet_client.page_ranges import select_pages
from ocrtet_client.triton import page_of
from ocrtet_document import pages
from ocrtet_document.images.decoding import is_pdf, may_have_pages, open_image
from ocrtet_document.masked import masked_png, masked_preview
from ocrtet_document.regions import regions_of
from ocrtet_document.source import Rendering, Source, in_memory_file
from ocrtet_document.workers import Workers
from ocrtet_gateway.admission import Budget
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.http.query import OcrQuery, PictureQuery
from ocrtet_gateway.http.uploads import Upload, Uploads
from ocrtet_gateway.job import Job, Share
from ocrtet_gateway.triton.inference import Inference
from ocrtet_gateway.triton.models import fingerprint_of, may_redact
from ocrtet_gateway.triton.pool import TritonPool

log = logging.getLogger("ocrtet.gateway")

_T = TypeVar("_T")
_PIXELS_PER_PAGE = 20_000_000  # a larger page counts as several in flight
_NOT_THE_PAGES_FAULT = (Unavailable, InvalidOptions, UnknownPipeline)


class Service:
    def __init__(self, config: GatewayConfig, pool: TritonPool) -> None:
        self.config, self.pool = config, pool
        self.uploads = Uploads(config)
        each = config.max_pages_in_flight or Budget.with_reserve(2 + 2 * usable_cores())
        self.budget = Budget(
            "pages", lambda: each * max(1, len(pool.ready)), lambda x: x.max_pages_in_flight
        )
        # More than the cores, so that slow files cannot hold them all. They start when needed.
        count = Budget.with_reserve(4 + usable_cores())
        self._workers = Workers(count, config.render_timeout)
        self._turns = Budget("workers", lambda: count)

    async def in_worker(self, work: Callable[..., _T], *arguments: Any, pages: int = 1) -> _T:
        await self._turns.take(1, None)
        try:
            return await self._workers.run(work, *arguments, pages=pages)
        finally:
            self._turns.give_back(1)

    async def open(self, upload: Upload, query: OcrQuery, context: RequestContext) -> Job:
        size = None if is_pdf(upload.data) else await self._lone_size(upload.data)
        if size and not query.preview:
            return Job(upload, query, context, select_pages(query.pages, 1, 1), 1, None, size)
        source = await self.source_of(upload, context)
        with context.timing("render"):
            source = await self.in_worker(pages.indexed, source)
        numbers = select_pages(query.pages, source.count, self.config.max_pages)
        return Job(upload, query, context, numbers, source.count, source, size or (0, 0))

    async def source_of(self, upload: Upload, context: RequestContext) -> Source:
        path, config = context.held.enter_context(in_memory_file()), self.config
        await anyio.to_thread.run_sync(path.write_bytes, upload.data)
        return Source(path, upload.password, config.max_pixels, config.max_upload_bytes)

    async def pages(self, job: Job) -> AsyncGenerator[Page, None]:
        """One document may use half of --max-pages-in-flight."""
        reading: deque[asyncio.Task[Page]] = deque()
        share = Share(Budget("pages", lambda: max(1, self.budget.capacity() // 2)))
        try:
            for number in job.numbers:
                if len(reading) >= share.pages.capacity():
                    yield await reading.popleft()
                reading.append(asyncio.create_task(self._page(job, number, share)))
            while reading:
                yield await reading.popleft()
        finally:
            for task in reading:
                task.cancel()
                task.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def classify(self, data: bytes, pipeline: str, context: RequestContext) -> InferResult:
        weight = _weight(await self._lone_size(data) or (0, 0))
        image = Inference(pipeline, "CLASSES", data, Options(), context, self.config.page_timeout)
        with ExitStack() as room:
            with context.timing("queue"):
                await self.budget.take(weight, self.config.queue_timeout)
            room.callback(self.budget.give_back, weight)
            return await self._infer(image, room, begun=False)

    async def picture(self, upload: Upload, asked: PictureQuery, context: RequestContext) -> bytes:
        """Where the pipeline may mask something, the page must be read to learn what."""
        masks, number = await self.may_redact(asked.pipeline), asked.page
        query = OcrQuery(
            pages=str(number),
            dpi=asked.dpi,
            pipeline=asked.pipeline,
            preview=16,  # with a preview, even a lone image is rendered
            text_layer="auto" if masks else "ignore",
        )
        job = await self.open(upload, query, context)
        with ExitStack() as room:
            share = Share(Budget("pages", self.budget.capacity))
            rendering = await self._admit_and_render(job, number, share, room)
            assert rendering
            page = await self._read(job, number, rendering, room) if masks else None
            return await anyio.to_thread.run_sync(masked_png, rendering, page)

    async def may_redact(self, pipeline: str, begun: bool = False) -> bool:
        tritons = await self.pool.loaded_models(self.config.queue_timeout, begun)
        return any(may_redact(pipeline, configs) for configs in tritons)

    async def fingerprint(self) -> str:
        return fingerprint_of(await self.pool.loaded_models(self.config.queue_timeout))

    async def _page(self, job: Job, number: int, share: Share) -> Page:
        context, rendering = job.context, Rendering(job.upload.data, None, job.size)
        try:
            with anyio.fail_after(context.remaining), ExitStack() as room:
                rendering = await self._admit_and_render(job, number, share, room) or rendering
                page = await self._read(job, number, rendering, room)
        except TimeoutError:
            raise self._out_of_time(context) from None
        except OcrError as error:
            if job.count > 1:
                error.args = (f"Page {number}: {error.detail}",)
            is_final = isinstance(error, _NOT_THE_PAGES_FAULT) or not context.remaining
            if job.query.on_error == "fail" or is_final:
                raise
            page = _failed_page(rendering, error, context)
            if await self.may_redact(job.query.ensemble, begun=True):  # but saw nothing here
                page.redactions, rendering = [], replace(rendering, preview=None)
        if page.redactions and job.query.preview:
            side = job.query.preview
            preview = await anyio.to_thread.run_sync(masked_preview, rendering, page, side)
            rendering = replace(rendering, preview=preview)
        page.number, page.dpi = number, rendering.dpi or page.dpi
        if rendering.preview:
            page.extras |= {"preview": rendering.preview, "page_count": job.count}
        page.warnings[:0] = rendering.warnings
        context.warnings.add(number, page.warnings)
        return page

    async def _admit_and_render(
        self, job: Job, number: int, share: Share, room: ExitStack
    ) -> Rendering | None:
        """`room` gets what the page holds of the budgets. A lone image needs no rendering."""
        first, size = number == job.numbers[0], job.size

        async def admit(weight: int) -> None:
            room.close()  # never wait for more while holding some: two pages could deadlock
            with job.context.timing("queue"):
                # Only a document's first page can be refused: once begun, it is read to its end.
                if not first:
                    await share.admitted.wait()
                timeout = self.config.queue_timeout if first else None
                for budget, patience in ((share.pages, None), (self.budget, timeout)):
                    await budget.take(weight, patience)
                    room.callback(budget.give_back, weight)

        # The turn to render comes first, so that a slow document's waiting pages hold no room.
        async with share.renderers:
            while True:
                await admit(_weight(size))
                if not job.source:
                    return None
                allowed = _weight(size) * _PIXELS_PER_PAGE
                with job.context.timing("render"):
                    try:
                        rendering = await self.in_worker(
                            pages.render,
                            job.source,
                            number,
                            job.query.dpi,
                            job.query.preview,
                            allowed,
                            job.query.takes_pdf_text,
                        )
                    except OcrError:
                        share.admitted.set()
                        raise
                if rendering.image:
                    share.admitted.set()
                    return rendering
                size = rendering.size

    async def _read(self, job: Job, number: int, rendering: Rendering, room: ExitStack) -> Page:
        query, context, timeout = job.query, job.context, self.config.page_timeout
        options = query.model_copy(
            update={PDF_TEXT: rendering.pdf_text} if rendering.pdf_text else {}
        )
        inference = Inference(query.ensemble, "RESULT", rendering.image, options, context, timeout)
        result = await self._infer(inference, room, begun=number != job.numbers[0])
        context.pages += 1
        return await anyio.to_thread.run_sync(_page_from, result)

    async def _infer(self, page: Inference, room: ExitStack, begun: bool) -> InferResult:
        """Takes over `room`, and frees it only once Triton is done with the page.

        Triton cannot recall a page from an ensemble, so a caller who leaves frees nothing.
        """
        held = room.pop_all()
        call = asyncio.create_task(self.pool.call(page, self.config.queue_timeout, begun))
        call.add_done_callback(lambda _: held.close())
        call.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            with page.context.timing("triton"):
                return await asyncio.shield(call)
        except TimedOut:
            raise self._out_of_time(page.context) from None
        finally:
            call.cancel()

    def _out_of_time(self, context: RequestContext) -> TimedOut:
        config = self.config
        what, limit = (
            ("page", config.page_timeout)
            if context.remaining > 0.1
            else ("request", config.request_timeout)
        )
        return TimedOut(
            f"The {what} took over the limit of {limit:g} seconds (--{what}-timeout); "
            "send fewer or smaller pages."
        )

    async def _lone_size(self, data: bytes) -> tuple[int, int] | None:
        """From the header: an image's size, or None if it may hold several pages."""

        def measure() -> tuple[int, int] | None:
            with open_image(data) as image:
                if may_have_pages(image):
                    return None
                check_pixels(*image.size, self.config.max_pixels)
                return image.size

        return await anyio.to_thread.run_sync(measure)


def _page_from(result: InferResult) -> Page:
    page = page_of(result)
    if page.regions is not None:
        page.regions = regions_of(page)
    return page


def _weight(size: tuple[int, int]) -> int:
    return 1 + size[0] * size[1] // _PIXELS_PER_PAGE


def _failed_page(rendering: Rendering, error: OcrError, context: RequestContext) -> Page:
    log.warning("Request %s skips a page: %s", context.id, error.__cause__ or error)
    warning = PageWarning(code="page_failed", detail=f"{error.detail} ({error.code})")
    width, height = rendering.size
    return Page(
        number=1,
        width=width,
        height=height,
        dpi=None,
        angle=0,
        text="",
        lines=[],
        warnings=[warning],
    )
