"""OpenAPI for routes that read their own query and body, so as to refuse early and in our words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from ocrtet_gateway.http.problems import Problem

_BINARY = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": _BINARY,
        "password": {"type": "string", "format": "password", "description": "A locked PDF's."},
    },
}


def describe(
    query: type[BaseModel], media_types: Iterable[str] = (), only: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Arguments for a route that takes a file. `only` picks options and gives their defaults."""
    options = query.model_json_schema()["properties"]
    if only:
        options = {name: {**options[name], "default": value} for name, value in only.items()}
    problem = {"application/problem+json": {"schema": Problem.model_json_schema()}}
    content = {"multipart/form-data": _FORM, "application/octet-stream": _BINARY}
    return {
        "responses": {
            200: {"content": {kind: {} for kind in media_types}},
            "4XX": {"description": "Bad input, a limit, or overload (429).", "content": problem},
            503: {"description": "Not ready; see Retry-After.", "content": problem},
        },
        "openapi_extra": {
            "parameters": [
                {
                    "name": name,
                    "in": "query",
                    "description": schema["description"],
                    "schema": schema,
                }
                for name, schema in options.items()
            ],
            "requestBody": {
                "required": True,
                "content": {kind: {"schema": schema} for kind, schema in content.items()},
            },
        },
    }
