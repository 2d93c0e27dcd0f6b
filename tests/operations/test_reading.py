"""`read_document` on the shared Triton, with no HTTP server."""

import asyncio
import time

import pytest

from ocrtet_client import TimedOut
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading import read, service
from ocrtet_gateway.reading.document import InputFile, open_document
from ocrtet_gateway.reading.options import ReadOptions
from ocrtet_gateway.triton.pool import TritonPool
from support.drawing import document, sentences

TEXTS = sentences(4, words=2)


def with_document(server, work):
    """Give `await work(document)` for a PDF of TEXTS, and check that it leaves no slot taken."""

    async def run():
        shared = service.Service(GatewayConfig(queue_timeout=60), TritonPool([server.grpc]))
        file = InputFile(document(TEXTS))
        async with shared.pool.running(), open_document(shared, file, Context()) as opened:
            result = await work(opened)
        assert (shared.page_slots.used, shared.page_slots.waiting) == (0, 0)
        return result

    return asyncio.run(run())


async def texts(opened, context, **options):
    return [page.text async for page in read.read_document(opened, ReadOptions(**options), context)]


def test_one_open_document_is_read_in_parts_each_with_its_own_deadline(server):
    async def work(opened):
        first, rest = Context(), Context(deadline=time.monotonic() + 300)
        found = await texts(opened, first, pages="1")
        with pytest.raises(TimedOut, match="--request-timeout"):
            await texts(opened, Context(deadline=time.monotonic()), pages="2", on_error="skip")
        found += await texts(opened, rest, pages="2-")
        return opened.page_count, found, first.pages_read, rest.pages_read

    assert with_document(server, work) == (4, TEXTS, 1, 3)


def test_a_large_page_is_measured_and_then_holds_several_slots(server, monkeypatch):
    for module in (read, service):
        monkeypatch.setattr(module, "PIXELS_PER_SLOT", 30_000)  # a page has 640 x 160

    async def work(opened):
        reading, most = asyncio.create_task(texts(opened, Context(), pages="1")), 0
        while not reading.done():
            most = max(most, opened.service.page_slots.used)
            await asyncio.sleep(0)
        return reading.result(), most

    assert with_document(server, work) == (TEXTS[:1], 4)
