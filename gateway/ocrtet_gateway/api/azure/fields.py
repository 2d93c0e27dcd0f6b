"""What `/extract` gives, under the names of Azure's invoices and receipts."""

from __future__ import annotations

from collections.abc import Mapping

from ocrtet_client import Extraction
from ocrtet_client.fields import Value
from ocrtet_document.boxes import bounds, centre
from ocrtet_gateway.api.azure.result import AnalyzeResult, Json

# Each of our names has Azure's, and its type there.
_Names = Mapping[str, tuple[str, str]]
_INVOICE: _Names = {
    "seller": ("VendorName", "string"),
    "buyer": ("CustomerName", "string"),
    "tax_id": ("VendorTaxId", "string"),
    "number": ("InvoiceId", "string"),
    "date": ("InvoiceDate", "date"),
    "due_date": ("DueDate", "date"),
    "net": ("SubTotal", "currency"),
    "tax": ("TotalTax", "currency"),
    "total": ("InvoiceTotal", "currency"),
    "amount_due": ("AmountDue", "currency"),
    "description": ("Description", "string"),
    "quantity": ("Quantity", "number"),
    "unit_price": ("UnitPrice", "currency"),
    "amount": ("Amount", "currency"),
}
_RECEIPT: _Names = {
    "seller": ("MerchantName", "string"),
    "date": ("TransactionDate", "date"),
    "net": ("Subtotal", "currency"),
    "tax": ("TotalTax", "currency"),
    "total": ("Total", "currency"),
    "description": ("Description", "string"),
    "quantity": ("Quantity", "number"),
    "unit_price": ("Price", "currency"),
    "amount": ("TotalPrice", "currency"),
}


def add_document(result: AnalyzeResult, found: Extraction) -> None:
    names = _INVOICE if found.schema_name == "invoice" else _RECEIPT
    currency = found.fields.get("currency")
    code = {"currencyCode": currency.value} if currency and not currency.alternatives else {}

    def converted(values: Mapping[str, Value], names: _Names) -> Json:
        known = ((*names[name], value) for name, value in values.items() if name in names)
        return {name: _field(result, value, kind, code) for name, kind, value in known}

    fields = converted(found.fields, names)
    if found.items:
        fields["Items"] = _array([converted(item, names) for item in found.items])
    if names is _INVOICE and "iban" in found.fields:
        fields["PaymentDetails"] = _array([converted(found.fields, {"iban": ("IBAN", "string")})])
    document = {
        "docType": found.schema_name,
        "confidence": 1,  # the caller has chosen its kind
        "spans": [{"offset": 0, "length": result.length}],
        "fields": fields,
    }
    result.lists["documents"] = [document]
    result.lists["warnings"] += [
        {"code": x.code, "message": x.detail, "target": names.get(x.field or "", [x.field])[0]}
        for x in found.warnings
        if x.field or not x.page  # those of pages are there already
    ]


def _array(objects: list[Json]) -> Json:
    return {"type": "array", "valueArray": [{"type": "object", "valueObject": x} for x in objects]}


def _field(result: AnalyzeResult, value: Value, kind: str, currency: Json) -> Json:
    page, (left, top, right, bottom) = result.pages[value.page], bounds([value.box])
    words = [
        word
        for word in page.located.words
        for x, y in [centre(word.box)]
        if left <= x <= right and top <= y <= bottom
    ]
    typed: object = value.value
    if kind in ("currency", "number"):
        typed = (
            float(value.value) if kind == "number" else {"amount": float(value.value)} | currency
        )
    return page.place(value.box, page.spans_of(words)) | {
        "type": kind,
        f"value{kind.capitalize()}": typed,
        "content": value.text,
        "confidence": value.confidence,
    }
