"""Multipart and URL-encoded forms. They are parsed in chunks, so that other threads get the GIL."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import Event
from typing import NamedTuple, cast
from urllib.parse import unquote_to_bytes

from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.datastructures import Headers

from ocrtet_client import BadInput

_MULTIPART, _URL_ENCODED = "multipart/form-data", "application/x-www-form-urlencoded"
_MAX_FIELDS = 32
_NAME_ESCAPE = re.compile(rb"%(22|0A|0D)")  # all that browsers and curl escape in a file's name
_CHUNK_BYTES = 256 << 10


def is_multipart(headers: Headers) -> bool:
    return headers.get("content-type", "").lower().startswith(_MULTIPART)


class Part(NamedTuple):
    name: bytes
    value: bytes
    file_name: bytes


class FormReader:
    """Takes a form chunk by chunk. Any body that is not multipart is taken as URL-encoded."""

    def __init__(self, headers: Headers, max_parts: float = math.inf) -> None:
        self._parts: list[Part] = []
        self._left, self._ended = max_parts, Event()
        with _as_bad_input():
            self._parser = FormParser(
                _MULTIPART if is_multipart(headers) else _URL_ENCODED,
                on_field=self._add,
                on_file=self._add,
                on_end=self._ended.set,
                boundary=parse_options_header(headers.get("content-type"))[1].get(b"boundary"),
                config={"MAX_MEMORY_FILE_SIZE": sys.maxsize},  # no upload goes to a temporary file
            )

    def write(self, data: bytes) -> list[Part]:
        """Return the parts that `data` completes."""
        with _as_bad_input():
            for start in range(0, len(data), _CHUNK_BYTES):
                self._parser.write(data[start : start + _CHUNK_BYTES])
        parts, self._parts = self._parts, []
        return parts

    def finish(self) -> list[Part]:
        with _as_bad_input():
            self._parser.finalize()
            if not self._ended.is_set():
                raise ValueError("it ends before its last boundary")
        return self._parts

    def _add(self, part: Field | File) -> None:
        if (left := self._left - 1) < 0:
            raise ValueError("too many fields")
        self._left, name = left, part.field_name or b""
        if isinstance(part, File):
            value = cast(BytesIO, part.file_object).getvalue()
            file_name = _NAME_ESCAPE.sub(lambda x: unquote_to_bytes(x[0]), part.file_name or b"")
            self._parts.append(Part(name, value, file_name))
        else:
            self._parts.append(Part(name, part.value or b"", b""))


def parse_form(headers: Headers, body: bytes) -> dict[str, bytes]:
    """A URL-encoded form's empty fields are left out."""
    reader = FormReader(headers, _MAX_FIELDS)
    fields = [(part.name, part.value) for part in (*reader.write(body), *reader.finish())]
    if not is_multipart(headers):
        fields = [(_unquote(name), _unquote(value)) for name, value in fields if value]
    form = {name.decode(errors="replace"): value for name, value in fields}
    if len(form) < len(fields):
        raise BadInput("The form repeats a field; send one file per request, or several to /jobs.")
    return form


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError) as error:
        raise BadInput(f"The form is malformed ({str(error)[:200]}); send it again.") from None


def _unquote(text: bytes) -> bytes:
    chunks, start = [], 0
    while start < len(text):
        # A chunk ends before any %XX that it would cut in two.
        escape = text.find(b"%", start + _CHUNK_BYTES - 2, start + _CHUNK_BYTES)
        end = escape if escape >= 0 else start + _CHUNK_BYTES
        chunks.append(unquote_to_bytes(text[start:end].replace(b"+", b" ")))
        start = end
    return b"".join(chunks)
