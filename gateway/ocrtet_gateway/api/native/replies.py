"""A document as a reply, whole or page by page."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing

from anyio import to_thread
from fastapi.responses import Response
from starlette.types import Receive, Scope, Send

from ocrtet_client import Page
from ocrtet_client.formats import FORMATS, Format
from ocrtet_document.export.registry import encode_page

MEDIA_TYPES = [format.media_type for format in FORMATS.values()]


def file_response(content: bytes, format: Format, headers: dict[str, str]) -> Response:
    info = FORMATS[format]
    if info.binary:  # without this header, /docs takes the reply for text and corrupts it
        headers |= {"Content-Disposition": f'attachment; filename="result.{info.suffix}"'}
    return Response(content, headers=headers, media_type=info.media_type)


class PageStream(Response):
    """NDJSON, with each page sent when it is ready.

    The status is sent only with the first page, so that an early error still gets its own.
    Starlette's StreamingResponse sends it at once, and may take an OSError for a disconnect.
    """

    media_type = FORMATS["ndjson"].media_type

    def __init__(self, pages: AsyncGenerator[Page, None], headers: Mapping[str, str]) -> None:
        self.status_code, self.background, self._pages = 200, None, pages
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False
        async with aclosing(self._pages) as pages:
            async for page in pages:
                row = await to_thread.run_sync(encode_page, "ndjson", page)
                if not has_started:
                    await send(
                        {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                    )
                    has_started = True
                await send({"type": "http.response.body", "body": row, "more_body": True})
        await send({"type": "http.response.body"})
