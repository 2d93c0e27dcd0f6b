"""One Triton, as the gateway sees it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from tritonclient.grpc import InferRequestedOutput, InferResult
from tritonclient.grpc.aio import InferenceServerClient

from ocrtet_client import OcrError, Options, Unavailable, UnknownPipeline
from ocrtet_client.grpc import deadline_in, translated
from ocrtet_client.triton import CHANNEL_ARGS, request_inputs
from ocrtet_gateway.context import RequestContext

log = logging.getLogger("ocrtet.gateway")

_PROBE_SECONDS = 60
_ANSWER_SECONDS = 5


class Backend:
    """`tls` takes tritonclient's arguments for an encrypted channel."""

    def __init__(self, address: str, tls: Mapping[str, Any] | None = None) -> None:
        self.address = address
        self.ready = False
        """A real page has been read since the server was last seen down."""
        self.fault: OcrError | None = None
        """Why it is not ready."""
        self.in_flight = 0
        self._client = self._connect(address, dict(tls or {}))
        self._configs: dict[str, Any] = {}

    @staticmethod
    def _connect(address: str, tls: dict[str, Any]) -> Any:
        name = tls.pop("server_name", None)
        naming = [("grpc.ssl_target_name_override", name)] if name else []
        return InferenceServerClient(address, channel_args=CHANNEL_ARGS + naming, **tls)

    async def check(self) -> None:
        """Triton calls itself ready with a dead step inside, so readiness takes an inference."""
        try:
            with translated("ocr"):
                if not await self._client.is_model_ready("ocr", client_timeout=_ANSWER_SECONDS):
                    raise Unavailable("Triton has not loaded the model ocr.")
                if not self.ready:
                    sample = files("ocrtet_gateway").joinpath("web/probe.png").read_bytes()
                    await self._client.infer(
                        "ocr",
                        request_inputs(sample, Options()),
                        outputs=[InferRequestedOutput("RESULT")],
                        client_timeout=_PROBE_SECONDS,
                    )
            self.ready, self.fault = True, None
        except OcrError as error:
            self.lost(error)

    def lost(self, error: OcrError) -> None:
        if self.ready:
            log.warning("Triton at %s is not answering.", self.address)
        self.ready, self.fault = False, error
        self._configs.clear()

    async def infer(
        self,
        model: str,
        output: str,
        image: bytes,
        options: Options,
        context: RequestContext,
        seconds: float,
    ) -> InferResult:
        """Run an ensemble from `IMAGE` to `output` and whatever else it gives."""
        self.in_flight += 1
        try:
            with translated(model):
                takes_options = await self._takes_options(model, output)
                return await self._client.infer(
                    model,
                    request_inputs(image, options if takes_options else None),
                    request_id=context.id,
                    headers={"traceparent": context.traceparent} if context.traceparent else None,
                    **deadline_in(seconds),
                )
        finally:
            self.in_flight -= 1

    async def close(self) -> None:
        while self.in_flight:
            await asyncio.sleep(0.1)
        await self._client.close()

    async def _takes_options(self, model: str, output: str) -> bool:
        """Refuse a model that we cannot call. Any further input must be optional."""
        if model not in self._configs:
            reply = await self._client.get_model_config(model, client_timeout=_ANSWER_SECONDS)
            self._configs[model] = reply.config
        config = self._configs[model]
        inputs = {tensor.name: tensor.optional for tensor in config.input}
        required = {name for name in inputs if not inputs[name]} - {"IMAGE", "OPTIONS"}
        if "IMAGE" not in inputs or output not in [tensor.name for tensor in config.output]:
            fault = f"does not go from IMAGE to {output}; choose another"
        elif required:
            fault = f"needs the input {min(required)}, which REST cannot send; mark it optional"
        else:
            return "OPTIONS" in inputs
        del self._configs[model]
        raise UnknownPipeline(f"{model!r} {fault}.")
