"""OpenAPI for routes that read their own query and body, so as to refuse early and in our words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from ocrtet_gateway.http.problems import Problem

BINARY = {"type": "string", "format": "binary"}
# Without an example of its own, /docs fills the field with asterisks and sends them.
_PASSWORD = {
    "type": "string",
    "format": "password",
    "example": "",
    "description": "A locked PDF's.",
}


def form(needed: list[str], **fields: Mapping[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": fields, **({"required": needed} if needed else {})}
    return {"multipart/form-data": schema}


FILE_BODIES = form(["file"], file=BINARY, password=_PASSWORD) | {"application/octet-stream": BINARY}
RESULT_BODIES = form(
    ["result"],
    result=BINARY | {"description": "The reply of `/ocr`, as JSON or NDJSON."},
    file=BINARY | {"description": "The file that was read. Only `format=pdf` needs it."},
    password=_PASSWORD,
)


def describe(
    query: type[BaseModel],
    media_types: Iterable[str] = (),
    only: Mapping[str, Any] | None = None,
    bodies: Mapping[str, Any] = FILE_BODIES,
) -> dict[str, Any]:
    """Arguments for a route that takes a file. `only` picks options and gives their defaults."""
    options = query.model_json_schema()["properties"]
    if only:
        options = {name: {**options[name], "default": value} for name, value in only.items()}
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    parameters = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in options.items()
    ]
    return {
        "responses": {
            200: {"content": {kind: _reply(kind) for kind in media_types}},
            "4XX": {"description": "Bad input, a limit, or overload (429).", "content": problem},
            503: {"description": "Not ready; see Retry-After.", "content": problem},
        },
        "openapi_extra": {"parameters": parameters, **request_body(bodies)},
    }


def _reply(media_type: str) -> dict[str, Any]:
    """FastAPI describes the JSON. Generators know bytes only as `application/octet-stream`."""
    is_bytes = media_type in ("application/octet-stream", "application/pdf", "image/png")
    return {"schema": BINARY} if is_bytes else {}


def request_body(bodies: Mapping[str, Any]) -> dict[str, Any]:
    """From a schema for each media type."""
    content = {kind: {"schema": schema} for kind, schema in bodies.items()}
    return {"requestBody": {"required": True, "content": content}}


def add_shared_schemas(app: FastAPI) -> None:
    """FastAPI keeps the description that it makes, so this lasts."""
    app.openapi()["components"]["schemas"]["Problem"] = Problem.model_json_schema()
