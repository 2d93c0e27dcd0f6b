"""The body of POST /jobs: a form of any number of files, JSON, or one file as it is.

Each file is stored as it arrives, so memory does not grow with the size of a job.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from typing import TYPE_CHECKING, Any

import anyio
from anyio import to_thread
from pydantic import BaseModel, Field, ValidationError

from ocrtet.system.text_files import decode_text
from ocrtet_client import BadInput, UploadTooLarge
from ocrtet_client.errors import describe_invalid
from ocrtet_client.formats import Format
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.api.native.uploads import PASSWORD, password_in_header
from ocrtet_gateway.http.call import Call
from ocrtet_gateway.http.forms import FormReader, Part, is_multipart
from ocrtet_gateway.http.openapi import BINARY, form

if TYPE_CHECKING:
    from ocrtet_gateway.jobs.submission import Submission

_WRITES_AT_ONCE = 16
_MAX_UNWRITTEN_BYTES = 32 << 20
_MAX_FIELD_BYTES = 64 << 10
_MAX_NAME_BYTES = 1024


class JobFields(BaseModel, extra="forbid"):
    source: str | None = Field(
        default=None, description="A folder or S3 prefix that the operator has allowed."
    )
    target: str | None = Field(default=None, description="Where to write the results.")
    formats: list[Format] = Field(
        default=[], description="The formats to write to the `target`, or that will be fetched."
    )
    schema_text: str | None = Field(
        default=None, alias="schema", description="Asks for fields, as from /extract."
    )
    webhook: str | None = Field(default=None, description="A URL to call when the job has ended.")
    password: str | None = Field(default=None, repr=False, description="For locked PDFs.")


_FIELD_NAMES = [field.alias or name for name, field in JobFields.model_fields.items()]
_TEXT = {"type": "string", "example": ""}
JOB_BODIES = form(
    ["file"],
    file={"type": "array", "items": BINARY},
    formats=_TEXT | {"description": "As in `markdown,pdf`."},
    target=_TEXT,
    schema=_TEXT,
    webhook=_TEXT,
    password=PASSWORD,
) | {"application/json": JobFields.model_json_schema()}


async def receive_job(call: Call, submission: Submission) -> JobFields:
    """Store the body's files in `submission`, and return its other fields."""
    if is_multipart(call.request.headers):
        fields = await _FormUpload(call, submission).receive()
    else:
        fields = await _receive_plain(call, submission)
    fields.password = fields.password or password_in_header(call)
    return fields


async def _receive_plain(call: Call, submission: Submission) -> JobFields:
    body = await call.body()
    is_json = "json" in call.request.headers.get("content-type", "")
    if (text := body[:_MAX_FIELD_BYTES].removeprefix(b"\xef\xbb\xbf")).lstrip()[
        :1
    ] == b"{" or is_json:
        with _naming_the_field():
            return JobFields.model_validate_json(text)
    if body:
        await submission.store_file(submission.add_file(b"0", len(body)), body)
    return JobFields()


class _FormUpload:
    def __init__(self, call: Call, submission: Submission) -> None:
        self._call, self._submission = call, submission
        self._fields: dict[str, Any] = {}
        self._writes: dict[asyncio.Task[None], int] = {}
        """With the bytes that each holds."""
        self._files = 0
        self._unfinished_bytes = 0
        """Of the part that is still arriving."""

    async def receive(self) -> JobFields:
        call, reader = self._call, FormReader(self._call.request.headers)
        # A form's own lines may be half of it, if its files are tiny.
        self._submission.check_room(call.declared_bytes // 2)
        try:
            async with aclosing(call.chunks(call.request.stream())) as chunks:
                async for chunk in chunks:
                    call.hold(len(chunk))
                    await self._take(await to_thread.run_sync(reader.write, chunk), len(chunk))
            await self._take(reader.finish(), 0)
            while self._writes:
                await self._wait_for_a_write()
        finally:
            with anyio.CancelScope(shield=True):  # or they would write after the clean-up
                await asyncio.gather(*self._writes, return_exceptions=True)
        with _naming_the_field():
            return JobFields.model_validate(self._fields)

    async def _take(self, parts: list[Part], arrived: int) -> None:
        self._unfinished_bytes = arrived if parts else self._unfinished_bytes + arrived
        self._check_size(self._unfinished_bytes - arrived - _MAX_FIELD_BYTES)
        for part in parts:
            if part.name != b"file":
                self._add_field(part)
                continue
            self._check_size(len(part.value))
            name = part.file_name or b"%d" % self._files
            if len(name) > _MAX_NAME_BYTES:
                raise BadInput(f"File {self._files} has a name of over 1,024 bytes; rename it.")
            index = self._submission.add_file(name, len(part.value))
            storing = asyncio.create_task(self._submission.store_file(index, part.value))
            self._writes[storing], self._files = len(part.value), self._files + 1
            while len(self._writes) >= _WRITES_AT_ONCE or self._unwritten() > _MAX_UNWRITTEN_BYTES:
                await self._wait_for_a_write()
        self._call.hold_only(self._unfinished_bytes + self._unwritten())

    def _unwritten(self) -> int:
        return sum(self._writes.values())

    async def _wait_for_a_write(self) -> None:
        done, _ = await asyncio.wait(self._writes, return_when=asyncio.FIRST_COMPLETED)
        for write in done:
            del self._writes[write]
            write.result()

    def _check_size(self, size: int) -> None:
        try:
            check_bytes(size, self._call.config.max_upload_bytes)
        except UploadTooLarge as error:
            raise UploadTooLarge(f"File {self._files}, counted from 0: {error.detail}") from None

    def _add_field(self, part: Part) -> None:
        name = part.name.decode(errors="replace")
        value: Any = decode_text(part.value, f"The form field {name[:40]!r}", BadInput)
        if name not in _FIELD_NAMES:
            raise BadInput(
                f"Unknown form field {name[:40]!r}; files go in `file`, and options in the query."
            )
        if name == "formats":
            named = (word.strip("[]\"'") for word in value.replace(",", " ").split())
            value = list(dict.fromkeys([*self._fields.pop(name, []), *filter(None, named)]))
        if name in self._fields or len(str(value)) > _MAX_FIELD_BYTES:
            raise BadInput(f"The form field {name!r} is too long, or is given twice.")
        if value:
            self._fields[name] = value


@contextmanager
def _naming_the_field() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise BadInput(
            f"The job is not valid ({describe_invalid(error)}); its fields are "
            f"{', '.join(_FIELD_NAMES)}, and options go in the query string."
        ) from None
