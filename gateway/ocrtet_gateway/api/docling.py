"""A drop-in for Docling's remote OCR, which speaks KServe's protocol 2 over HTTP."""

from __future__ import annotations

import io
from typing import Any

from anyio import to_thread
from fastapi import APIRouter
from fastapi.responses import JSONResponse
from PIL import Image
from pydantic import BaseModel, NonNegativeInt, ValidationError

from ocrtet_client import BadInput, InvalidOptions
from ocrtet_client.errors import describe_invalid
from ocrtet_client.limits import check_pixels
from ocrtet_gateway.api.drop_ins import ANY_TEXT
from ocrtet_gateway.http import openapi
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import CurrentCall
from ocrtet_gateway.reading.document import InputFile
from ocrtet_gateway.reading.options import ReadOptions
from ocrtet_gateway.reading.read import read_document

_LENGTH_HEADER = "Inference-Header-Content-Length"
_MAX_HEADER_BYTES = 64 << 10

router = APIRouter(prefix="/compat/docling/v2", tags=["Docling"])
API = Api(router, error_response=lambda x, _: JSONResponse({"error": x.detail}, x.http_status))


class _Size(BaseModel):
    binary_data_size: NonNegativeInt


class _Tensor(BaseModel):
    name: str
    datatype: str
    shape: list[NonNegativeInt]
    parameters: _Size


class _Header(BaseModel):
    inputs: list[_Tensor]
    parameters: dict[str, Any] = {}


@router.post(
    "/models/{pipeline}/infer",
    openapi_extra=openapi.request_body({"application/octet-stream": openapi.BINARY}),
)
async def docling_infer(call: CurrentCall, pipeline: str) -> dict[str, Any]:
    """Takes the binary tensor `image`, and gives `boxes`, `txts` and `scores`.

    Docling always sends a `lang_type`, whether its user chose one or not, so that is not used.
    """
    length = call.request.headers.get(_LENGTH_HEADER, "")
    if not (length.isdecimal() and len(length) < 9 and int(length) <= _MAX_HEADER_BYTES):
        raise BadInput(f"Send binary tensors with {_LENGTH_HEADER}; leave use_binary_data on.")
    body = await call.body()
    try:
        header = _Header.model_validate_json(body[: int(length)])
    except ValidationError as error:
        raise BadInput(f"The request's header is not valid ({describe_invalid(error)}).") from None
    if header.parameters:
        raise InvalidOptions("This route takes no request_parameters; drop them.")
    options = ReadOptions.parse({"pipeline": pipeline, "min_confidence": ANY_TEXT})
    tensors, limit = memoryview(body)[int(length) :], call.config.max_pixels
    document = await call.open(InputFile(await to_thread.run_sync(_png, header, tensors, limit)))
    (page,) = [page async for page in read_document(document, options, call.context)]
    corners = [value for line in page.lines for corner in line.box for value in corner]
    outputs: list[tuple[str, str, list[int], object]] = [
        ("boxes", "FP32", [4, 2], corners),
        ("txts", "BYTES", [], [line.text for line in page.lines]),
        ("scores", "FP32", [], [line.confidence for line in page.lines]),
    ]
    return {
        "model_name": pipeline,
        "outputs": [
            {"name": name, "datatype": datatype, "shape": [len(page.lines), *shape], "data": data}
            for name, datatype, shape, data in outputs
        ],
    }


def _png(header: _Header, tensors: memoryview, max_pixels: int) -> bytes:
    for tensor in header.inputs:
        size, shape = tensor.parameters.binary_data_size, tensor.shape
        data, tensors = tensors[:size], tensors[size:]
        is_rgb = tensor.datatype == "UINT8" and len(shape) == 4 and shape[::3] == [1, 3]
        if tensor.name == "image" and is_rgb and 0 < len(data) == 3 * shape[1] * shape[2]:
            check_pixels(shape[2], shape[1], max_pixels)
            picture = Image.frombytes("RGB", (shape[2], shape[1]), bytes(data))
            picture.save(file := io.BytesIO(), "PNG", compress_level=1)
            return file.getvalue()
    raise BadInput("The request needs the whole tensor `image`, as UINT8 of shape [1, H, W, 3].")
