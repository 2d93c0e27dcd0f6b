"""Classifying an image, within the same limits as reading a page."""

from __future__ import annotations

from tritonclient.grpc import InferResult

from ocrtet_client import Options
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading.document import single_image_size
from ocrtet_gateway.reading.service import Service, slots_for
from ocrtet_gateway.triton.inference import Inference


async def classify_image(
    service: Service, image: bytes, pipeline: str, context: Context
) -> InferResult:
    config = service.config
    count = slots_for(await single_image_size(image, config) or (0, 0))
    inference = Inference(pipeline, "CLASSES", image, Options(), context, config.page_timeout)
    with context.timing("queue"):
        slots = await service.page_slots.acquire(context.caller, count, config.queue_timeout)
    return await service.infer(inference, slots)
