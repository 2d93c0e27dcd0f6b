"""Mistral's routes, and its form of errors."""

from __future__ import annotations

import time
from contextlib import aclosing

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from ocrtet_client import BadInput, OcrError
from ocrtet_gateway.api.drop_ins import file_from_json, json_response, receive_json
from ocrtet_gateway.api.mistral.pages import Json, PageWriter
from ocrtet_gateway.api.mistral.request import OcrRequest
from ocrtet_gateway.http import openapi
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import Call, CurrentCall
from ocrtet_gateway.http.forms import FormReader, is_multipart
from ocrtet_gateway.reading.document import InputFile
from ocrtet_gateway.reading.read import read_document

_FILE_SCHEME = "ocrtet-file:"
"""Callers only hand a file's URL back. It leads nowhere, so no route is open without a key."""
_FILE_SECONDS = 24 * 3600


def _error_response(error: OcrError, request: Request) -> Response:
    status = 400 if error.http_status == 422 else error.http_status  # 422 has a form of its own
    kind = "invalid_request_error" if status < 500 else "internal_server_error"
    body = {"message": error.detail, "type": kind, "param": None, "code": error.code}
    return JSONResponse({"object": "error", **body}, status)


router = APIRouter(prefix="/compat/mistral/v1", tags=["Mistral"])
API = Api(router, error_response=_error_response)
_FORM = openapi.form(["file"], file=openapi.BINARY, purpose={"type": "string", "example": "ocr"})


@router.post("/ocr", openapi_extra=openapi.request_body({"application/json": {"type": "object"}}))
async def mistral_ocr(call: CurrentCall) -> Response:
    """JSON with a `document`. docs/compatibility.md lists the other fields."""
    request = await receive_json(call, OcrRequest)
    options, data = request.options(), await _file_of(request, call)
    document, writer = await call.open(InputFile(data)), PageWriter(request)
    async with aclosing(read_document(document, options, call.context)) as reading:
        pages = [await to_thread.run_sync(writer.write, page) async for page in reading]
    usage = {"pages_processed": len(pages), "doc_size_bytes": len(data)}
    return await json_response({"pages": pages, "model": request.model or "", "usage_info": usage})


@router.post("/files", openapi_extra=openapi.request_body(_FORM))
async def upload_file(call: CurrentCall) -> Json:
    """Keep a file for a day, for `/ocr`."""
    jobs, headers = await call.jobs(), call.request.headers
    if not is_multipart(headers):
        raise BadInput("Send a multipart form with the fields `file` and `purpose`.")
    reader = FormReader(headers)
    parts = await to_thread.run_sync(reader.write, await call.body()) + reader.finish()
    files = [part for part in parts if part.name == b"file"]
    if len(files) != 1 or any(x.name == b"purpose" and x.value != b"ocr" for x in parts):
        raise BadInput("Send one `file`, with the `purpose` ocr.")
    data, name = files[0].value, (files[0].file_name or b"file")[:1024]
    async with jobs.submission(None) as submission:
        job = await submission.keep_unread(name, data, _FILE_SECONDS)
    return {
        "id": job.id,
        "object": "file",
        "bytes": len(data),
        "created_at": int(time.time()),
        "expires_at": int(job.expires_at),
        "filename": name.decode(errors="replace"),
        "purpose": "ocr",
        "sample_type": "ocr_input",
        "source": "upload",
    }


@router.get("/files/{id}/url")
async def get_file_url(call: CurrentCall, id: str) -> Json:
    """What to give as `document_url`. It works only on this server, and with this key."""
    return {"url": _FILE_SCHEME + (await (await call.jobs()).get(id)).id}


@router.delete("/files/{id}")
async def delete_file(call: CurrentCall, id: str) -> Json:
    await (await call.jobs()).delete(id)
    return {"id": id, "object": "file", "deleted": True}


async def _file_of(request: OcrRequest, call: Call) -> bytes:
    id, url = request.document.file_id, request.document.url or ""
    if bool(id) == bool(url):
        raise BadInput("The document needs one of document_url, image_url and file_id.")
    if not (id or url.startswith(_FILE_SCHEME)):
        return await file_from_json(url, call)
    jobs = await call.jobs()
    return await jobs.uploaded_file(id or url.removeprefix(_FILE_SCHEME), call.hold)
