"""PaddleX's routes, and the envelope that it puts around results and errors."""

from __future__ import annotations

import base64
import json
import uuid
from contextlib import aclosing
from typing import Any, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError

from ocrtet_client import BadInput, OcrError
from ocrtet_client.triton import classification_of
from ocrtet_gateway.api.drop_ins import json_response
from ocrtet_gateway.api.paddlex import pictures
from ocrtet_gateway.api.paddlex.schema import Body, ClassifyBody, OcrBody, page_result
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import Call, CurrentCall
from ocrtet_gateway.http.files import file_from_text
from ocrtet_gateway.http.openapi import request_body
from ocrtet_gateway.reading.classify import classify_image
from ocrtet_gateway.reading.document import InputFile
from ocrtet_gateway.reading.read import page_picture, read_document
from ocrtet_gateway.triton.backend import probe_image

_Body = TypeVar("_Body", bound=Body)


def _error_response(error: OcrError, request: Request) -> Response:
    status = 422 if error.http_status in (400, 415) else error.http_status
    log_id = Call(request).context.id
    return JSONResponse({"logId": log_id, "errorCode": status, "errorMsg": error.detail}, status)


router = APIRouter(prefix="/compat/paddlex", tags=["PaddleX"])
API = Api(router, open_paths=[f"{router.prefix}/health"], error_response=_error_response)


def _describe(body: type[Body], file_field: str) -> dict[str, Any]:
    """The body's OpenAPI schema, with an example that works when sent as it is."""
    example = {file_field: base64.b64encode(probe_image()).decode()}
    names = {"title": f"PaddleX{body.__name__}", "example": example}
    return request_body({"application/json": body.model_json_schema() | names})


@router.get("/health")
async def health(call: CurrentCall) -> dict[str, Any]:
    call.service.check_ready()
    return {"logId": str(uuid.uuid4()), "errorCode": 0, "errorMsg": "Healthy"}


@router.post("/ocr", openapi_extra=_describe(OcrBody, "file"))
async def ocr(call: CurrentCall) -> Response:
    """JSON with `file` as base64 or a URL. docs/compatibility.md lists the other fields."""
    body = await _receive(call, OcrBody)
    file, options = InputFile(await file_from_text(body.file, call)), body.options()
    document = await call.open(file)
    if body.visualize is not False:
        options = options.model_copy(update={"preview": pictures.longest_side(document.page_count)})
    results, sizes = [], []
    async with aclosing(read_document(document, options, call.context)) as pages:
        async for page in pages:
            results.append(await to_thread.run_sync(page_result, page, body, options))
            sizes.append({"width": page.width, "height": page.height})
    info: dict[str, Any] = {**sizes[0], "type": "image"}
    if document.is_pdf or document.page_count > 1:
        kind = "pdf" if document.is_pdf else "tiff"
        info = {"numPages": len(sizes), "pages": sizes, "type": kind}
    return await _success(body, {"ocrResults": results, "dataInfo": info})


@router.post("/image-classification", openapi_extra=_describe(ClassifyBody, "image"))
async def image_classification(call: CurrentCall) -> Response:
    """JSON with `image` as base64 or a URL, and `topk`."""
    service, context, body = call.service, call.context, await _receive(call, ClassifyBody)
    image = await file_from_text(body.image, call)
    result = await classify_image(service, image, "classify", context)
    classes, numbers = classification_of(result).classes, result.as_numpy("CLASS_IDS")
    ids = [-1] * len(classes) if numbers is None else numbers[0].tolist()
    categories = [
        {"id": number, "name": found.label, "score": found.confidence}
        for number, found in zip(ids, classes, strict=True)
    ]
    reply: dict[str, Any] = {"categories": categories[: body.topk]}
    if body.visualize is not False:
        if await service.may_redact("ocr"):
            image = await page_picture(await call.open(InputFile(image)), 1, None, "ocr", context)
        label = " ".join(f"{found.label} {found.confidence:.2f}" for found in classes[:1])
        limit = call.config.max_pixels
        reply["image"] = await service.in_worker(context, pictures.labelled, image, label, limit)
    return await _success(body, reply)


async def _receive(call: Call, kind: type[_Body]) -> _Body:
    try:
        return await to_thread.run_sync(kind.model_validate_json, await call.body())
    except ValidationError as error:
        # PaddleX's message is a list in JSON, which its callers may parse.
        problems = [
            {"type": x["type"], "loc": ".".join(map(str, ("body", *x["loc"]))), "msg": x["msg"]}
            for x in error.errors()
        ]
        raise BadInput(json.dumps(problems)) from None


async def _success(body: Body, result: dict[str, Any]) -> Response:
    log_id = body.log_id or str(uuid.uuid4())
    reply = {"logId": log_id, "result": result, "errorCode": 0, "errorMsg": "Success"}
    return await json_response(reply)
