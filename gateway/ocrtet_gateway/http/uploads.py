"""Take a request's body, within the limits of size and time."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator, AsyncIterable
from dataclasses import dataclass
from urllib.parse import parse_qsl

import anyio
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from ocrtet_client import BadInput, UploadTooSlow
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.admission import Budget
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import RequestContext

_SLOWEST_RATE = 16_000  # bytes a second
_FORM_OVERHEAD = 4096  # a multipart envelope is not held against the file
_MOST_FIELDS = 32


@dataclass(frozen=True, slots=True)
class Upload:
    data: bytes
    password: str | None = None


class Uploads:
    def __init__(self, config: GatewayConfig) -> None:
        self.budget = Budget("bytes", lambda: config.max_bytes_in_flight)
        self._config = config

    async def file(self, request: Request) -> Upload:
        """The field `file` of a multipart form, or else the whole body."""
        password = request.headers.get("x-pdf-password")
        if password is not None:
            password = password.encode("latin-1").decode(errors="replace")
        if not _is_multipart(request):
            return Upload(await self.body(request), password)
        fields = await self.form(request)
        if "file" not in fields:
            raise BadInput("The form has no field `file`; send it as in: curl -F file=@page.png")
        if unknown := sorted(fields.keys() - {"file", "password"}):
            raise BadInput(
                f"Unknown form field {unknown[0][:40]!r}; options go in the query string."
            )
        if "password" in fields:
            password = fields["password"].decode(errors="replace")
        check_bytes(len(fields["file"]), self._config.max_upload_bytes)
        return Upload(fields["file"], password)

    async def form(self, request: Request) -> dict[str, bytes]:
        body = await self.body(request)
        try:
            if _is_multipart(request):
                pairs = await _multipart_fields(request, body)
            else:
                texts = parse_qsl(body.decode("latin-1"), max_num_fields=_MOST_FIELDS)
                pairs = [(name, value.encode()) for name, value in texts]
        except (MultiPartException, ValueError, LookupError) as error:
            raise BadInput(f"The form is malformed ({error}); send it again.") from None
        if len(dict(pairs)) < len(pairs):
            raise BadInput("The form repeats a field; send one file a request.")
        return dict(pairs)

    async def body(self, request: Request) -> bytes:
        declared = request.headers.get("content-length", "")
        size = int(declared) if declared.isdecimal() else 0
        spare = _FORM_OVERHEAD if _is_multipart(request) else 0
        return await self.collect(request.stream(), size, request.state.context, spare)

    async def collect(
        self, stream: AsyncIterable[bytes], declared: int, context: RequestContext, spare: int = 0
    ) -> bytes:
        config = self._config
        check_bytes(declared - spare, config.max_upload_bytes)
        # Wait for capacity, but count only what has arrived: a declared size blocks nobody.
        with context.timing("queue"):
            await self.budget.take(declared, config.queue_timeout)
        self.budget.give_back(declared)
        chunks: list[bytes] = []
        size, started = 0, time.monotonic()
        context.held.callback(lambda: self.budget.give_back(size))
        with context.timing("upload"), anyio.move_on_after(config.upload_timeout) as timer:
            async for chunk in stream:
                check_bytes(size + len(chunk) - spare, config.max_upload_bytes)
                self.budget.take_now(len(chunk), held=size)
                chunks.append(chunk)
                size += len(chunk)
                lag = max(0.0, time.monotonic() - started - size / _SLOWEST_RATE)
                timer.deadline = anyio.current_time() + config.upload_timeout - lag
        if timer.cancelled_caught:
            raise UploadTooSlow(
                f"The upload stalled or lagged for {config.upload_timeout:g} seconds "
                "(--upload-timeout); send it again over a faster connection."
            )
        context.deadline = time.monotonic() + config.request_timeout
        return b"".join(chunks)


def _is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


async def _multipart_fields(request: Request, body: bytes) -> list[tuple[str, bytes]]:
    async def whole() -> AsyncGenerator[bytes, None]:
        yield body

    parser = MultiPartParser(
        request.headers, whole(), max_files=2, max_fields=_MOST_FIELDS, max_part_size=len(body)
    )
    parser.spool_max_size = len(body)  # nothing is stored, not even in a temporary file
    form = await parser.parse()
    try:
        return [
            (name, await value.read() if isinstance(value, UploadFile) else _field_bytes(value))
            for name, value in form.multi_items()
        ]
    finally:
        await form.close()


def _field_bytes(value: str) -> bytes:
    """A part with no file name arrives as text; Starlette reads binary data as Latin-1."""
    return value.encode("latin-1" if "\0" in value and max(value) <= "\xff" else "utf-8")
