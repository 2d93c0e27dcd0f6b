"""ocrtet's contract as types, and clients for its REST and gRPC interfaces."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ocrtet_client.errors import (
    BadInput,
    DamagedFile,
    EmptyFile,
    Forbidden,
    IdempotencyConflict,
    ImageTooLarge,
    InvalidOptions,
    JobNotFound,
    LocationRefused,
    NotFinished,
    OcrError,
    Overloaded,
    PageCrashed,
    PasswordRequired,
    SetupError,
    SignedDocument,
    SourceChanged,
    StoreFull,
    TimedOut,
    TooManyFiles,
    TooManyLines,
    TooManyPages,
    Unauthorized,
    Unavailable,
    UnknownPipeline,
    UnsupportedFormat,
    UploadTooLarge,
    UploadTooSlow,
)
from ocrtet_client.exports import Export, WarningSummary
from ocrtet_client.fields import Extraction, Value
from ocrtet_client.jobs import Job, JobFile
from ocrtet_client.options import Options
from ocrtet_client.results import (
    Box,
    Cell,
    Classification,
    Document,
    Label,
    Line,
    Page,
    PageWarning,
    Region,
    Word,
)

if TYPE_CHECKING:
    from ocrtet_client.grpc import AsyncGrpcClient as AsyncGrpcClient
    from ocrtet_client.grpc import GrpcClient as GrpcClient
    from ocrtet_client.rest import AsyncClient, Client

# The gRPC clients are left out, so that `import *` works without their extra.
__all__ = [
    "AsyncClient",
    "BadInput",
    "Box",
    "Cell",
    "Classification",
    "Client",
    "DamagedFile",
    "Document",
    "EmptyFile",
    "Export",
    "Extraction",
    "Forbidden",
    "IdempotencyConflict",
    "ImageTooLarge",
    "InvalidOptions",
    "Job",
    "JobFile",
    "JobNotFound",
    "Label",
    "Line",
    "LocationRefused",
    "NotFinished",
    "OcrError",
    "Options",
    "Overloaded",
    "Page",
    "PageCrashed",
    "PageWarning",
    "PasswordRequired",
    "Region",
    "SetupError",
    "SignedDocument",
    "SourceChanged",
    "StoreFull",
    "TimedOut",
    "TooManyFiles",
    "TooManyLines",
    "TooManyPages",
    "Unauthorized",
    "Unavailable",
    "UnknownPipeline",
    "UnsupportedFormat",
    "UploadTooLarge",
    "UploadTooSlow",
    "Value",
    "WarningSummary",
    "Word",
]

_CLIENTS = {
    "Client": "rest",
    "AsyncClient": "rest",
    "GrpcClient": "grpc",
    "AsyncGrpcClient": "grpc",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import a client on first use. Steps import this package, and must not load protobuf."""
        if name not in _CLIENTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_CLIENTS[name]}"), name)
