"""The options for reading a whole document."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field, field_validator

from ocrtet_client import Options
from ocrtet_client.formats import FORMATS, STRUCTURE, Format
from ocrtet_client.page_ranges import parse_ranges
from ocrtet_document.export.registry import ExportOptions

Dpi = Annotated[int, Field(ge=18, le=1200)]
PipelineName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$")]
SMALLEST_PREVIEW = 16


class ReadOptions(ExportOptions, Options):
    """The options of one page, and those that choose, render and write the pages."""

    model_config = ConfigDict(extra="allow")
    _internal: ClassVar[tuple[str, ...]] = ()  # callers may not send the gateway's `pdf_text`

    format: Format = Field(
        default="json",
        description="`ndjson` sends each page when ready; `pdf` is searchable. `markdown`, `html`, "
        "`xlsx` and `csv` need the pipeline `ocr_structure`, and choose it unless one is named.",
    )
    pages: str | None = Field(
        default=None, max_length=4000, description="Which pages to read, as in `1-3,7` or `10-`."
    )
    dpi: Dpi | None = Field(
        default=None,
        description="The resolution at which a PDF is rendered. By default, that of its scan.",
    )
    pipeline: PipelineName = Field(
        default="ocr", description="Any ensemble from `IMAGE` to `RESULT`."
    )
    text_layer: Literal["auto", "ignore"] = Field(
        default="auto",
        description="`auto` uses a PDF's embedded text where it matches the rendered page; "
        "`ignore` reads only pixels.",
    )
    on_error: Literal["fail", "skip"] = Field(
        default="fail",
        description="With `skip`, a page that cannot be read comes back empty, with the warning "
        "`page_failed`.",
    )
    figures: Literal["mark", "embed"] = Field(
        default="mark",
        description="`embed` gives figures and unread formulas as pictures: in Markdown and HTML, "
        "and as `image` in JSON's regions.",
    )
    preview: int | None = Field(
        default=None,
        ge=SMALLEST_PREVIEW,
        le=4000,
        description="Adds `extras.preview`: the page as a JPEG data URL of at most this many "
        "pixels per side, and `extras.page_count`. A fax also gets `extras.pixel_aspect`.",
    )

    @property
    def ensemble(self) -> str:
        """The model to call: `pipeline` if it was given, or else the one that the others need."""
        is_named = "pipeline" in self.model_fields_set
        needs_regions = FORMATS[self.format].structured or self.figures == "embed" or self.needs_vlm
        return STRUCTURE if needs_regions and not is_named else self.pipeline

    @property
    def uses_embedded_text(self) -> bool:
        return self.text_layer == "auto" and self.mode == "full" and self.characters is None

    @field_validator("pages")
    @classmethod
    def _check_pages(cls, pages: str | None) -> str | None:
        if pages is not None:
            parse_ranges(pages)
        return pages
