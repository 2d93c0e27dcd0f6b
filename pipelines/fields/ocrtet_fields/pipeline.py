"""A document's fields from its pages, with no server. `steps.py` runs this as `ocr_fields`."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet import Array
from ocrtet_client import Extraction, Page
from ocrtet_client.fields import Checkbox, FieldWarning, PageSize
from ocrtet_document.checkboxes import with_ticks
from ocrtet_document.deskew import deskew_of
from ocrtet_document.fields.embedded import Embedded, WholeDocument
from ocrtet_document.fields.schema import Schema
from ocrtet_fields.evidence import Evidence
from ocrtet_fields.findings import Findings
from ocrtet_fields.forms.checkboxes import find_choices
from ocrtet_fields.forms.filled import FilledForm
from ocrtet_fields.forms.pairs import find_pairs
from ocrtet_fields.invoices.comparing import Witness, compare_fields, compare_items
from ocrtet_fields.invoices.invoice import TYPES, read_invoice
from ocrtet_fields.invoices.kinds import kind_of
from ocrtet_fields.invoices.payment_codes import read_payment_code
from ocrtet_fields.own_fields import add_own_fields
from ocrtet_fields.printed import Printed
from ocrtet_fields.rereading import ReadLine, reread_figures

_WITH_SUMS = ("auto", "invoice", "receipt")


def look_closer(page: Page, pixels: Array, schema: str | Schema, read_line: ReadLine) -> Page:
    """Add the page's check boxes to its lines, and read again the figures that do not add up."""
    deskew = deskew_of(page)
    page = with_ticks(page, deskew, deskew.image(pixels))
    if _base_of(schema) not in _WITH_SUMS or all(line.source == "pdf" for line in page.lines):
        return page
    return reread_figures(page, pixels, lambda x: read_invoice(Printed([x]), True), read_line)


def extract(document: WholeDocument, schema: str | Schema = "auto") -> Extraction:
    pages, base = document.pages, _base_of(schema)
    printed, evidence = Printed(pages), [Evidence.of(page) for page in pages]
    barcodes = [
        code.model_copy(update={"page": page.number})
        for page, own in zip(pages, evidence, strict=True)
        for code in own.barcodes
    ]
    found, kind = Findings(), base or "form"
    if base in _WITH_SUMS:
        found = read_invoice(printed, is_receipt=base == "receipt")
        _compare(found, printed, pages, document.embedded, [code.text for code in barcodes])
        kind = kind_of(printed, found) if base == "auto" else base
        if kind == "form":
            found = Findings()
        elif (
            kind == "receipt"
            and "buyer" in found.fields
            and found.fields["buyer"].confidence <= 0.5
        ):
            del found.fields["buyer"]  # it was a guess from the place of an address
    if base not in ("invoice", "receipt") or isinstance(schema, Schema):
        _add_form(found, printed, pages, document.embedded)
    types = {name: TYPES[name] for name in TYPES if name in found.fields}
    if isinstance(schema, Schema):
        answers = {
            x: [own.answers[x] for own in evidence if x in own.answers] for x in schema.fields
        }
        add_own_fields(found, printed, schema, answers)
        types |= {name: spec.type for name, spec in schema.fields.items()}
    found.settle()
    return Extraction(
        schema=schema.name if isinstance(schema, Schema) else kind,
        pages=[PageSize(number=x.number, width=x.width, height=x.height) for x in pages],
        fields={name: found.fields[name] for name in types if name in found.fields},
        items=found.items,
        pairs=found.pairs,
        checkboxes=found.checkboxes,
        barcodes=barcodes,
        checks=found.checks,
        warnings=[*found.warnings, *document.embedded.warnings, *_warnings_of(pages)],
        types=types,
    )


def _base_of(schema: str | Schema) -> str | None:
    return schema.extends if isinstance(schema, Schema) else schema


def _compare(
    found: Findings,
    printed: Printed,
    pages: Sequence[Page],
    embedded: Embedded,
    codes: Sequence[str],
) -> None:
    if invoice := embedded.invoice:
        may_quote = all(page.redactions is None for page in pages)
        witness = Witness("embedded_xml", "the embedded XML", may_quote)
        compare_fields(found, printed, invoice.fields, witness)
        compare_items(found, invoice.items, witness)
    for text in dict.fromkeys(codes):
        compare_fields(
            found, printed, read_payment_code(text), Witness("qr_code", "the QR code", True)
        )


def _add_form(found: Findings, printed: Printed, pages: Sequence[Page], embedded: Embedded) -> None:
    found.pairs = find_pairs(printed)
    found.checkboxes = [
        Checkbox(checked=x.is_checked, label=x.label, page=x.box.row.page, box=x.box.box)
        for x in find_choices(printed)
    ]
    FilledForm(printed, pages, found).compare(embedded.form)


def _warnings_of(pages: Sequence[Page]) -> list[FieldWarning]:
    """OCR's own, with each code once for a page."""
    firsts = {(page.number, x.code): x.detail for page in pages for x in reversed(page.warnings)}
    return [FieldWarning(code=code, detail=x, page=number) for (number, code), x in firsts.items()]
