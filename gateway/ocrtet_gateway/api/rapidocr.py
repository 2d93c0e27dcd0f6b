"""A drop-in for rapidocr-api 0.2."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from ocrtet_client import BadInput, InvalidOptions
from ocrtet_client.options import parse_options
from ocrtet_gateway.api.drop_ins import ANY_TEXT
from ocrtet_gateway.http import openapi
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import CurrentCall
from ocrtet_gateway.http.files import file_from_text
from ocrtet_gateway.reading.document import InputFile
from ocrtet_gateway.reading.options import ReadOptions
from ocrtet_gateway.reading.read import read_document

router = APIRouter(prefix="/compat/rapidocr", tags=["rapidocr-api"])
API = Api(router)


class _Stages(BaseModel):
    use_det: bool = True
    use_cls: bool = True
    use_rec: bool = True

    def options(self) -> ReadOptions:
        if not (self.use_det or self.use_rec):
            raise InvalidOptions("use_det and use_rec are both off; switch one on.")
        return ReadOptions(
            mode="detect" if not self.use_rec else "full" if self.use_det else "recognize",
            orientation=self.use_cls,
            min_confidence=ANY_TEXT,
        )


_FORM = openapi.form(
    [],
    image_file=openapi.BINARY,
    image_data={"type": "string", "example": "", "description": "Base64, in place of image_file."},
    **{name: {"type": "boolean", "default": True} for name in _Stages.model_fields},
)


@router.get("/")
async def welcome() -> dict[str, str]:
    return {"message": "Welcome to RapidOCR API Server!"}


@router.post("/ocr", openapi_extra=openapi.request_body(_FORM))
async def ocr(call: CurrentCall) -> dict[str, dict[str, Any]]:
    """A form with `image_file` or base64 `image_data`, and `use_det`, `use_cls`, `use_rec`."""
    form = await call.form()
    if form.get("image_file"):
        data = form["image_file"]
    elif "image_data" in form:
        data = await file_from_text(form["image_data"].decode("latin-1"), call)
    else:
        raise BadInput("Send the form field image_file, or image_data in base64.")
    given = {name: form[name] for name in _Stages.model_fields if form.get(name)}
    options = parse_options(_Stages, given).options()
    document = await call.open(InputFile(data))
    if document.page_count > 1:
        raise BadInput("This route reads only one page; send a longer file to POST /ocr.")
    (page,) = [page async for page in read_document(document, options, call.context)]
    return {
        str(number): {
            "rec_txt": line.text,
            "dt_boxes": [[float(x), float(y)] for x, y in line.box],
            "score": line.confidence,
        }
        for number, line in enumerate(page.lines)
    }
