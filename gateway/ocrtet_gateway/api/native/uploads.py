"""How files are sent to our own routes: as fields of a multipart form, or as the whole body."""

from __future__ import annotations

from ocrtet.system.text_files import decode_text
from ocrtet_client import BadInput
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.http.call import Call
from ocrtet_gateway.http.forms import is_multipart
from ocrtet_gateway.http.openapi import BINARY, form
from ocrtet_gateway.reading.document import InputFile

PASSWORD = {
    "type": "string",
    "format": "password",
    "example": "",  # without an example, /docs fills the field with asterisks and sends them
    "description": "For a locked PDF.",
}
FILE_BODIES = form(["file"], file=BINARY, password=PASSWORD) | {"application/octet-stream": BINARY}
_SCHEMA = BINARY | {"description": "A schema of your own, as YAML or JSON."}
EXTRACT_BODIES = FILE_BODIES | form(["file"], file=BINARY, password=PASSWORD, schema=_SCHEMA)
RESULT_BODIES = form(
    ["result"],
    result=BINARY | {"description": "The reply of `/ocr`, as JSON or NDJSON."},
    file=BINARY | {"description": "The file that was read. Only `format=pdf` needs it."},
    password=PASSWORD,
)


async def receive_file(call: Call) -> InputFile:
    fields = await _receive_fields(call, "file")
    return InputFile(fields["file"], _password(call, fields))


async def receive_file_and_schema(call: Call) -> tuple[InputFile, str]:
    fields = await _receive_fields(call, "file", "schema")
    schema = decode_text(fields.get("schema", b""), "The schema", BadInput)
    return InputFile(fields["file"], _password(call, fields)), schema


async def receive_result(call: Call) -> tuple[bytes, InputFile | None]:
    """A stored result, and the file that was read if that came too."""
    fields = await _receive_fields(call, "result", "file")
    file = InputFile(fields["file"], _password(call, fields)) if fields.get("file") else None
    return fields["result"], file


async def _receive_fields(call: Call, required: str, *optional: str) -> dict[str, bytes]:
    """A body that is no form is the `required` field. --max-upload-bytes applies to each field."""
    if not is_multipart(call.request.headers):
        return {required: await call.body()}
    limit = call.config.max_upload_bytes
    fields = await call.form(extra_bytes=len(optional) * limit)
    if required not in fields:
        example = "page.png" if required == "file" else "reply.json"
        raise BadInput(
            f"The form has no field `{required}`; send it as in: curl -F {required}=@{example}"
        )
    if unknown := sorted(fields.keys() - {required, *optional, "password"}):
        raise BadInput(f"Unknown form field {unknown[0][:40]!r}; options go in the query string.")
    check_bytes(max(map(len, fields.values())), limit)
    return fields


def password_in_header(call: Call) -> str | None:
    header = call.request.headers.get("x-pdf-password", "").encode("latin-1")
    return header.decode(errors="replace") or None


def _password(call: Call, fields: dict[str, bytes]) -> str | None:
    return fields.get("password", b"").decode(errors="replace") or password_in_header(call)
