"""A whole document's fields. The ensemble reads each page, and `ocr_fields` weighs them all."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping
from contextlib import ExitStack, aclosing
from typing import Any

from anyio import to_thread
from pydantic import Field, create_model

from ocrtet_client import Extraction, Options, Page
from ocrtet_client.formats import EXTRACT, FIELDS_STEP
from ocrtet_client.options import SCHEMA, parse_options
from ocrtet_client.page_ranges import select_pages
from ocrtet_document.fields.embedded import Embedded, WholeDocument
from ocrtet_document.fields.schema import parse_schema
from ocrtet_document.source import Source
from ocrtet_gateway.context import Context
from ocrtet_gateway.reading.document import OpenDocument
from ocrtet_gateway.reading.options import ReadOptions
from ocrtet_gateway.reading.service import Service
from ocrtet_gateway.triton.inference import Inference

MAX_PAGES = 500
"""All of a document's pages are in memory at once, and are taken for one invoice or form."""

_SCHEMA = Field(
    default="auto",
    alias=SCHEMA,
    description="`auto`, `invoice`, `receipt`, `form`, the name of one in --schemas, or JSON.",
)
_TAKEN = {name: ReadOptions.model_fields[name] for name in ("pages", "dpi", "text_layer")}
ExtractOptions = create_model(  # type: ignore[call-overload]
    "ExtractOptions",
    __base__=Options,
    schema_name=(str, _SCHEMA),
    pipeline=(str, Field(default=EXTRACT, description=f"An ensemble that nests `{EXTRACT}`.")),
    **{name: (field.annotation, field) for name, field in _TAKEN.items()},
)
"""The query string of /extract. The options of other formats make no sense there."""


def reading_options(query: Mapping[str, str]) -> ReadOptions:
    parse_options(ExtractOptions, query)
    given = {"pipeline": EXTRACT, **query}
    schema = schema_in(given.pop(SCHEMA, "auto"))
    return ReadOptions.parse(given).model_copy(update={SCHEMA: schema})


def schema_in(text: str) -> str | dict[str, Any]:
    """A schema travels to the steps as a name, or as the mapping that a user's file holds."""
    return parse_schema(text).model_dump() if ":" in text else text.strip()


def check_page_count(options: ReadOptions, count: int) -> None:
    select_pages(options.pages, count, MAX_PAGES, "for fields")


async def extract_fields(
    reading: AsyncGenerator[Page, None],
    document: OpenDocument,
    options: ReadOptions,
    context: Context,
) -> Extraction:
    """It uses the pages as the last step left them, so that what any step masked stays masked."""
    async with aclosing(reading):
        pages = [page async for page in reading]
    for page in pages:
        page.extras.pop("fields", None)  # that page's own fields
    whole = WholeDocument(pages=pages)
    if document.is_pdf:
        arguments = await document.source(), [page.number for page in pages]
        whole.embedded = await document.service.in_worker(context, _embedded_in, *arguments)
    return await weigh(document.service, whole, options, context)


async def weigh(
    service: Service, whole: WholeDocument, options: ReadOptions, context: Context
) -> Extraction:
    """With no pages, this only checks that the server knows the schema."""
    data = await to_thread.run_sync(lambda: whole.model_dump_json().encode())
    timeout = service.config.page_timeout
    call = Inference(FIELDS_STEP, "FIELDS", data, options, context, timeout, input="RESULT")
    with ExitStack() as slots:
        slots.push(await service.page_slots.acquire(context.caller, 1))
        result = await service.infer(call, slots, begun=bool(whole.pages))
    return Extraction.model_validate_json(result.as_numpy("FIELDS").item())


def _embedded_in(source: Source, numbers: list[int]) -> Embedded:
    from ocrtet_document.fields.pdf import embedded_in  # only workers need qpdf

    return embedded_in(source, numbers)
