"""What the drop-in APIs share."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TypeVar

from anyio import to_thread
from fastapi.responses import Response
from pydantic import BaseModel, ValidationError

from ocrtet_client import BadInput
from ocrtet_client.errors import describe_invalid
from ocrtet_client.limits import check_bytes
from ocrtet_gateway.http.call import Call
from ocrtet_gateway.http.files import file_from_text

ANY_TEXT = 1e-6
"""The `min_confidence` of a caller who names none. Their programs never see our warnings, so no
text is left out for its confidence. With 0, boxes that hold no text would be returned too."""

_Body = TypeVar("_Body", bound=BaseModel)
_OTHER_FIELDS_BYTES = 4096


async def receive_json(call: Call, kind: type[_Body]) -> _Body:
    """The body has room for the base64 of the largest file. `file_from_json` checks that file."""
    body = await call.body(call.config.max_upload_bytes // 3 + _OTHER_FIELDS_BYTES)
    try:
        return await to_thread.run_sync(kind.model_validate_json, body)
    except ValidationError as error:
        raise BadInput(f"The body is not valid ({describe_invalid(error)}).") from None


async def file_from_json(text: str, call: Call) -> bytes:
    data = await file_from_text(text, call)
    check_bytes(len(data), call.config.max_upload_bytes)
    return data


async def json_response(reply: object, headers: Mapping[str, str] | None = None) -> Response:
    # json.dumps would hold the GIL for all of a long document.
    chunks = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).iterencode(reply)
    content = await to_thread.run_sync(lambda: "".join(chunks).encode())
    return Response(content, headers=headers, media_type="application/json")
