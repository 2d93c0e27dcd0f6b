"""An upload to its pages, in order, through Triton."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from types import ModuleType

import anyio
from tritonclient.grpc import InferResult

from ocrtet.cores import usable_cores
from ocrtet.images import is_pdf, may_have_pages, open_image
from ocrtet_client import OcrError, Options, Page, TimedOut
from ocrtet_client.limits import check_pixels
from ocrtet_client.triton import page_of
from ocrtet_gateway.admission import Budget
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.documents import frames, pdf
from ocrtet_gateway.documents.source import Rendering, Source, in_memory_file
from ocrtet_gateway.documents.workers import Workers
from ocrtet_gateway.http.query import OcrQuery, select_pages
from ocrtet_gateway.http.uploads import Upload, Uploads
from ocrtet_gateway.triton.pool import TritonPool

_PIXELS_PER_PAGE = 20_000_000  # a larger image counts as several pages in flight


@dataclass(frozen=True, slots=True)
class Job:
    """An upload whose pages have been counted and chosen."""

    upload: Upload
    query: OcrQuery
    context: RequestContext
    numbers: list[int]
    count: int
    source: Source | None
    """None for a lone image, which goes to Triton as it came."""
    weight: int = 1

    @property
    def is_pdf(self) -> bool:
        return is_pdf(self.upload.data)


class Service:
    def __init__(self, config: GatewayConfig, pool: TritonPool) -> None:
        self.config, self.pool = config, pool
        self.uploads = Uploads(config)
        self.workers = Workers(max(2, usable_cores() // 2), config.render_timeout)
        each = config.max_pages_in_flight or 2 + 2 * usable_cores()
        self.budget = Budget("pages", lambda: each * max(1, len(pool.ready)))

    async def open(self, upload: Upload, query: OcrQuery, context: RequestContext) -> Job:
        weight = None if is_pdf(upload.data) else await self._weigh(upload.data)
        if weight and not query.preview:
            return Job(upload, query, context, select_pages(query.pages, 1, 1), 1, None, weight)
        source = self.source_of(upload, context)
        with context.timing("render"):
            count = await self.workers.run(_renderer(upload).count_pages, source)
        numbers = select_pages(query.pages, count, self.config.max_pages)
        return Job(upload, query, context, numbers, count, source)

    def source_of(self, upload: Upload, context: RequestContext) -> Source:
        path = context.held.enter_context(in_memory_file(upload.data))
        return Source(path, upload.password, self.config.max_pixels)

    async def pages(self, job: Job) -> AsyncGenerator[Page, None]:
        """One document may use half of --max-pages-in-flight, so that it starves nobody."""
        reading: deque[asyncio.Task[Page]] = deque()
        admitted = asyncio.Event()
        try:
            for number in job.numbers:
                if len(reading) >= max(1, self.budget.capacity() // 2):
                    yield await reading.popleft()
                reading.append(asyncio.create_task(self._page(job, number, admitted)))
            while reading:
                yield await reading.popleft()
        finally:
            for task in reading:
                task.cancel()
                task.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def classify(self, data: bytes, pipeline: str, context: RequestContext) -> InferResult:
        weight = await self._weigh(data) or 1
        with context.timing("queue"):
            await self.budget.take(weight, self.config.queue_timeout)
        return await self._infer(pipeline, "CLASSES", data, Options(), context, weight)

    async def _page(self, job: Job, number: int, admitted: asyncio.Event) -> Page:
        try:
            with anyio.fail_after(job.context.remaining):
                return await self._read(job, number, admitted)
        except TimeoutError:
            raise self._out_of_time() from None
        except OcrError as error:
            if job.count > 1:
                error.args = (f"Page {number}: {error.detail}",)
            raise

    async def _read(self, job: Job, number: int, admitted: asyncio.Event) -> Page:
        context, query, weight = job.context, job.query, job.weight
        first = number == job.numbers[0]
        with context.timing("queue"):
            # Only a document's first page can be refused: once begun, it is read to its end.
            if not first:
                await admitted.wait()
            await self.budget.take(weight, self.config.queue_timeout if first else None)
            admitted.set()
        rendering = Rendering(job.upload.data, None)
        if job.source:
            try:
                with context.timing("render"):
                    render = _renderer(job.upload).render_page
                    rendering = await self.workers.run(
                        render, job.source, number, query.dpi, query.preview
                    )
            except BaseException:
                self.budget.give_back(weight)
                raise
        result = await self._infer(
            query.pipeline, "RESULT", rendering.image, query, context, weight
        )
        page = page_of(result)
        page.number, page.dpi = number, rendering.dpi or page.dpi
        if rendering.preview:
            page.extras |= {"preview": rendering.preview, "page_count": job.count}
        page.warnings[:0] = rendering.warnings
        context.pages += 1
        context.warnings.add(number, page.warnings)
        return page

    async def _infer(
        self,
        model: str,
        output: str,
        image: bytes,
        options: Options,
        context: RequestContext,
        weight: int,
    ) -> InferResult:
        """Returns `weight` to the budget, but only once Triton is done with the page.

        Triton cannot recall a page from an ensemble, so a caller who leaves frees nothing.
        """
        seconds = min(self.config.page_timeout, context.remaining)
        call = asyncio.create_task(
            self.pool.call(
                lambda backend: backend.infer(model, output, image, options, context, seconds),
                self.config.queue_timeout,
            )
        )
        call.add_done_callback(lambda _: self.budget.give_back(weight))
        call.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            with context.timing("triton"):
                return await asyncio.shield(call)
        except TimedOut:
            raise self._out_of_time(page=seconds == self.config.page_timeout) from None

    def _out_of_time(self, page: bool = False) -> TimedOut:
        what, limit = (
            ("page", self.config.page_timeout) if page else ("request", self.config.request_timeout)
        )
        return TimedOut(
            f"The {what} took over the limit of {limit:g} seconds (--{what}-timeout); "
            "send fewer or smaller pages."
        )

    async def _weigh(self, data: bytes) -> int | None:
        """From the header: how many pages an image counts as, or None if it may hold several."""

        def weigh() -> int | None:
            with open_image(data) as image:
                check_pixels(*image.size, self.config.max_pixels)
                if may_have_pages(image):
                    return None
                return 1 + image.width * image.height // _PIXELS_PER_PAGE

        return await anyio.to_thread.run_sync(weigh)


def _renderer(upload: Upload) -> ModuleType:
    return pdf if is_pdf(upload.data) else frames
