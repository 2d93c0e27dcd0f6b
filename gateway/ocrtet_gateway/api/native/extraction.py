"""The routes under /extract."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, Field

from ocrtet_client import Extraction
from ocrtet_client.formats import FORMATS
from ocrtet_client.options import SCHEMA
from ocrtet_client.page_ranges import COUNT_HEADER
from ocrtet_document.fields.book import export_entries
from ocrtet_gateway.api.native.replies import file_response
from ocrtet_gateway.api.native.uploads import EXTRACT_BODIES, receive_file_and_schema
from ocrtet_gateway.http.call import CurrentCall
from ocrtet_gateway.http.openapi import describe
from ocrtet_gateway.http.query import parse_query, query_of
from ocrtet_gateway.reading.extract import (
    ExtractOptions,
    check_page_count,
    extract_fields,
    reading_options,
)
from ocrtet_gateway.reading.read import read_document

router = APIRouter(prefix="/extract")

_ENTRIES = {"application/json": {"type": "array", "items": {"type": "object"}}}
_TABLE_TYPES = ["application/octet-stream", FORMATS["xlsx"].media_type, FORMATS["csv"].media_type]


class _BookOptions(BaseModel, extra="forbid"):
    format: Literal["xlsx", "csv"] = Field(default="xlsx", description="CSV has no items.")


@router.post("", **describe(ExtractOptions, EXTRACT_BODIES))
async def extract(call: CurrentCall, response: Response) -> Extraction:
    """An invoice's, a receipt's or a form's fields, each with its box, and with proof if any."""
    options = reading_options(query := query_of(call.request))
    file, schema = await receive_file_and_schema(call)
    if schema:
        options = reading_options(query | {SCHEMA: schema})
    document = await call.open(file)
    check_page_count(options, document.page_count)
    response.headers[COUNT_HEADER] = str(document.page_count)
    pages = read_document(document, options, call.context)
    return await extract_fields(pages, document, options, call.context)


@router.post("/export", response_class=Response, **describe(_BookOptions, _ENTRIES, _TABLE_TYPES))
async def export_fields(call: CurrentCall) -> Response:
    """One workbook from a list of `{"file": NAME, "result": REPLY}`, with replies of `/extract`."""
    format = parse_query(_BookOptions, call.request).format
    content = await call.service.in_worker(call.context, export_entries, await call.body(), format)
    return file_response(content, format, {})
