"""Options from a query string or a form, checked against a pydantic model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from ocrtet_client import InvalidOptions

_Model = TypeVar("_Model", bound=BaseModel)


def parse_query(kind: type[_Model], request: Request) -> _Model:
    query = request.query_params
    for name in query:
        if len(set(query.getlist(name))) > 1:
            raise InvalidOptions(f"Option {name[:40]!r} is given twice; give it once.")
    return parse_options(kind, dict(query))


def parse_options(kind: type[_Model], given: Mapping[str, Any]) -> _Model:
    """Raises `InvalidOptions`, which describes the first five problems."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise InvalidOptions(" ".join(_describe(kind, x) for x in error.errors()[:5])) from None


def _describe(kind: type[BaseModel], problem: Mapping[str, Any]) -> str:
    name = str(problem["loc"][0])[:40]
    if problem["type"] != "extra_forbidden":
        return f"Option {name!r}: {problem['msg'].removeprefix('Value error, ')}."
    more = ", or x_NAME for your own steps" if kind.model_config.get("extra") == "allow" else ""
    return f"Unknown option {name!r}; choose from {', '.join(kind.model_fields)}{more}."
