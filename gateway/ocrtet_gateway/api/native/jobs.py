"""The routes under /jobs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, Field

from ocrtet_client import Document, Extraction, InvalidOptions, JobNotFound
from ocrtet_client.jobs import IDEMPOTENCY_HEADER, FileStatus, Job, JobFileList, JobList, Status
from ocrtet_client.options import SCHEMA
from ocrtet_client.page_ranges import COUNT_HEADER
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.registry import ExportOptions
from ocrtet_gateway.api.native.job_uploads import JOB_BODIES, receive_job
from ocrtet_gateway.api.native.replies import MEDIA_TYPES, PageStream, file_response
from ocrtet_gateway.api.native.uploads import password_in_header
from ocrtet_gateway.http.call import Call, CurrentCall
from ocrtet_gateway.http.openapi import describe
from ocrtet_gateway.http.query import parse_query, query_of
from ocrtet_gateway.jobs.request import JobRequest
from ocrtet_gateway.reading.options import ReadOptions

if TYPE_CHECKING:
    from ocrtet_gateway.jobs.stored_file import StoredFile

router = APIRouter(prefix="/jobs", tags=["jobs"])


class _NoOptions(BaseModel, extra="forbid"):
    pass


class _WaitOptions(_NoOptions):
    wait: float = Field(default=0, ge=0, le=600, description="Seconds to wait for the job to end.")


class _ListOptions(_NoOptions):
    status: Status | None = Field(default=None, description="Only the jobs with this status.")
    cursor: str | None = Field(default=None, pattern="^[0-9a-f]{32}$", description="A `next`.")
    limit: int = Field(default=100, ge=1, le=1000, description="The most jobs in the reply.")


class _FilesOptions(_NoOptions):
    status: FileStatus | None = Field(
        default=None, description="Only the files with this status; by default all but `skipped`."
    )
    cursor: int = Field(default=0, ge=0, lt=10**9, description="A `next`.")
    limit: int = Field(default=1000, ge=1, le=10_000, description="The most files in the reply.")


@router.post("", status_code=202, **describe(ReadOptions, JOB_BODIES, status=202))
async def submit_job(call: CurrentCall, response: Response) -> Job:
    """Hand over files, a folder or an S3 prefix. The reply comes once the input is safe."""
    query = query_of(call.request)
    named = query.pop("format", None)
    JobRequest(query).options("pdf")  # refuses bad options before the upload
    formats = [ReadOptions.parse({"format": named}).format] if named else []
    key = call.request.headers.get(IDEMPOTENCY_HEADER)
    async with (await call.jobs()).submission(key) as submission:
        fields = await receive_job(call, submission)
        formats = list(dict.fromkeys(formats + fields.formats))
        if "pdf" not in formats and (for_pdf := query.keys() & PdfOptions.model_fields.keys()):
            raise InvalidOptions(
                f"Option {min(for_pdf)!r} is for format=pdf; add that, or drop it."
            )
        query |= {SCHEMA: fields.schema_text} if fields.schema_text else {}
        request = JobRequest(query, formats, fields.source, fields.target, fields.webhook)
        job = await submission.accept(request, fields.password)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job.public()


@router.get("", **describe(_ListOptions))
async def list_jobs(call: CurrentCall) -> JobList:
    """The jobs of this key, with the newest first."""
    options = parse_query(_ListOptions, call.request)
    return await (await call.jobs()).list(options.status, options.cursor, options.limit)


@router.get("/{id}", **describe(_WaitOptions))
async def get_job(call: CurrentCall, id: str) -> Job:
    """A job's status and progress."""
    seconds = parse_query(_WaitOptions, call.request).wait
    return await (await call.jobs()).wait(id, seconds, lambda: call.state.jobs.is_stopping)


@router.get("/{id}/files", **describe(_FilesOptions))
async def list_job_files(call: CurrentCall, id: str) -> JobFileList:
    """Each file's status, error and warnings."""
    options = parse_query(_FilesOptions, call.request)
    return await (await call.jobs()).files(id, options.status, options.cursor, options.limit)


@router.get(
    "/{id}/files/{index}", response_model=Document, **describe(ExportOptions, None, MEDIA_TYPES)
)
async def get_job_result(call: CurrentCall, id: str, index: str) -> Response:
    """One file's result, as `/ocr` would give it. Files are counted from 0."""
    wanted = parse_query(ExportOptions, call.request).model_dump(exclude_unset=True)
    file = await _finished_file(call, id, index)
    options, headers = file.request.options(**wanted), {COUNT_HEADER: str(file.row.page_count)}
    if options.format == "ndjson":
        return PageStream(file.pages(options), headers)
    return file_response(await file.export(options), options.format, headers)


@router.get("/{id}/files/{index}/fields", **describe(_NoOptions))
async def get_job_fields(call: CurrentCall, id: str, index: str) -> Extraction:
    """What `/extract` gives for one file, if the job has a `schema`."""
    parse_query(_NoOptions, call.request)
    return await (await _finished_file(call, id, index)).fields()


@router.post("/{id}/cancel", **describe(_NoOptions))
async def cancel_job(call: CurrentCall, id: str) -> Job:
    """Stop reading. The results that are done stay."""
    parse_query(_NoOptions, call.request)
    return await (await call.jobs()).cancel(id)


@router.post("/{id}/retry", status_code=202, **describe(_NoOptions, status=202))
async def retry_job(call: CurrentCall, id: str) -> Job:
    """Read the failed and canceled files again. `X-PDF-Password` gives them another password."""
    parse_query(_NoOptions, call.request)
    return await (await call.jobs()).retry(id, password_in_header(call))


@router.delete(
    "/{id}", status_code=204, response_class=Response, **describe(_NoOptions, status=204)
)
async def delete_job(call: CurrentCall, id: str) -> Response:
    """Stop the job, and remove its files and results. A `source` and a `target` are left alone."""
    parse_query(_NoOptions, call.request)
    await (await call.jobs()).delete(id)
    return Response(status_code=204)


async def _finished_file(call: Call, job: str, index: str) -> StoredFile:
    if not (index.isascii() and index.isdecimal() and len(index) < 10):
        raise JobNotFound("A job's files go by their `index`, which is counted from 0.")
    return await call.finished_file(job, int(index))
