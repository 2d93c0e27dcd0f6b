"""Take a PDF's invoice XML and form fields out of it. Run it in a worker: the file is untrusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pikepdf
from lxml import etree

from ocrtet_client.fields import FieldWarning
from ocrtet_document.fields.embedded import Embedded, FormField, InvoiceData
from ocrtet_document.fields.invoice_xml import parse_invoice
from ocrtet_document.source import Source

_MAX_XML_BYTES = 20 << 20
_MAX_ATTACHMENTS = 50
_MAX_WIDGETS = 5000  # on a page
_MAX_DEPTH = 32  # of a field's parents, which a damaged file may join in a circle
_HIDDEN = 2 | 32  # the annotation flags Hidden and NoView
_PASSWORD, _PUSH_BUTTON = 1 << 13, 1 << 16  # field flags
_UNUSABLE = FieldWarning(
    code="embedded_data_unused",
    detail="The PDF's attachments or form fields are damaged or too large, so they were not "
    "compared with the print.",
)


def embedded_in(source: Source, numbers: Sequence[int]) -> Embedded:
    """Form fields are given only for these pages."""
    found = Embedded()
    try:
        with pikepdf.open(source.path, password=source.password or "") as document:
            found.form = [x for n in numbers for x in _form_fields(document.pages[n - 1], n)]
            found.invoice = _invoice_in(document)
    except (
        pikepdf.PdfError,
        pikepdf.PasswordError,
        etree.LxmlError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
    ):
        found.warnings.append(_UNUSABLE)
    return found


def _invoice_in(document: pikepdf.Pdf) -> InvoiceData | None:
    """The attachment's name varies, so each is told by its content."""
    for attachment in islice(document.attachments.values(), _MAX_ATTACHMENTS):
        data = attachment.get_file().read_bytes()
        start = data[:4000].replace(b"\0", b"")
        if b"CrossIndustry" in start or b"specification:ubl" in start:
            if len(data) > _MAX_XML_BYTES:
                raise ValueError("The XML is too large.")
            if invoice := parse_invoice(data.lstrip()):
                return invoice
    return None


def _form_fields(page: pikepdf.Page, number: int) -> Iterator[FormField]:
    annotations: Any = page.obj.get("/Annots", [])
    for widget in islice(annotations, _MAX_WIDGETS):
        if not isinstance(widget, pikepdf.Dictionary) or widget.get("/Subtype") != "/Widget":
            continue
        kind, value = _inherited(widget, "/FT"), _inherited(widget, "/V")
        is_unseen = int(widget.get("/F", 0)) & _HIDDEN
        if is_unseen or int(_inherited(widget, "/Ff") or 0) & (_PASSWORD | _PUSH_BUTTON):
            continue
        name = str(_inherited(widget, "/TU") or _inherited(widget, "/T") or "")[:200]
        field = FormField(name=name, page=number, area=_area(page, widget))
        if kind == "/Btn":
            # A radio button is on if the group's value is one of its own appearances.
            appearances = widget.get("/AP")
            own = appearances.get("/N") if isinstance(appearances, pikepdf.Dictionary) else None
            states = set(own.keys()) if isinstance(own, pikepdf.Dictionary) else {str(value)}
            state = str(widget.get("/AS", "/Off") if value is None else value)
            field.checked = state != "/Off" and f"/{state.lstrip('/')}" in states
        elif kind in ("/Tx", "/Ch") and isinstance(value, pikepdf.String):
            field.value = _shown(widget, str(value))[:5000]
        else:
            continue
        yield field


def _shown(widget: pikepdf.Object, value: str) -> str:
    """A list may store one value and show another."""
    pairs = (x for x in _inherited(widget, "/Opt") or [] if isinstance(x, pikepdf.Array))
    return next((str(pair[1]) for pair in pairs if str(pair[0]) == value), value)


def _inherited(field: Any, key: str) -> Any:
    for _ in range(_MAX_DEPTH):
        if field is None or key in field:
            break
        field = field.get("/Parent")
    return None if field is None else field.get(key)


def _area(page: pikepdf.Page, widget: pikepdf.Object) -> tuple[float, float, float, float]:
    shown = pikepdf.Rectangle(page.cropbox) & pikepdf.Rectangle(page.mediabox)
    own = pikepdf.Rectangle(pikepdf.Array(widget.Rect))
    across, down = max(1, shown.width), max(1, shown.height)
    left, right = (own.llx - shown.llx) / across, (own.urx - shown.llx) / across
    top, bottom = (shown.ury - own.ury) / down, (shown.ury - own.lly) / down
    for _ in range(int(_inherited(page.obj, "/Rotate") or 0) // 90 % 4):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    return left, top, right, bottom
