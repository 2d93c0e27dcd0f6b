"""Clients that call Triton's gRPC directly, one image at a time. They need the extra `grpc`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tritonclient.grpc
import tritonclient.grpc.aio
from tritonclient.utils import InferenceServerException

from ocrtet_client.fields import Extraction
from ocrtet_client.formats import EXTRACT
from ocrtet_client.notices import WarningLog
from ocrtet_client.options import SCHEMA, Options
from ocrtet_client.results import Classification, Page
from ocrtet_client.retries import RETRIES, retrying, retrying_async
from ocrtet_client.sources import Source, bytes_of
from ocrtet_client.triton import (
    CHANNEL_ARGS,
    classification_of,
    error_of,
    key_headers,
    page_of,
    request_inputs,
)

DEFAULT_ADDRESS = "127.0.0.1:8001"


class _GrpcClient:
    """Holds the connection and its settings. The two subclasses send and wait."""

    _triton_class: Any

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        retries: int = RETRIES,
        **tls: Any,
    ) -> None:
        self._triton = self._triton_class(address, channel_args=CHANNEL_ARGS, **tls)
        self._headers, self._timeout, self._retries = key_headers(api_key), timeout, retries

    def _infer_once(self, model: str, inputs: Any) -> Any:
        """Return the result, or for asyncio an awaitable. Each attempt has the whole timeout."""
        deadline = deadline_in(self._timeout)
        return self._triton.infer(model, inputs, headers=self._headers, **deadline)


class GrpcClient(_GrpcClient):
    """`tls` takes tritonclient's `ssl`, `root_certificates`, `private_key`, `certificate_chain`."""

    _triton_class = tritonclient.grpc.InferenceServerClient

    def read(self, source: Source, options: Options | None = None, pipeline: str = "ocr") -> Page:
        return _page_in(self._infer(pipeline, source, options or Options()))

    def extract(self, source: Source, schema: str | dict[str, Any] = "auto") -> Extraction:
        """The fields of one image."""
        return _fields_in(self._infer(EXTRACT, source, Options.parse({SCHEMA: schema})))

    def classify(self, source: Source, pipeline: str = "classify") -> Classification:
        return classification_of(self._infer(pipeline, source, None))

    def close(self) -> None:
        self._triton.close()

    def __enter__(self) -> GrpcClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _infer(self, model: str, source: Source, options: Options | None) -> Any:
        inputs = request_inputs(bytes_of(source), options)

        def attempt() -> Any:
            with translated(model):
                return self._infer_once(model, inputs)

        return retrying(attempt, self._retries)


class AsyncGrpcClient(_GrpcClient):
    """`GrpcClient` for asyncio."""

    _triton_class = tritonclient.grpc.aio.InferenceServerClient

    async def read(
        self, source: Source, options: Options | None = None, pipeline: str = "ocr"
    ) -> Page:
        return _page_in(await self._infer(pipeline, source, options or Options()))

    async def extract(self, source: Source, schema: str | dict[str, Any] = "auto") -> Extraction:
        return _fields_in(await self._infer(EXTRACT, source, Options.parse({SCHEMA: schema})))

    async def classify(self, source: Source, pipeline: str = "classify") -> Classification:
        return classification_of(await self._infer(pipeline, source, None))

    async def close(self) -> None:
        await self._triton.close()

    async def __aenter__(self) -> AsyncGrpcClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _infer(self, model: str, source: Source, options: Options | None) -> Any:
        inputs = request_inputs(bytes_of(source), options)

        async def attempt() -> Any:
            with translated(model):
                return await self._infer_once(model, inputs)

        return await retrying_async(attempt, self._retries)


def _page_in(result: Any) -> Page:
    WarningLog().add(page := page_of(result))
    return page


def _fields_in(result: Any) -> Extraction:
    return Extraction.model_validate_json(result.as_numpy("FIELDS").item())


def deadline_in(seconds: float | None) -> dict[str, Any]:
    """Return the arguments for `infer` that make both gRPC and the steps stop at the deadline."""
    if seconds is None:
        return {}
    deadline = round((time.time() + seconds) * 1000)
    return {"client_timeout": seconds, "parameters": {"deadline_ms": deadline}}


@contextmanager
def translated(model: str) -> Iterator[None]:
    """Raise Triton's failures as the contract's errors."""
    try:
        yield
    except InferenceServerException as failure:
        raise error_of(failure, model) from failure
