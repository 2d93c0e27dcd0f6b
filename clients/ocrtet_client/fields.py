"""What `/extract` returns: a document's fields, each with its place and its proof."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from ocrtet_client.results import Box

BUILT_IN_SCHEMAS = ("auto", "invoice", "receipt", "form")


class Value(BaseModel):
    """Something that is printed on a page."""

    value: str = Field(
        description="Sums and numbers are decimal strings, dates ISO 8601, currencies ISO 4217."
    )
    text: str = Field(description="As it is printed.")
    confidence: float = Field(description="From 0 to 1. Unlike `verified`, it is an estimate.")
    verified: bool = Field(default=False, description="Whether independent evidence agrees.")
    page: int
    box: Box
    alternatives: list[str] = Field(
        default=[],
        description="What else the print may mean, as with 03/04/2026. Absent if nothing.",
        exclude_if=lambda alternatives: not alternatives,
    )


class Pair(BaseModel):
    label: Value
    value: Value


class Checkbox(BaseModel):
    checked: bool
    label: str = Field(description="The words beside it; empty if there are none.")
    page: int
    box: Box


class Barcode(BaseModel):
    format: str = Field(description="Such as `QRCode` or `EAN13`.")
    text: str
    page: int
    box: Box


class Check(BaseModel):
    name: str
    holds: bool
    fields: list[str] = Field(description="An item's are named as in `items.0.amount`.")


class FieldWarning(BaseModel):
    code: str = Field(description="Stable, for programs to act on.")
    detail: str
    field: str | None = Field(default=None, exclude_if=lambda field: field is None)
    page: int | None = Field(default=None, exclude_if=lambda page: page is None)


class PageSize(BaseModel):
    number: int
    width: int
    height: int


class Extraction(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    schema_name: str = Field(alias="schema", description="For `auto`, the one that was chosen.")
    pages: list[PageSize]
    fields: dict[str, Value] = Field(default={}, description="Only those that are printed.")
    items: list[dict[str, Value]] = Field(
        default=[], description="Each may have `description`, `quantity`, `unit_price`, `amount`."
    )
    pairs: list[Pair] = []
    checkboxes: list[Checkbox] = []
    barcodes: list[Barcode] = []
    checks: list[Check] = []
    warnings: list[FieldWarning] = []
    types: dict[str, str] = Field(
        default={}, description="Each field's type, such as `amount`, `date` or `text`."
    )
