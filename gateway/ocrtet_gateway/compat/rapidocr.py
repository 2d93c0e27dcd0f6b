"""rapidocr-api 0.2's routes."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, Request

from ocrtet_client import BadInput, InvalidOptions
from ocrtet_gateway.compat.files import file_from
from ocrtet_gateway.http import openapi
from ocrtet_gateway.http.query import OcrQuery
from ocrtet_gateway.http.uploads import Upload
from ocrtet_gateway.service import Service

router = APIRouter(prefix="/compat/rapidocr", tags=["rapidocr-api"])

_BOOLEANS = dict.fromkeys((b"true", b"1", b"yes", b"on", b""), True) | dict.fromkeys(
    (b"false", b"0", b"no", b"off"), False
)
_SWITCH = {"type": "boolean", "default": True}
_FORM = openapi.form(
    [],
    image_file=openapi.BINARY,
    image_data={"type": "string", "example": "", "description": "Base64, in place of image_file."},
    use_det=_SWITCH,
    use_cls=_SWITCH,
    use_rec=_SWITCH,
)


@router.get("/")
async def welcome() -> dict[str, str]:
    return {"message": "Welcome to RapidOCR API Server!"}


@router.post("/ocr", openapi_extra=openapi.request_body(_FORM))
async def ocr(request: Request) -> dict[str, dict[str, Any]]:
    """A form with `image_file` or base64 `image_data`, and `use_det`, `use_cls`, `use_rec`."""
    service: Service = request.app.state.service
    context, form = request.state.context, await service.uploads.form(request)
    if form.get("image_file"):
        data = form["image_file"]
    elif "image_data" in form:
        data = await file_from(form["image_data"].decode("latin-1"), service, context)
    else:
        raise BadInput("Send the form field image_file, or image_data in base64.")
    detect, turn, recognize = (_flag(form, name) for name in ("use_det", "use_cls", "use_rec"))
    if not (detect or recognize):
        raise InvalidOptions("use_det and use_rec are both off; switch one on.")
    mode = "full" if detect and recognize else "detect" if detect else "recognize"
    job = await service.open(
        Upload(data), OcrQuery.parse({"mode": mode, "orientation": turn}), context
    )
    if job.count > 1:
        raise BadInput("This route's reply has no pages; send a file of several to POST /ocr.")
    lines = [line async for page in service.pages(job) for line in page.lines]
    return {
        str(number): {
            "rec_txt": line.text,
            "dt_boxes": [[float(x), float(y)] for x, y in line.box],
            "score": line.confidence,
        }
        for number, line in enumerate(lines)
    }


def _flag(form: dict[str, bytes], name: str) -> bool:
    try:
        return _BOOLEANS[form.get(name, b"").lower()]
    except KeyError:
        raise InvalidOptions(f"{name} must be true or false.") from None
