"""Options from a query string, checked against a pydantic model."""

from __future__ import annotations

from typing import TypeVar

from pydantic import BaseModel
from starlette.requests import Request

from ocrtet_client import InvalidOptions
from ocrtet_client.options import parse_options

_Model = TypeVar("_Model", bound=BaseModel)


def parse_query(kind: type[_Model], request: Request) -> _Model:
    return parse_options(kind, query_of(request))


def query_of(request: Request) -> dict[str, str]:
    query = request.query_params
    for name in query:
        if len(set(query.getlist(name))) > 1:
            raise InvalidOptions(f"Option {name[:40]!r} is given twice; give it once.")
    return dict(query)
