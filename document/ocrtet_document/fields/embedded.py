"""What a PDF says of itself besides its pages: an invoice's XML, and the values of its form."""

from __future__ import annotations

from pydantic import BaseModel

from ocrtet_client import Page
from ocrtet_client.fields import FieldWarning


class FormField(BaseModel):
    name: str
    """Its tooltip if it has one, which is meant for people."""
    value: str = ""
    checked: bool | None = None
    """None unless it is a check box or a radio button."""
    page: int
    area: tuple[float, float, float, float]
    """Left, top, right and bottom, as fractions of the page that a viewer shows."""


class InvoiceData(BaseModel):
    """With the names and the forms of `/extract`'s fields and items."""

    fields: dict[str, str] = {}
    items: list[dict[str, str]] = []


class Embedded(BaseModel):
    invoice: InvoiceData | None = None
    form: list[FormField] = []
    warnings: list[FieldWarning] = []


class WholeDocument(BaseModel):
    """What the gateway sends to `ocr_fields` as its RESULT, in place of one page."""

    pages: list[Page]
    embedded: Embedded = Embedded()
