"""Errors as the caller sees them."""

from __future__ import annotations

import json
import logging
import traceback
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ocrtet_client import BadInput, OcrError, PageCrashed, TimedOut, Unauthorized, Unavailable

log = logging.getLogger("ocrtet.gateway")

_RETRY_AFTER_SECONDS = 2


def as_ocr_error(error: Exception, request_id: str) -> OcrError:
    """Unexpected failures go to the log in full, and to the caller in brief."""
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        known: OcrError = BadInput(f"{error.detail.rstrip('.')}; /docs describes the routes.")
        known.code, known.http_status = status.name.lower(), status.value
    elif isinstance(error, OcrError):
        known = error
    else:
        known = OcrError(f"The gateway failed; its log has the cause under request {request_id}.")
    if known.http_status == 500:
        cause = error.__cause__ if known is error else "".join(traceback.format_exception(error))
        log.error("Request %s failed: %s", request_id, cause or error)
    return known


def is_servers_fault(error: OcrError) -> bool:
    # These have a 4xx status to keep callers from retrying at once, and not to blame them.
    return error.http_status >= 500 or isinstance(error, (Unavailable, TimedOut, PageCrashed))


def error_headers(error: Exception) -> dict[str, str]:
    """The headers that go with an error in every API."""
    if isinstance(error, Unavailable):
        return {"Retry-After": str(_RETRY_AFTER_SECONDS)}
    if isinstance(error, Unauthorized):
        return {"WWW-Authenticate": "Bearer"}
    return dict(error.headers or {}) if isinstance(error, HTTPException) else {}


def problem_response(error: OcrError, request: Request) -> Response:
    """An RFC 9457 problem document."""
    return JSONResponse(error.problem(), error.http_status, media_type="application/problem+json")


def error_row(error: OcrError) -> bytes:
    """The last line of an NDJSON stream that fails after its status has been sent."""
    row = json.dumps({"error": error.problem()}, ensure_ascii=False, separators=(",", ":"))
    return row.encode() + b"\n"
