"""OpenAPI descriptions of routes that read their own query and body.

If FastAPI parsed them, it would read a whole body before any limit was checked, and take the last
value of an option that is given twice.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, Field

BINARY = {"type": "string", "format": "binary"}
# Client generators treat a reply as bytes only if its schema says so. FastAPI describes the JSON.
_BINARY_REPLIES = ("application/octet-stream", "application/pdf", "image/png")


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    code: str = Field(description="Stable, for programs to act on.")
    detail: str = Field(description="The cause and the remedy.")


def form(required: list[str], **fields: Mapping[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": fields} | ({"required": required} if required else {})
    return {"multipart/form-data": schema}


def request_body(bodies: Mapping[str, Any]) -> dict[str, Any]:
    """A route's `openapi_extra`, from a schema for each media type that it accepts."""
    content = {kind: {"schema": schema} for kind, schema in bodies.items()}
    return {"requestBody": {"required": True, "content": content}}


def describe(
    query: type[BaseModel],
    bodies: Mapping[str, Any] | None = None,
    reply_types: Iterable[str] = (),
    status: int = 200,
) -> dict[str, Any]:
    """Arguments for the decorator of a route that answers errors with problem documents."""
    parameters = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in query.model_json_schema()["properties"].items()
    ]
    replies = {kind: {"schema": BINARY} if kind in _BINARY_REPLIES else {} for kind in reply_types}
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        "responses": {
            status: {"content": replies} if replies else {},
            "4XX": {"description": "Bad input, a limit, or overload (429).", "content": problem},
            503: {"description": "Not ready; see Retry-After.", "content": problem},
        },
        "openapi_extra": {"parameters": parameters, **(request_body(bodies) if bodies else {})},
    }
