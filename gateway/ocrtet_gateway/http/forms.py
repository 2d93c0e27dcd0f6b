"""Multipart and URL-encoded forms. They are parsed in chunks, so that other threads get the GIL."""

from __future__ import annotations

from io import BytesIO
from threading import Event
from typing import cast
from urllib.parse import unquote_to_bytes

from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.datastructures import Headers

from ocrtet_client import BadInput

_MULTIPART, _URL_ENCODED = "multipart/form-data", "application/x-www-form-urlencoded"
_MAX_FIELDS = 32
_CHUNK_BYTES = 256 << 10


def is_multipart(headers: Headers) -> bool:
    return headers.get("content-type", "").lower().startswith(_MULTIPART)


def parse_form(headers: Headers, body: bytes) -> dict[str, bytes]:
    """Any body that is not multipart is taken as URL-encoded, and its empty fields are left out."""
    try:
        fields = _fields(headers, body)
    except (ValueError, LookupError) as error:
        raise BadInput(f"The form is malformed ({str(error)[:200]}); send it again.") from None
    if not is_multipart(headers):
        fields = [(_unquote(name), _unquote(value)) for name, value in fields if value]
    form = {name.decode(errors="replace"): value for name, value in fields}
    if len(form) < len(fields):
        raise BadInput("The form repeats a field; send one file per request.")
    return form


def _fields(headers: Headers, body: bytes) -> list[tuple[bytes, bytes]]:
    fields: list[tuple[bytes, bytes]] = []

    ended = Event()

    def add(part: Field | File) -> None:
        if len(fields) >= _MAX_FIELDS:
            raise ValueError("too many fields")
        value = cast(BytesIO, part.file_object).getvalue() if isinstance(part, File) else part.value
        fields.append((part.field_name or b"", value or b""))

    parser = FormParser(
        _MULTIPART if is_multipart(headers) else _URL_ENCODED,
        on_field=add,
        on_file=add,
        on_end=ended.set,
        boundary=parse_options_header(headers.get("content-type"))[1].get(b"boundary"),
        config={"MAX_MEMORY_FILE_SIZE": len(body)},  # so that no upload is written to a disk
    )
    for start in range(0, len(body), _CHUNK_BYTES):
        parser.write(body[start : start + _CHUNK_BYTES])
    parser.finalize()
    if not ended.is_set():
        raise ValueError("it ends before its last boundary")
    return fields


def _unquote(text: bytes) -> bytes:
    chunks, start = [], 0
    while start < len(text):
        # A chunk ends before any %XX that it would cut in two.
        escape = text.find(b"%", start + _CHUNK_BYTES - 2, start + _CHUNK_BYTES)
        end = escape if escape >= 0 else start + _CHUNK_BYTES
        chunks.append(unquote_to_bytes(text[start:end].replace(b"+", b" ")))
        start = end
    return b"".join(chunks)
