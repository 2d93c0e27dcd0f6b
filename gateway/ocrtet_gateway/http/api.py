"""What an API tells the gateway about itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from ocrtet_client import OcrError
from ocrtet_gateway.http.errors import problem_response
from ocrtet_gateway.http.keys import bearer_key


@dataclass(frozen=True, slots=True)
class Api:
    """An API answers every request under its router's prefix, even for a path that it lacks."""

    router: APIRouter
    open_paths: Sequence[str] = ()
    """Whole paths that need no key. One that ends in `*` stands for all that begin like it."""
    polled_paths: Sequence[str] = ()
    """Paths that monitoring asks for every few seconds, and that are therefore not logged."""
    offered_key: Callable[[Request], bytes] = bearer_key
    error_response: Callable[[OcrError, Request], Response] = problem_response

    def is_open(self, path: str) -> bool:
        return any(path.startswith(x[:-1]) if x[-1] == "*" else path == x for x in self.open_paths)


def api_for(path: str, apis: Sequence[Api]) -> Api:
    """The API whose prefix the path has. The first, which has no prefix, gets all other paths."""
    return next((api for api in apis[1:] if path.startswith(f"{api.router.prefix}/")), apis[0])
