"""The one family of errors that steps, the gateway, the clients and the CLI share."""

from __future__ import annotations

import re
from http import HTTPStatus
from typing import Any, ClassVar

from pydantic import ValidationError

_TAGGED = re.compile(r"(?:^|(?<= ))\[([a-z][a-z0-9_]*)\] (.*)", re.DOTALL)


class OcrError(Exception):
    """A failure with a stable `code`. Its message names the cause and the remedy."""

    code: str = "internal_error"
    http_status: int = 500
    _by_code: ClassVar[dict[str, type[OcrError]]] = {}

    def __init_subclass__(cls) -> None:
        OcrError._by_code.setdefault(cls.code, cls)

    @property
    def detail(self) -> str:
        return str(self)

    def tagged(self) -> str:
        """Return the error as it appears in Triton's messages: `[code] detail`."""
        return f"[{self.code}] {self.detail}"

    def problem(self) -> dict[str, Any]:
        """Return the error as it is sent over REST: an RFC 9457 problem document."""
        return {
            "type": "about:blank",
            "title": HTTPStatus(self.http_status).phrase,
            "status": self.http_status,
            "code": self.code,
            "detail": self.detail,
        }

    @classmethod
    def from_code(cls, code: str, detail: str) -> OcrError:
        """Rebuild an error from its code. An unknown code, as from a user's step, gives `cls`."""
        error = (OcrError if code == OcrError.code else cls._by_code.get(code, cls))(detail)
        error.code = code
        return error

    @staticmethod
    def from_problem(problem: dict[str, Any]) -> OcrError:
        kind = BadInput if 400 <= problem["status"] < 500 else OcrError
        error = kind.from_code(problem["code"], problem["detail"])
        error.http_status = problem["status"]
        return error

    @classmethod
    def from_tagged(cls, message: str) -> OcrError | None:
        """Find `[code] detail` in a message, to which Triton may have added a prefix."""
        match = _TAGGED.search(message)
        return cls.from_code(match[1], match[2]) if match else None


class BadInput(OcrError):
    """The caller's fault: sending the same request again will not help."""

    code = "bad_input"
    http_status = 400


class EmptyFile(BadInput):
    code = "empty_file"


class InvalidOptions(BadInput):
    code = "invalid_options"


class UnknownPipeline(BadInput):
    code = "unknown_pipeline"
    http_status = 404


class UploadTooLarge(BadInput):
    code = "upload_too_large"
    http_status = 413


class ImageTooLarge(BadInput):
    code = "image_too_large"
    http_status = 413


class TooManyLines(BadInput):
    code = "too_many_lines"
    http_status = 413


class TooManyPages(BadInput):
    code = "too_many_pages"
    http_status = 413


class UnsupportedFormat(BadInput):
    code = "unsupported_format"
    http_status = 415


class DamagedFile(BadInput):
    code = "damaged_file"
    http_status = 422


class PasswordRequired(BadInput):
    code = "password_required"
    http_status = 422


class SignedDocument(BadInput):
    """The output would change a signed PDF, and so break its signature."""

    code = "signed_document"
    http_status = 422


class PageCrashed(BadInput):
    """The page crashed a step, and did so again when no other page was being read."""

    code = "page_crashed"
    http_status = 422


class JobNotFound(BadInput):
    """There is no such job or file for this key. It may have expired."""

    code = "job_not_found"
    http_status = 404


class NotFinished(BadInput):
    """A job's file has no result yet, or was canceled before it had one."""

    code = "not_finished"
    http_status = 409


class SourceChanged(BadInput):
    """A file in a job's `source` is gone, or is no longer the one that was read."""

    code = "source_changed"
    http_status = 409


class LocationRefused(BadInput):
    """The operator has not allowed a job's `source`, `target` or `webhook`."""

    code = "location_refused"
    http_status = 403


class IdempotencyConflict(BadInput):
    code = "idempotency_conflict"
    http_status = 422


class TooManyFiles(BadInput):
    code = "too_many_files"
    http_status = 413


class StoreFull(OcrError):
    """The store for jobs has reached its limit, or its disk is full."""

    code = "store_full"
    http_status = 507


class UploadTooSlow(BadInput):
    code = "upload_too_slow"
    http_status = 408


class TimedOut(BadInput):
    """The request needed more time than its deadline or the server's limit allows."""

    code = "timed_out"
    http_status = 408


class Unauthorized(OcrError):
    code = "unauthorized"
    http_status = 401


class Forbidden(OcrError):
    """The request names a host, or comes from a web page, that the server does not answer."""

    code = "forbidden"
    http_status = 403


class Unavailable(OcrError):
    """The service cannot answer now; the same request may succeed later."""

    code = "unavailable"
    http_status = 503
    retry_after: int | None = None
    """The seconds to wait before trying again, if the server said so."""


class Overloaded(Unavailable):
    code = "overloaded"
    http_status = 429


class EngineFailed(Unavailable):
    """Triton or one of its processes failed during a request, so no step could answer."""


class StepDied(EngineFailed):
    """A step's process has died, and has not been replaced yet."""

    retry_after = 6
    step = "a step"


class SharedMemoryFull(EngineFailed):
    """The page does not fit into the free space of /dev/shm."""

    retry_after = 6


class SetupError(OcrError):
    """A problem that the operator must fix, with weights, libraries, ports or configuration."""

    code = "setup_error"


def describe_invalid(error: ValidationError) -> str:
    """Describe the first problem that pydantic found, as in `lines.0.box: Field required`.

    The value is left out, because it may be a key or a document's text. The field's name is
    shortened, because the caller may have chosen it.
    """
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))[:80]
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {reason}" if field else reason
