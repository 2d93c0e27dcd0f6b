"""Forms to their fields, in a thread. A body goes in pieces, so that others get the GIL between."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from ocrtet_client import BadInput

_MOST_FIELDS = 32
_PIECE = 256 << 10


def is_multipart(headers: Headers) -> bool:
    return headers.get("content-type", "").lower().startswith("multipart/form-data")


def parse_form(headers: Headers, body: bytes) -> dict[str, bytes]:
    try:
        pairs = asyncio.run(_multipart(headers, body)) if is_multipart(headers) else _encoded(body)
    except (MultiPartException, ValueError, LookupError) as error:
        raise BadInput(f"The form is malformed ({error}); send it again.") from None
    if len(dict(pairs)) < len(pairs):
        raise BadInput("The form repeats a field; send one file a request.")
    return dict(pairs)


async def _multipart(headers: Headers, body: bytes) -> list[tuple[str, bytes]]:
    async def pieces() -> AsyncGenerator[bytes, None]:
        for start in range(0, len(body), _PIECE):
            yield body[start : start + _PIECE]

    parser = MultiPartParser(
        headers, pieces(), max_files=2, max_fields=_MOST_FIELDS, max_part_size=len(body)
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
    try:
        return value.encode("latin-1" if "\0" in value else "utf-8")
    except UnicodeEncodeError:
        return value.encode()


def _encoded(body: bytes) -> list[tuple[str, bytes]]:
    """application/x-www-form-urlencoded. Fields with no value are left out."""
    if len(fields := body.split(b"&", _MOST_FIELDS)) > _MOST_FIELDS:
        raise ValueError("too many fields")
    pairs = (field.partition(b"=") for field in fields)
    return [(_unquoted(k).decode(errors="replace"), _unquoted(v)) for k, _, v in pairs if v]


def _unquoted(text: bytes) -> bytes:
    pieces, start = [], 0
    while start < len(text):
        escape = text.find(b"%", start + _PIECE - 2, start + _PIECE)  # never cut one in two
        end = escape if escape >= 0 else start + _PIECE
        pieces.append(unquote_to_bytes(text[start:end].replace(b"+", b" ")))
        start = end
    return b"".join(pieces)
