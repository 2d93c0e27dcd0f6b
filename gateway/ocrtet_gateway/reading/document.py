"""Opening a file: telling its kind and counting its pages."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

from anyio import to_thread

from ocrtet_client.limits import check_pixels
from ocrtet_document import pages
from ocrtet_document.images.decoding import is_pdf, may_have_pages, open_image
from ocrtet_document.source import Source, in_memory_file
from ocrtet_gateway.config import Limits
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading.service import Service


@dataclass(frozen=True, slots=True)
class InputFile:
    data: bytes = field(repr=False)
    password: str | None = field(default=None, repr=False)
    """For a locked PDF."""


@dataclass(slots=True)
class OpenDocument:
    """A file whose pages can be read, until the block of `open_document` ends."""

    service: Service
    file: InputFile
    image_size: tuple[int, int] | None
    """Only for a single image. Other files' pages are measured as they are rendered."""
    _held: ExitStack
    _source: Source | None = None

    @property
    def page_count(self) -> int:
        return self._source.count if self._source else 1

    @property
    def is_pdf(self) -> bool:
        return is_pdf(self.file.data)

    async def source(self) -> Source:
        """The file for worker processes. A single image is copied there only when this asks."""
        if not self._source:
            source = await share_with_workers(self.file, self.service.config, self._held)
            self._source = replace(source, count=1)
        return self._source


@asynccontextmanager
async def open_document(
    service: Service, file: InputFile, context: Context
) -> AsyncIterator[OpenDocument]:
    """Count a file's pages, or raise `BadInput` if it cannot be opened."""
    size = None if is_pdf(file.data) else await single_image_size(file.data, service.config)
    with ExitStack() as held:
        source = None
        if not size:
            source = await share_with_workers(file, service.config, held)
            with context.timing("render"):
                source = await service.in_worker(context, pages.indexed, source)
        yield OpenDocument(service, file, size, held, source)


async def share_with_workers(file: InputFile, limits: Limits, held: ExitStack) -> Source:
    """Copy a file to memory that worker processes can read, until `held` is closed."""
    path = held.enter_context(in_memory_file())
    await to_thread.run_sync(path.write_bytes, file.data)
    return Source(path, file.password, limits.max_pixels, limits.max_upload_bytes)


async def single_image_size(data: bytes, limits: Limits) -> tuple[int, int] | None:
    """An image's width and height from its header, or None if it may have several pages."""

    def measure() -> tuple[int, int] | None:
        with open_image(data) as image:
            if may_have_pages(image):
                return None
            check_pixels(*image.size, limits.max_pixels)
            return image.size

    return await to_thread.run_sync(measure)
