"""Azure's routes, its header for the key, and its form of errors."""

from __future__ import annotations

from contextlib import aclosing
from typing import TYPE_CHECKING

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from ocrtet_client import BadInput, JobNotFound, OcrError, Unauthorized
from ocrtet_client.options import SCHEMA
from ocrtet_gateway.api.azure.fields import add_document
from ocrtet_gateway.api.azure.options import API_VERSION, AnalyzeOptions, ResultId
from ocrtet_gateway.api.azure.result import AnalyzeResult, Json
from ocrtet_gateway.api.drop_ins import file_from_json, json_response, receive_json
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import Call, CurrentCall
from ocrtet_gateway.http.keys import bearer_key
from ocrtet_gateway.http.openapi import BINARY, request_body
from ocrtet_gateway.http.query import parse_query
from ocrtet_gateway.reading.document import InputFile

if TYPE_CHECKING:
    from ocrtet_gateway.jobs.stored_file import StoredFile

_KEY_HEADER = "Ocp-Apim-Subscription-Key"
_CODES = {401: "401", 404: "NotFound", 429: "429", 503: "ServiceUnavailable"}
_RESULT = "/documentModels/{model}/analyzeResults/{id}"
_POLL_SECONDS = 5  # a poll is answered as soon as the job ends, or after this long


class _Source(BaseModel, extra="forbid", title="AzureSource"):
    base64Source: str | None = None
    urlSource: str | None = None


def _error(error: OcrError) -> Json:
    status, detail = error.http_status, error.detail
    if isinstance(error, Unauthorized):
        detail = f"The key is missing or wrong; send it in {_KEY_HEADER}."
    code = _CODES.get(status, "InvalidRequest" if status < 500 else "InternalServerError")
    return {"code": code, "message": detail, "innererror": {"code": error.code, "message": detail}}


def _offered_key(request: Request) -> bytes:
    return request.headers.get(_KEY_HEADER, "").strip().encode("latin-1") or bearer_key(request)


router = APIRouter(prefix="/documentintelligence", tags=["Azure"])
API = Api(
    router,
    offered_key=_offered_key,
    error_response=lambda error, _: JSONResponse({"error": _error(error)}, error.http_status),
)
_BODIES = {"application/octet-stream": BINARY, "application/json": _Source.model_json_schema()}


@router.post(
    "/documentModels/{model}:analyze", status_code=202, openapi_extra=request_body(_BODIES)
)
async def analyze(call: CurrentCall, model: str) -> Response:
    """Start an analysis. docs/compatibility.md lists the models and the options."""
    options = parse_query(AnalyzeOptions, call.request)
    (request := options.job_request(model)).options()  # refuses bad options before the upload
    jobs, data = await call.jobs(), await _receive_file(call)
    document = await call.open(InputFile(data))  # as in Azure, a bad file is refused at once
    async with jobs.submission(None) as submission:
        await submission.store_file(submission.add_file(model.encode(), len(data)), data)
        job = await submission.accept(request, None)
    id = ResultId(
        job=job.id,
        content_format=options.output_content_format,
        index_type=options.string_index_type,
        unit="inch" if document.is_pdf else "pixel",
    )
    path = router.prefix + _RESULT.format(model=model, id=id)
    location = f"{_public_origin(call.request)}{path}?api-version={API_VERSION}"
    return Response(status_code=202, headers={"Operation-Location": location, "Retry-After": "1"})


@router.get(_RESULT)
async def get_analysis(call: CurrentCall, model: str, id: str) -> Response:
    """Its status, and in the end its result."""
    wanted, jobs = ResultId.parse(id), await call.jobs()
    job = await jobs.wait(wanted.job, _POLL_SECONDS, lambda: call.state.jobs.is_stopping)
    reply: Json = {
        "status": "running",  # some callers fail on Azure's `notStarted`
        "createdDateTime": job.created_at.isoformat(),
        "lastUpdatedDateTime": (job.finished_at or job.created_at).isoformat(),
    }
    if job.status == "succeeded":
        result = await _result(await call.finished_file(wanted.job, 0), model, wanted)
        reply |= {"status": "succeeded", "analyzeResult": result}
    elif job.is_finished:
        cause = (await jobs.files(job.id, None, 0, 1)).files[0].error
        error = OcrError.from_problem(cause.model_dump()) if cause else BadInput("It was canceled.")
        reply |= {"status": "failed", "error": _error(error)}
    return await json_response(reply, {} if job.is_finished else {"Retry-After": "1"})


@router.get(f"{_RESULT}/pdf", response_class=Response)
async def get_analysis_pdf(call: CurrentCall, model: str, id: str) -> Response:
    """The searchable PDF of an analysis that had `output=pdf`."""
    file = await call.finished_file(ResultId.parse(id).job, 0)
    if "pdf" not in file.request.formats:
        raise JobNotFound("This analysis has no PDF; start one with output=pdf.")
    return Response(await file.export(file.request.options("pdf")), media_type="application/pdf")


@router.delete(_RESULT, status_code=204, response_class=Response)
async def delete_analysis(call: CurrentCall, model: str, id: str) -> Response:
    """Remove its file and its result."""
    await (await call.jobs()).delete(ResultId.parse(id).job)
    return Response(status_code=204)


async def _receive_file(call: Call) -> bytes:
    if "json" not in call.request.headers.get("content-type", ""):
        return await call.body()
    source = await receive_json(call, _Source)
    if bool(source.base64Source) == bool(source.urlSource):
        raise BadInput("Give either base64Source or urlSource.")
    return await file_from_json(source.base64Source or source.urlSource or "", call)


def _public_origin(request: Request) -> str:
    """Behind a proxy that ends TLS, the caller must not be sent to plain HTTP with its key."""
    scheme, host = (
        request.headers.get(f"x-forwarded-{name}", own).partition(",")[0].strip()
        for name, own in (("proto", request.url.scheme), ("host", request.url.netloc))
    )
    return f"{scheme}://{host}"


async def _result(file: StoredFile, model: str, id: ResultId) -> Json:
    result = AnalyzeResult(model, id, has_fields := SCHEMA in file.request.query)
    async with aclosing(file.pages(file.request.options())) as pages:
        async for page in pages:
            await to_thread.run_sync(result.add, page)
    if has_fields:
        await to_thread.run_sync(add_document, result, await file.fields())
    return result.whole()
