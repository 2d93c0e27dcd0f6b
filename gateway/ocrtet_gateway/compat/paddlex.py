"""PaddleX 3's basic serving: the OCR and image classification pipelines."""

from __future__ import annotations

import base64
import json
import math
import uuid
from dataclasses import replace
from typing import Any, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ocrtet_client import BadInput, Box, Page
from ocrtet_client.triton import classification_of
from ocrtet_document.export.markup import bounds
from ocrtet_gateway.compat import pictures
from ocrtet_gateway.compat.files import file_from
from ocrtet_gateway.http import routes
from ocrtet_gateway.http.openapi import request_body
from ocrtet_gateway.http.pages import WEB
from ocrtet_gateway.http.query import OcrQuery, PictureQuery
from ocrtet_gateway.http.uploads import Upload
from ocrtet_gateway.job import Job
from ocrtet_gateway.service import Service

router = APIRouter(prefix="/compat/paddlex", tags=["PaddleX"])


class _Body(BaseModel):
    """As in PaddleX, unknown fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)
    log_id: str | None = None
    visualize: bool | None = None


class _OcrBody(_Body):
    file: str
    use_doc_orientation_classify: bool | None = None
    use_textline_orientation: bool | None = None
    text_det_limit_side_len: int | None = None
    text_det_limit_type: str | None = None
    text_det_thresh: float | None = None
    text_det_box_thresh: float | None = None
    text_det_unclip_ratio: float | None = None
    text_rec_score_thresh: float | None = None
    return_word_box: bool | None = None

    def query(self) -> OcrQuery:
        turns = (self.use_doc_orientation_classify, self.use_textline_orientation)
        given = {
            "orientation": turns != (False, False),
            # PaddleX takes a 0 here for "the default".
            "detect_threshold": self.text_det_thresh or None,
            "box_threshold": self.text_det_box_thresh or None,
            "unclip_ratio": self.text_det_unclip_ratio or None,
            "min_confidence": self.text_rec_score_thresh,
            "preview": None if self.visualize is False else pictures.side_for(1),
        }
        return OcrQuery.parse({name: value for name, value in given.items() if value is not None})


class _ClassifyBody(_Body):
    image: str
    topk: int | None = Field(default=None, gt=0)


_B = TypeVar("_B", bound=_Body)


def _described(body: type[_Body], file_field: str) -> dict[str, Any]:
    """With an example that can be sent as it is."""
    example = {file_field: base64.b64encode((WEB / "probe.png").read_bytes()).decode()}
    names = {"title": "PaddleX" + body.__name__.lstrip("_"), "example": example}
    return request_body({"application/json": body.model_json_schema() | names})


@router.get("/health")
async def health(request: Request) -> dict[str, Any]:
    await routes.ready(request)
    return {"logId": str(uuid.uuid4()), "errorCode": 0, "errorMsg": "Healthy"}


@router.post("/ocr", openapi_extra=_described(_OcrBody, "file"))
async def ocr(request: Request) -> Response:
    """JSON with `file` as base64 or a URL. docs/compatibility.md lists the other fields."""
    service: Service = request.app.state.service
    body, context = await _read_body(request, _OcrBody), request.state.context
    upload = Upload(await file_from(body.file, service, context))
    job = await service.open(upload, body.query(), context)
    if job.query.preview:
        side = pictures.side_for(job.count)
        job = replace(job, query=job.query.model_copy(update={"preview": side}))
    results, sizes = [], []
    async for page in service.pages(job):
        results.append(await to_thread.run_sync(_page_result, page, body, job))
        sizes.append({"width": page.width, "height": page.height})
    info: dict[str, Any] = {**sizes[0], "type": "image"}
    if job.is_pdf or job.count > 1:
        info = {"numPages": len(sizes), "pages": sizes, "type": "pdf" if job.is_pdf else "tiff"}
    return await _success(body, {"ocrResults": results, "dataInfo": info})


@router.post("/image-classification", openapi_extra=_described(_ClassifyBody, "image"))
async def image_classification(request: Request) -> Response:
    """JSON with `image` as base64 or a URL, and `topk`."""
    service: Service = request.app.state.service
    body, context = await _read_body(request, _ClassifyBody), request.state.context
    data = await file_from(body.image, service, context)
    result = await service.classify(data, "classify", context)
    classes, numbers = classification_of(result).classes, result.as_numpy("CLASS_IDS")
    ids = [-1] * len(classes) if numbers is None else numbers[0].tolist()
    categories = [
        {"id": number, "name": found.label, "score": found.confidence}
        for number, found in zip(ids, classes, strict=True)
    ]
    reply: dict[str, Any] = {"categories": categories[: body.topk]}
    if body.visualize is not False:
        label = " ".join(f"{found.label} {found.confidence:.2f}" for found in classes[:1])
        limit = service.config.max_pixels
        if await service.may_redact("ocr"):
            data = await service.picture(Upload(data), PictureQuery(), context)
        reply["image"] = await service.in_worker(pictures.labelled, data, label, limit)
    return await _success(body, reply)


async def _read_body(request: Request, model: type[_B]) -> _B:
    try:
        body = await request.app.state.service.uploads.body(request)
        return await to_thread.run_sync(model.model_validate_json, body)
    except ValidationError as error:
        faults = [
            {"type": x["type"], "loc": ".".join(map(str, ("body", *x["loc"]))), "msg": x["msg"]}
            for x in error.errors()
        ]
        raise BadInput(json.dumps(faults)) from None


async def _success(body: _Body, result: dict[str, Any]) -> Response:
    log_id = body.log_id or str(uuid.uuid4())
    reply = {"logId": log_id, "result": result, "errorCode": 0, "errorMsg": "Success"}
    # json.dumps would hold the GIL for all of a long document.
    pieces = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).iterencode(reply)
    content = await to_thread.run_sync(lambda: "".join(pieces).encode())
    return Response(content, media_type="application/json")


def _page_result(page: Page, body: _OcrBody, job: Job) -> dict[str, Any]:
    drawn = pictures.page_pictures(page, body.use_doc_orientation_classify is not False)
    return {"prunedResult": _pruned_result(page, body, job), **drawn}


def _pruned_result(page: Page, body: _OcrBody, job: Job) -> dict[str, Any]:
    query, lines = job.query, page.lines
    turn_page = body.use_doc_orientation_classify is not False
    turn_lines = body.use_textline_orientation is not False
    result: dict[str, Any] = {
        "model_settings": {
            "use_doc_preprocessor": turn_page,
            "use_textline_orientation": turn_lines,
        }
    }
    if turn_page:
        settings = {"use_doc_orientation_classify": True, "use_doc_unwarping": False}
        result["doc_preprocessor_res"] = {"model_settings": settings, "angle": page.angle}
    result |= {
        "dt_polys": [line.box for line in lines],
        "text_det_params": {
            "limit_side_len": body.text_det_limit_side_len or 64,
            "limit_type": body.text_det_limit_type or "min",
            "thresh": query.detect_threshold,
            "max_side_limit": 4000,
            "box_thresh": query.box_threshold,
            "unclip_ratio": query.unclip_ratio,
        },
        "text_type": "general",
        "textline_orientation_angles": [
            int(_is_upside_down(line.box, page.angle)) if turn_lines else -1 for line in lines
        ],
        "text_rec_score_thresh": query.min_confidence,
        "return_word_box": bool(body.return_word_box),
        "rec_texts": [line.text for line in lines],
        "rec_scores": [line.confidence for line in lines],
        "rec_polys": [line.box for line in lines],
        "rec_boxes": [bounds([line.box]) for line in lines],
    }
    if body.return_word_box:
        result["text_word_boxes"] = [[bounds([w.box]) for w in line.words] for line in lines]
        result["text_word"] = [[word.text for word in line.words] for line in lines]
    return result


def _is_upside_down(box: Box, page_angle: int) -> bool:
    (x0, y0), (x1, y1) = box[:2]
    return math.cos(math.atan2(y1 - y0, x1 - x0) - math.radians(page_angle)) < -0.7
