"""The query string of each route."""

from __future__ import annotations

from typing import ClassVar, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator
from starlette.datastructures import QueryParams

from ocrtet_client import InvalidOptions, Options
from ocrtet_client.formats import FORMATS, STRUCTURE, Format
from ocrtet_client.page_ranges import parse_ranges
from ocrtet_client.page_ranges import select_pages as select_pages
from ocrtet_document.export.registry import ExportOptions

_Query = TypeVar("_Query", bound=BaseModel)
PIPELINE = r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"


ExportQuery = ExportOptions


class OcrQuery(ExportOptions, Options):
    """A page's options, and those that only the gateway needs."""

    _internal: ClassVar[tuple[str, ...]] = ()

    format: Format = Field(
        default="json",
        description="`ndjson` sends each page when ready; `pdf` is searchable. `markdown`, `html`, "
        "`xlsx` and `csv` need the pipeline `ocr_structure`, and choose it unless one is named.",
    )
    pages: str | None = Field(
        default=None, max_length=4000, description="Which pages to read, as in `1-3,7` or `10-`."
    )
    dpi: int | None = Field(
        default=None,
        ge=18,
        le=1200,
        description="The resolution at which a PDF is rendered. By default, that of its scan.",
    )
    pipeline: str = Field(
        default="ocr", pattern=PIPELINE, description="Any ensemble from `IMAGE` to `RESULT`."
    )
    text_layer: Literal["auto", "ignore"] = Field(
        default="auto",
        description="`auto` takes a PDF's own text where it is sound; `ignore` reads only pixels.",
    )
    on_error: Literal["fail", "skip"] = Field(
        default="fail",
        description="With `skip`, a page that cannot be read comes back empty, with the warning "
        "`page_failed`.",
    )
    preview: int | None = Field(
        default=None,
        ge=16,
        le=4000,
        description="Adds `extras.preview`: the page as a JPEG data URL of at most this many "
        "pixels a side, and `extras.page_count`.",
    )

    @property
    def ensemble(self) -> str:
        is_named = "pipeline" in self.model_fields_set
        return STRUCTURE if FORMATS[self.format].structured and not is_named else self.pipeline

    @property
    def takes_pdf_text(self) -> bool:
        return self.text_layer == "auto" and self.mode == "full" and self.characters is None

    @field_validator("pages")
    @classmethod
    def _check_pages(cls, pages: str | None) -> str | None:
        if pages is not None:
            parse_ranges(pages)
        return pages


class PictureQuery(BaseModel):
    page: int = Field(default=1, ge=1, lt=10**9, description="Counted from 1.")
    dpi: int | None = Field(default=None, ge=18, le=1200, description="As for `/ocr`.")
    pipeline: str = Field(
        default="ocr", pattern=PIPELINE, description="What its steps mask is black in the picture."
    )


def parse_query(kind: type[_Query], query: QueryParams) -> _Query:
    given = single_values(query)
    if unknown := sorted(given.keys() - kind.model_fields.keys()):
        known = ", ".join(kind.model_fields)
        raise InvalidOptions(f"Unknown option {unknown[0][:40]!r}; choose from {known}.")
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidOptions(f"Option {fault['loc'][0]!r}: {fault['msg']}.") from None


def single_values(query: QueryParams) -> dict[str, str]:
    for name in query:
        if len(set(query.getlist(name))) > 1:
            raise InvalidOptions(f"Option {name[:40]!r} is given twice; give it once.")
    return dict(query)
