"""The routes of our own API."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from ocrtet_client import BadInput, Classification, Document
from ocrtet_client.page_ranges import COUNT_HEADER
from ocrtet_client.triton import classification_of
from ocrtet_document.export.registry import ExportOptions
from ocrtet_gateway.api.native import browser, extraction, jobs
from ocrtet_gateway.api.native.replies import MEDIA_TYPES, PageStream, file_response
from ocrtet_gateway.api.native.uploads import (
    FILE_BODIES,
    RESULT_BODIES,
    receive_file,
    receive_result,
)
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import CurrentCall
from ocrtet_gateway.http.openapi import describe
from ocrtet_gateway.http.query import parse_query
from ocrtet_gateway.reading.classify import classify_image
from ocrtet_gateway.reading.export import export_stored, read_and_export
from ocrtet_gateway.reading.options import Dpi, PipelineName, ReadOptions
from ocrtet_gateway.reading.read import page_picture, read_document

router = APIRouter()
router.include_router(browser.router)
router.include_router(extraction.router)
router.include_router(jobs.router)
API = Api(
    router,
    open_paths=["/health/live", "/health/ready", *browser.OPEN_PATHS],
    polled_paths=["/health/live", "/health/ready", "/metrics"],
    offered_key=browser.offered_key,
    error_response=browser.error_response,
)

_BYTES = "application/octet-stream"


class _PictureOptions(BaseModel, extra="forbid"):
    page: int = Field(default=1, ge=1, lt=10**9, description="Counted from 1.")
    dpi: Dpi | None = Field(default=None, description="As for `/ocr`.")
    pipeline: PipelineName = Field(
        default="ocr", description="What its steps mask is black in the picture."
    )


class _ClassifyOptions(BaseModel, extra="forbid"):
    pipeline: PipelineName = Field(
        default="classify", description="Any ensemble from `IMAGE` to `CLASSES`."
    )


@router.post("/ocr", response_model=Document, **describe(ReadOptions, FILE_BODIES, MEDIA_TYPES))
async def ocr(call: CurrentCall) -> Response:
    """Read an image, a PDF or a multi-page TIFF, sent as the form field `file` or as the body."""
    options = parse_query(ReadOptions, call.request)
    document = await call.open(await receive_file(call))
    headers = {COUNT_HEADER: str(document.page_count)}
    if options.format == "ndjson":
        return PageStream(read_document(document, options, call.context), headers)
    content = await read_and_export(document, options, call.context)
    return file_response(content, options.format, headers)


@router.post(
    "/export",
    response_class=Response,
    **describe(ExportOptions, RESULT_BODIES, [_BYTES, *MEDIA_TYPES]),
)
async def export(call: CurrentCall) -> Response:
    """Write a reply of `/ocr` in another format, without reading the file again.

    To correct a line, change its `text`.
    """
    options = parse_query(ExportOptions, call.request)
    result, file = await receive_result(call)
    if options.format == "pdf" and not file:
        raise BadInput("format=pdf needs the form field `file`; send the file that was read.")
    content, warnings = await export_stored(call.service, result, file, options, call.context)
    return file_response(content, options.format, warnings.headers())


@router.post(
    "/picture",
    response_class=Response,
    **describe(_PictureOptions, FILE_BODIES, ["image/png", _BYTES]),
)
async def picture(call: CurrentCall) -> Response:
    """One page as a PNG, at the size that its boxes refer to."""
    options = parse_query(_PictureOptions, call.request)
    document = await call.open(await receive_file(call))
    png = await page_picture(document, options.page, options.dpi, options.pipeline, call.context)
    return Response(png, media_type="image/png")


@router.post("/classify", **describe(_ClassifyOptions, FILE_BODIES))
async def classify(call: CurrentCall) -> Classification:
    """An image's likeliest classes. The server must run with `--load classify`."""
    pipeline = parse_query(_ClassifyOptions, call.request).pipeline
    image = (await receive_file(call)).data
    return classification_of(await classify_image(call.service, image, pipeline, call.context))


@router.get("/fingerprint")
async def fingerprint(call: CurrentCall) -> dict[str, str]:
    """Changes with the version, weights, languages and steps: stored results may then be stale."""
    return {"fingerprint": await call.service.fingerprint()}


@router.get("/health/live")
async def live() -> dict[str, Any]:
    """The gateway is running."""
    return {"status": "live"}


@router.get("/health/ready")
async def ready(call: CurrentCall) -> dict[str, Any]:
    """A Triton has read a real page, and has been up ever since."""
    call.service.check_ready()
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def metrics(call: CurrentCall) -> Response:
    """The gateway's metrics, for Prometheus."""
    call.state.metrics.set_jobs(await call.state.jobs.measure())
    return Response(generate_latest(call.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)
