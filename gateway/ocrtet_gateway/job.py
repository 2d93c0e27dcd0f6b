"""One request's document, and its share of the gateway."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field

from ocrtet.system.cores import usable_cores
from ocrtet_document.images.decoding import is_pdf
from ocrtet_document.source import Source
from ocrtet_gateway.admission import Budget
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.http.query import OcrQuery
from ocrtet_gateway.http.uploads import Upload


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
    size: tuple[int, int] = (0, 0)
    """A lone image's. Other pages are measured one by one."""

    @property
    def is_pdf(self) -> bool:
        return is_pdf(self.upload.data)


@dataclass(slots=True)
class Share:
    """What one document may use at once, so that it starves nobody."""

    pages: Budget
    renderers: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(max(1, usable_cores() // 2))
    )
    admitted: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once its first page has room."""
