"""Reading the pages of an open document.

    async with open_document(service, InputFile(data), context) as document:
        async with aclosing(read_document(document, ReadOptions(pages="1-3"), context)) as pages:
            async for page in pages:
                ...

The context has the caller and the deadline. One open document may be read many times.
"""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack
from dataclasses import replace

import anyio
from anyio import to_thread
from tritonclient.grpc import InferResult

from ocrtet.system.cores import usable_cores
from ocrtet_client import InvalidOptions, OcrError, Page, PageWarning, Unavailable, UnknownPipeline
from ocrtet_client.options import PDF_TEXT
from ocrtet_client.page_ranges import select_pages
from ocrtet_client.triton import page_of
from ocrtet_document import pages
from ocrtet_document.links import add_links
from ocrtet_document.masked import masked_png, masked_preview
from ocrtet_document.pictures import embed_pictures
from ocrtet_document.regions import regions_of
from ocrtet_document.source import Rendering
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading.admission import WeightedSemaphore
from ocrtet_gateway.reading.document import OpenDocument
from ocrtet_gateway.reading.options import SMALLEST_PREVIEW, ReadOptions
from ocrtet_gateway.reading.service import PIXELS_PER_SLOT, abandon, slots_for
from ocrtet_gateway.triton.inference import Inference

log = logging.getLogger("ocrtet.gateway")

# These would fail every other page too, so on_error=skip does not skip them.
_NEVER_SKIPPED = (Unavailable, InvalidOptions, UnknownPipeline)


async def read_document(
    document: OpenDocument, options: ReadOptions, context: Context, numbers: Sequence[int] = ()
) -> AsyncGenerator[Page, None]:
    """Yield the chosen pages in order, reading several ahead. Closing it stops the reading.

    `numbers` takes the place of the option `pages`, and is not limited by --max-pages.
    """
    reader = _PageReader(document, options, context, numbers)
    ahead: deque[asyncio.Task[Page]] = deque()
    try:
        for number in reader.numbers:
            if len(ahead) >= reader.document_slots.capacity():
                yield await ahead.popleft()
            ahead.append(asyncio.create_task(reader.read_page(number)))
        while ahead:
            yield await ahead.popleft()
    finally:
        for task in ahead:
            abandon(task)


async def page_picture(
    document: OpenDocument, number: int, dpi: int | None, pipeline: str, context: Context
) -> bytes:
    """One page as a PNG. If the pipeline may mask, the page is read to learn what to black out."""
    may_redact = await document.service.may_redact(pipeline)
    options = ReadOptions(
        pages=str(number),
        dpi=dpi,
        pipeline=pipeline,
        preview=SMALLEST_PREVIEW,  # so that a single image is rendered too
        text_layer="auto" if may_redact else "ignore",
    )
    reader = _PageReader(document, options, context)
    with ExitStack() as slots:
        rendering = await reader.admit_and_render(number, slots)
        page = await reader.infer(number, rendering, slots) if may_redact else None
        return await to_thread.run_sync(masked_png, rendering, page)


class _PageReader:
    """One reading of a document, with the limits that keep it from starving other documents."""

    def __init__(
        self,
        document: OpenDocument,
        options: ReadOptions,
        context: Context,
        numbers: Sequence[int] = (),
    ) -> None:
        self._document, self._options, self._context = document, options, context
        self._service = service = document.service
        limit = service.config.max_pages
        self.numbers = numbers or select_pages(options.pages, document.page_count, limit)
        # One document may use at most half of --max-pages-in-flight, and half of the cores.
        self.document_slots = WeightedSemaphore(
            "pages", lambda: max(1, service.page_slots.capacity() // 2)
        )
        self._renderers = asyncio.Semaphore(max(1, usable_cores() // 2))
        self._first_page_admitted = asyncio.Event()
        self._unrendered = Rendering(document.file.data, None, document.image_size or (0, 0))

    async def read_page(self, number: int) -> Page:
        """Admit, render, infer and finish. `slots` holds what the page has been admitted to."""
        rendering = self._unrendered
        try:
            with anyio.fail_after(self._context.seconds_left), ExitStack() as slots:
                rendering = await self.admit_and_render(number, slots)
                page = await self.infer(number, rendering, slots)
        except TimeoutError:
            raise self._service.timeout_error(self._context) from None
        except OcrError as error:
            if self._document.page_count > 1:
                error.args = (f"Page {number}: {error.detail}",)
            if not self._may_skip(error):
                raise
            page, rendering = await self._skipped_page(rendering, error)
        return await self._finish(number, page, rendering)

    async def admit_and_render(self, number: int, slots: ExitStack) -> Rendering:
        """A page's size is known only to its renderer, so the page is first admitted as small.

        If it proves larger, it is only measured, and rendered once it has the slots for that size.
        """
        size = self._unrendered.size
        # Waiting for a renderer comes first, so that a slow document's queued pages hold no slots.
        async with self._renderers:
            while True:
                await self._admit(number, slots_for(size), slots)
                rendering = await self._render(number, slots_for(size) * PIXELS_PER_SLOT)
                if rendering.image:
                    self._first_page_admitted.set()
                    return rendering
                size = rendering.size

    async def infer(self, number: int, rendering: Rendering, slots: ExitStack) -> Page:
        options, timeout = self._options, self._service.config.page_timeout
        if rendering.pdf_text:
            options = options.model_copy(update={PDF_TEXT: rendering.pdf_text})
        page = Inference(
            options.ensemble, "RESULT", rendering.image, options, self._context, timeout
        )
        result = await self._service.infer(page, slots, begun=number != self.numbers[0])
        self._context.pages_read += 1
        return await to_thread.run_sync(_page_with_regions, result)

    async def _admit(self, number: int, count: int, slots: ExitStack) -> None:
        """Only a request's first page can be refused: what has begun is read to its end."""
        slots.close()  # two pages that each wait for more while holding some could deadlock
        caller, is_first = self._context.caller, number == self.numbers[0]
        timeout = self._service.config.queue_timeout if is_first and not caller.job_group else None
        with self._context.timing("queue"):
            if not is_first:
                await self._first_page_admitted.wait()
            slots.push(await self.document_slots.acquire(caller, count))
            slots.push(await self._service.page_slots.acquire(caller, count, timeout))

    async def _render(self, number: int, max_pixels: int) -> Rendering:
        """A page of over `max_pixels` comes back with its size and an empty `image`."""
        options, context = self._options, self._context
        if self._document.image_size and not options.preview:
            return self._unrendered  # a single image goes to Triton as it came
        how = options.dpi, options.preview, max_pixels, options.uses_embedded_text
        source = await self._document.source()
        try:
            with context.timing("render"):
                return await self._service.in_worker(context, pages.render, source, number, *how)
        except OcrError:
            self._first_page_admitted.set()  # with on_error=skip, the later pages go on
            raise

    def _may_skip(self, error: OcrError) -> bool:
        is_skippable = not isinstance(error, _NEVER_SKIPPED) and self._context.seconds_left > 0
        return is_skippable and self._options.on_error == "skip"

    async def _skipped_page(self, rendering: Rendering, error: OcrError) -> tuple[Page, Rendering]:
        """An empty page that says what went wrong, and what may be shown of its rendering."""
        log.warning("Request %s skips a page: %s", self._context.id, error.__cause__ or error)
        width, height = rendering.size
        page = Page(number=1, width=width, height=height, dpi=None, angle=0, text="", lines=[])
        page.warnings = [PageWarning(code="page_failed", detail=f"{error.detail} ({error.code})")]
        if await self._service.may_redact(self._options.ensemble, begun=True):
            # The masking step has not seen this page, so a preview would show everything.
            page.redactions, rendering = [], replace(rendering, preview=None)
        return page, rendering

    async def _finish(self, number: int, page: Page, rendering: Rendering) -> Page:
        """Add what only the gateway knows: the number, dpi, pictures, links and some warnings."""
        preview, side = rendering.preview, self._options.preview
        if page.redactions and side:
            preview = await to_thread.run_sync(masked_preview, rendering, page, side)
        if preview:
            page.extras |= {"preview": preview, "page_count": self._document.page_count}
            if rendering.pixel_aspect != 1:
                page.extras["pixel_aspect"] = rendering.pixel_aspect
        if self._options.figures == "embed":
            limit = self._service.config.max_pixels
            await to_thread.run_sync(embed_pictures, page, rendering.image, limit)
        if rendering.links:
            await to_thread.run_sync(add_links, page, rendering.links)
        page.number, page.dpi = number, rendering.dpi or page.dpi
        page.warnings[:0] = rendering.warnings
        self._context.warnings.add(number, page.warnings)
        return page


def _page_with_regions(result: InferResult) -> Page:
    """Regions are filled from the lines only now, so that what a user's step masked stays out."""
    page = page_of(result)
    if page.regions is not None:
        page.regions = regions_of(page)
    return page
