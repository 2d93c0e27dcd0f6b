"""Errors as HTTP responses."""

from __future__ import annotations

import logging
import traceback
from http import HTTPStatus

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from ocrtet_client import BadInput, OcrError, PageCrashed, TimedOut, Unauthorized, Unavailable
from ocrtet_gateway.context import RequestContext

log = logging.getLogger("ocrtet.gateway")

_RETRY_AFTER = "2"


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    code: str = Field(description="Stable, for programs to act on.")
    detail: str = Field(description="The cause and the remedy.")


def as_ocr_error(error: Exception, context: RequestContext) -> OcrError:
    """Unexpected failures go to the log in full, and to the caller in brief."""
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        known: OcrError = BadInput(f"{error.detail.rstrip('.')}; /docs describes the routes.")
        known.code, known.http_status = status.name.lower(), status.value
    elif isinstance(error, OcrError):
        known = error
    else:
        known = OcrError(f"The gateway failed; its log has the cause under request {context.id}.")
    if known.http_status == 500:
        cause = error.__cause__ if known is error else "".join(traceback.format_exception(error))
        log.error("Request %s failed: %s", context.id, cause or error)
    # These are 4xx so that nobody sends the page again, but it is the server that fell short.
    ours = known.http_status >= 500 or isinstance(known, (Unavailable, TimedOut, PageCrashed))
    context.code, context.fault = known.code, "server" if ours else "caller"
    return known


def problem_response(error: OcrError, path: str, context: RequestContext) -> Response:
    headers = {}
    if isinstance(error, Unavailable):
        headers["Retry-After"] = _RETRY_AFTER
    if isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = 'Basic realm="ocrtet"' if is_docs(path) else "Bearer"
    if path.startswith("/compat/paddlex/"):
        status = 422 if error.http_status in (400, 415) else error.http_status
        body = {"logId": context.id, "errorCode": status, "errorMsg": error.detail}
        return JSONResponse(body, status, headers)
    return JSONResponse(error.problem(), error.http_status, headers, "application/problem+json")


def is_docs(path: str) -> bool:
    return path in ("/docs", "/openapi.json")
