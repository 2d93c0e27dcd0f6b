"""The connection to one Triton, and what the gateway knows of its health."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from anyio import to_thread
from tritonclient.grpc import InferRequestedOutput, InferResult
from tritonclient.grpc.aio import InferenceServerClient

from ocrtet_client import OcrError, Options, Unauthorized, Unavailable, UnknownPipeline
from ocrtet_client.errors import EngineFailed, SharedMemoryFull
from ocrtet_client.grpc import deadline_in, translated
from ocrtet_client.triton import CHANNEL_ARGS, key_headers, request_inputs
from ocrtet_gateway.context import Context
from ocrtet_gateway.triton.inference import Inference

log = logging.getLogger("ocrtet.gateway")

CHECK_SECONDS = 0.25  # between two health checks
_PROBE_TIMEOUT = 60  # seconds to read the probe image
_STATUS_TIMEOUT = 5  # seconds for a call that reads no image
_STEP_RELOAD_SECONDS = 5  # about the time that the launcher needs to replace a dead step


class Backend:
    """`tls` takes tritonclient's arguments for an encrypted channel, and `server_name`."""

    def __init__(
        self, address: str, tls: Mapping[str, Any] | None = None, key: str | None = None
    ) -> None:
        self.address = address
        self.ready = False
        """Whether it has read the probe image since it was last seen down."""
        self.fault: OcrError | None = None
        """Why it is not ready."""
        self.in_flight = 0
        self.quarantined = 0
        """How many pages have or await exclusive use of it. It gets no other page meanwhile."""
        tls = dict(tls or {})
        name = tls.pop("server_name", None)
        naming = [("grpc.ssl_target_name_override", name)] if name else []
        self._client = InferenceServerClient(address, channel_args=CHANNEL_ARGS + naming, **tls)
        self._headers = key_headers(key)
        self._configs: dict[str, Any] = {}
        self._exclusive_use = asyncio.Lock()
        self._outages = 0
        """Counts the calls of `mark_down`, so that a reply from before the last is recognised."""
        self._healthy_models: set[str] = set()
        """Those that have passed `check_model` since the last failure."""

    async def check(self) -> None:
        """Update `ready`. That takes an inference, as Triton says "ready" with a dead step too."""
        try:
            with translated("ocr"):
                if not await self._client.is_model_ready("ocr", client_timeout=_STATUS_TIMEOUT):
                    raise Unavailable("Triton has not loaded the model ocr.")
            if not self.ready:
                await self._send(_probe("ocr", "RESULT"), only_output="RESULT")
            self.ready, self.fault = True, None
        except OcrError as error:
            if isinstance(error, Unauthorized) and not isinstance(self.fault, Unauthorized):
                log.error("Triton at %s refuses our key; set OCRTET_TRITON_KEY.", self.address)
            self.mark_down(error)

    async def check_model(self, model: str, output: str) -> None:
        """Send the probe image through an ensemble, unless that is already known to be healthy."""
        if self.is_healthy(model):
            return
        outages = self._outages
        try:
            await self._send(_probe(model, output))
        except EngineFailed:
            raise
        except OcrError:
            # A step refused the probe, which then may not have reached the dead step.
            await asyncio.sleep(_STEP_RELOAD_SECONDS)
        if outages == self._outages:
            self._healthy_models.add(model)

    def is_healthy(self, model: str) -> bool:
        return model in self._healthy_models

    def mark_down(self, error: OcrError) -> None:
        if self.ready:
            log.warning("Triton at %s is not answering.", self.address)
        self.ready, self.fault = False, error
        self._outages += 1
        self._healthy_models.clear()
        self._configs.clear()

    async def loaded_models(self) -> dict[str, Any]:
        """Fetch the config of each loaded model, by name."""
        with translated("ocr"):
            # The repository's index needs the operator's key, and the statistics do not.
            listing = await self._client.get_inference_statistics(
                headers=self._headers, client_timeout=_STATUS_TIMEOUT
            )
            return {x.name: await self._fetch_config(x.name) for x in listing.model_stats}

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        """During the block, this gateway has no other page in this Triton."""
        self.quarantined += 1
        try:
            async with self._exclusive_use:
                await self._until_idle()
                yield
        finally:
            self.quarantined -= 1

    async def infer(self, page: Inference) -> InferResult:
        """Even when cancelled, this returns only once Triton has finished with the page."""
        outages = self._outages
        self.in_flight += 1
        sent = asyncio.create_task(self._send(page))
        try:
            return await asyncio.shield(sent)
        except asyncio.CancelledError:
            await asyncio.wait([sent])
            raise
        finally:
            self.in_flight -= 1
            error = sent.exception() if sent.done() and not sent.cancelled() else None
            # A dead step fails its queue slowly, so an error may come after the step is back.
            is_new_outage = outages == self._outages and not isinstance(error, SharedMemoryFull)
            if isinstance(error, EngineFailed) and is_new_outage:
                self.mark_down(error)

    async def close(self) -> None:
        await self._until_idle()
        await self._client.close()

    async def _until_idle(self) -> None:
        while self.in_flight:
            await asyncio.sleep(0.02)

    async def _send(self, page: Inference, only_output: str | None = None) -> InferResult:
        context = page.context
        tracing = {"traceparent": context.traceparent} if context.traceparent else {}
        with translated(page.model):
            inputs = await self._input_names(page.model, page.input, page.output)
            options = page.options if "OPTIONS" in inputs else None
            return await self._client.infer(
                page.model,
                await to_thread.run_sync(request_inputs, page.image, options, page.input),
                outputs=[InferRequestedOutput(only_output)] if only_output else None,
                request_id=context.id,
                headers=self._headers | tracing,
                **deadline_in(min(page.timeout, context.seconds_left)),
            )

    async def _fetch_config(self, model: str) -> Any:
        reply = await self._client.get_model_config(
            model, headers=self._headers, client_timeout=_STATUS_TIMEOUT
        )
        return reply.config

    async def _input_names(self, model: str, given: str, output: str) -> set[str]:
        """Raises `UnknownPipeline` unless `given` and `OPTIONS` are enough to get `output`."""
        config = self._configs.get(model) or await self._fetch_config(model)
        inputs = {tensor.name for tensor in config.input}
        required = {x.name for x in config.input if not x.optional} - {given, "OPTIONS"}
        if given not in inputs or output not in [tensor.name for tensor in config.output]:
            raise UnknownPipeline(
                f"{model!r} does not go from {given} to {output}; choose another."
            )
        if required:
            raise UnknownPipeline(
                f"{model!r} needs the input {min(required)}, which REST cannot send; "
                "mark it optional."
            )
        self._configs[model] = config
        return inputs


def probe_image() -> bytes:
    """A small PNG with a line of text, for health checks."""
    return files("ocrtet_gateway").joinpath("web/probe.png").read_bytes()


def _probe(model: str, output: str) -> Inference:
    return Inference(model, output, probe_image(), Options(), Context(), _PROBE_TIMEOUT)
