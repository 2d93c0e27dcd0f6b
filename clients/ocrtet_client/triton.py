"""Translate between the contract's types and the tensors and statuses of Triton's gRPC."""

from __future__ import annotations

import json
import math
import re
import string
from typing import Any
from urllib.parse import quote

import numpy as np
from tritonclient.grpc import InferInput, InferResult
from tritonclient.utils import InferenceServerException

from ocrtet_client.errors import (
    BadInput,
    EngineFailed,
    OcrError,
    SharedMemoryFull,
    StepDied,
    TimedOut,
    Unauthorized,
    UnknownPipeline,
)
from ocrtet_client.formats import STRUCTURE
from ocrtet_client.limits import MAX_EXTRA_BYTES
from ocrtet_client.options import Options
from ocrtet_client.results import Classification, Page, add_extra

CHANNEL_ARGS = [
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    # By default a channel waits many seconds before it tries a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.min_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.enable_http_proxy", 0),
]

KEY_NAME = "api-key"
"""The name of the key's header. Triton's gRPC expects the prefix `triton-grpc-protocol-`."""

_SHUTDOWN_MESSAGES = ("Server is stopping", "server is exiting")
_DEAD_STEP = re.compile(r"Stub process '(.+?)(?:_\d+){0,2}' is not healthy")


def key_in_ascii(key: str) -> str:
    """gRPC's headers hold only printable ASCII, so anything else is percent-encoded."""
    return quote(key, safe=string.punctuation + " ")


def key_headers(key: str | None) -> dict[str, str]:
    return {f"triton-grpc-protocol-{KEY_NAME}": key_in_ascii(key)} if key else {}


def request_inputs(image: bytes, options: Options | None, name: str = "IMAGE") -> list[InferInput]:
    """Pass even default options, since Triton batches only requests that have the same inputs."""
    values = {name: image}
    if options is not None:
        names = {*Options.model_fields, *(options.model_extra or ())}
        values["OPTIONS"] = options.model_dump_json(include=names, exclude_unset=True).encode()
    return [
        InferInput(name, [1, 1], "BYTES").set_data_from_numpy(np.array([[value]], dtype=object))
        for name, value in values.items()
    ]


def page_of(result: InferResult) -> Page:
    """Return the page in `RESULT`, with every further output of the ensemble in its `extras`."""
    page = Page.model_validate_json(result.as_numpy("RESULT").item())
    response = result.get_response()
    for output, raw in zip(response.outputs, response.raw_output_contents, strict=True):
        if output.name == "RESULT":
            continue
        if len(raw) > MAX_EXTRA_BYTES:
            value: Any = {"error": f"{len(raw):,} bytes is over the cap of {MAX_EXTRA_BYTES:,}."}
        else:
            array = result.as_numpy(output.name)
            value = _as_json(array[0, ...] if array.shape[:1] == (1,) else array)
        add_extra(page.extras, output.name.lower(), value)
    return page


def classification_of(result: InferResult) -> Classification:
    return Classification(classes=json.loads(result.as_numpy("CLASSES").item()))


def _as_json(array: Any) -> Any:
    """Turn a tensor into lists. A single string that holds JSON becomes that JSON's value."""
    if array.dtype != object:
        numbers = array.astype(object)
        numbers[~np.isfinite(array)] = None  # JSON has no NaN
        return numbers.tolist()
    texts = [bytes(value).decode(errors="replace") for value in array.flat]
    if len(texts) != 1:
        return np.array(texts, dtype=object).reshape(array.shape).tolist()
    try:
        return json.loads(texts[0], parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        return texts[0]


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("JSON has no such number.")
    return number


def error_of(failure: InferenceServerException, model: str) -> OcrError:
    status, message = (failure.status() or "").removeprefix("StatusCode."), failure.message() or ""
    kind = BadInput if status == "INVALID_ARGUMENT" else OcrError
    has_traceback = "\nAt:\n" in message
    if not has_traceback and (tagged := kind.from_tagged(message)):
        return tagged
    if "unknown model" in message and model == STRUCTURE:
        return UnknownPipeline(
            f"Regions and tables need the model {STRUCTURE}; start the server with "
            f"--load {STRUCTURE}, which fetches its weights."
        )
    if "unknown model" in message:
        return UnknownPipeline(
            f"No model {model!r} is loaded; start the server with --load or --repository for it."
        )
    if status == "UNAVAILABLE" and "protocol is restricted" in message:
        return Unauthorized(
            "Triton's key is missing or wrong; send the server's first key, or its --triton-key."
        )
    if status == "DEADLINE_EXCEEDED":
        return TimedOut("The page was not read in time; allow more, or send a smaller image.")
    if dead := _DEAD_STEP.search(message):
        error = StepDied(f"The step {dead[1]} died, and is being replaced; try again in a moment.")
        error.step = f"the step {dead[1]}"
        return error
    if "Failed to increase the shared memory pool" in message:
        return SharedMemoryFull("The server's /dev/shm is full; try again, or send a smaller page.")
    if status in ("UNAVAILABLE", "CANCELLED") or any(x in message for x in _SHUTDOWN_MESSAGES):
        return EngineFailed("The OCR engine is starting or restarting; try again in a few seconds.")
    # A step written against pb_utils puts its traceback in the message. Callers must not see it.
    return OcrError(f"The pipeline {model!r} failed; the server's log has the cause.")
