"""The routes of the contract."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import Response, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ocrtet_client import BadInput, Classification, Document, InvalidOptions, Page, Unavailable
from ocrtet_client.formats import FORMATS, Format
from ocrtet_client.page_ranges import COUNT_HEADER
from ocrtet_client.triton import classification_of
from ocrtet_gateway import writers
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.http.openapi import RESULT_BODIES, describe
from ocrtet_gateway.http.problems import as_ocr_error
from ocrtet_gateway.http.query import (
    ExportQuery,
    OcrQuery,
    PictureQuery,
    parse_query,
    single_values,
)
from ocrtet_gateway.http.uploads import Upload
from ocrtet_gateway.service import Service

router = APIRouter()
_MEDIA_TYPES = [format.media_type for format in FORMATS.values()]
_BYTES_A_PAGE = 10_000  # for the time that an export is given


@router.post("/ocr", response_model=Document, **describe(OcrQuery, _MEDIA_TYPES))
async def ocr(request: Request) -> Response:
    """Read an image, a PDF or a multi-page TIFF, sent as the form field `file` or as the body."""
    service: Service = request.app.state.service
    query = OcrQuery.parse(single_values(request.query_params))
    job = await service.open(await service.uploads.file(request), query, request.state.context)
    media_type, headers = FORMATS[query.format].media_type, {COUNT_HEADER: str(job.count)}
    headers |= _as_download(query.format)
    pages = service.pages(job)
    if query.format != "ndjson":
        async with aclosing(pages):
            return Response(await writers.write(pages, job, service), 200, headers, media_type)
    first = await anext(pages)  # until a page is read, a failure can still have its own status
    return StreamingResponse(_rows(first, pages, job.context), 200, headers, media_type)


async def _rows(
    first: Page, rest: AsyncGenerator[Page, None], context: RequestContext
) -> AsyncGenerator[bytes, None]:
    async with aclosing(rest):
        yield await to_thread.run_sync(writers.json_row, first)
        try:
            async for page in rest:
                yield await to_thread.run_sync(writers.json_row, page)
        except Exception as error:
            yield writers.json_row({"error": as_ocr_error(error, context).problem()})


@router.post(
    "/export",
    response_class=Response,
    **describe(ExportQuery, ["application/octet-stream", *_MEDIA_TYPES], bodies=RESULT_BODIES),
)
async def export(request: Request) -> Response:
    """Write a reply of `/ocr` in another format, with no second reading.

    To correct a line, change its `text`.
    """
    service: Service = request.app.state.service
    query, context = parse_query(ExportQuery, request.query_params), request.state.context
    result, upload = await service.uploads.result(request)
    if query.format == "pdf" and not upload:
        raise BadInput("format=pdf needs the form field `file`; send the file that was read.")
    source = await service.source_of(upload, context) if upload else None
    stored = await service.source_of(Upload(result), context)
    limit = service.config.max_pages
    pages = min(limit, 1 + (len(result) + len(upload.data if upload else b"")) // _BYTES_A_PAGE)
    with context.timing("write"):
        content, warnings = await service.in_worker(
            writers.exported, stored.path, source, query, limit, pages=pages
        )
    headers = warnings.headers() | _as_download(query.format)
    return Response(content, 200, headers, FORMATS[query.format].media_type)


@router.post(
    "/picture",
    response_class=Response,
    **describe(PictureQuery, ["image/png", "application/octet-stream"]),
)
async def picture(request: Request) -> Response:
    """One page as a PNG, in the pixels that its boxes are counted in."""
    service: Service = request.app.state.service
    query = parse_query(PictureQuery, request.query_params)
    upload = await service.uploads.file(request)
    content = await service.picture(upload, query, request.state.context)
    return Response(content, media_type="image/png")


def _as_download(format: Format) -> dict[str, str]:
    """Without this, /docs takes a binary reply for text and spoils it."""
    disposition = f'attachment; filename="result.{FORMATS[format].suffix}"'
    return {"Content-Disposition": disposition} if FORMATS[format].binary else {}


@router.post("/classify", **describe(OcrQuery, only={"pipeline": "classify"}))
async def classify(request: Request) -> Classification:
    """An image's likeliest classes. The server must run with `--load classify`."""
    service: Service = request.app.state.service
    given = {"pipeline": "classify", **single_values(request.query_params)}
    if unknown := sorted(given.keys() - {"pipeline"}):
        raise InvalidOptions(f"Unknown option {unknown[0][:40]!r}; /classify takes only pipeline.")
    pipeline = OcrQuery.parse(given).pipeline
    upload = await service.uploads.file(request)
    return classification_of(await service.classify(upload.data, pipeline, request.state.context))


@router.get("/fingerprint")
async def fingerprint(request: Request) -> dict[str, str]:
    """Changes with the version, weights, languages and steps: stored results may then be stale."""
    return {"fingerprint": await request.app.state.service.fingerprint()}


@router.get("/health/live")
async def live() -> dict[str, Any]:
    """The gateway is running."""
    return {"status": "live"}


@router.get("/health/ready")
async def ready(request: Request) -> dict[str, Any]:
    """A Triton has read a real page, and has been up ever since."""
    if not request.app.state.service.pool.ready:
        raise Unavailable("The OCR engine is starting or restarting; ask again in a few seconds.")
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def metrics(request: Request) -> Response:
    """The gateway's metrics, for Prometheus."""
    return Response(
        generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST
    )
