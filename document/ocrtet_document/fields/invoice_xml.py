"""Read an electronic invoice: Cross Industry Invoice (ZUGFeRD 1 and 2, Factur-X) or UBL."""

from __future__ import annotations

import re
from decimal import Decimal

from lxml import etree

from ocrtet_document.fields.embedded import InvoiceData

# Each path is a list of elements' local names. A space stands for any depth, and | for "or".
_SUMS = "SpecifiedTradeSettlementHeaderMonetarySummation|SpecifiedTradeSettlementMonetarySummation"
_DOCUMENT = "ExchangedDocument|HeaderExchangedDocument"
_CII = {
    "seller": " SellerTradeParty/Name",
    "buyer": " BuyerTradeParty/Name",
    "number": f"{_DOCUMENT}/ID",
    "date": f"{_DOCUMENT}/IssueDateTime/DateTimeString",
    "due_date": " SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString",
    "currency": " InvoiceCurrencyCode",
    "net": f" {_SUMS}/TaxBasisTotalAmount",
    "tax": f" {_SUMS}/TaxTotalAmount",
    "total": f" {_SUMS}/GrandTotalAmount",
    "amount_due": f" {_SUMS}/DuePayableAmount",
    "iban": " PayeePartyCreditorFinancialAccount/IBANID",
    "tax_id": " SellerTradeParty/SpecifiedTaxRegistration/ID",
}
_CII_ITEM = {
    "description": "SpecifiedTradeProduct/Name",
    "quantity": " BilledQuantity",
    "amount": " LineTotalAmount",
}
_UBL = {
    "seller": "AccountingSupplierParty RegistrationName|Name",
    "buyer": "AccountingCustomerParty RegistrationName|Name",
    "number": "ID",
    "date": "IssueDate",
    "due_date": "DueDate",
    "currency": "DocumentCurrencyCode",
    "net": "LegalMonetaryTotal/TaxExclusiveAmount",
    "tax": "TaxTotal/TaxAmount",
    "total": "LegalMonetaryTotal/TaxInclusiveAmount",
    "amount_due": "LegalMonetaryTotal/PayableAmount",
    "iban": " PayeeFinancialAccount/ID",
    "tax_id": "AccountingSupplierParty PartyTaxScheme/CompanyID",
}
_UBL_ITEM = {
    "description": "Item/Name",
    "quantity": "InvoicedQuantity|CreditedQuantity",
    "amount": "LineExtensionAmount",
}
_NUMBERS = ("net", "tax", "total", "amount_due", "quantity", "amount")
_MAX_ITEMS = 10_000


def parse_invoice(data: bytes) -> InvoiceData | None:
    """None for any other XML. Raises `etree.XMLSyntaxError`. No entity is ever expanded."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    root = etree.fromstring(data, parser)
    kind = etree.QName(root)
    if kind.localname in ("CrossIndustryInvoice", "CrossIndustryDocument"):
        paths, item_paths, rows = _CII, _CII_ITEM, " IncludedSupplyChainTradeLineItem"
    elif "urn:oasis:names:specification:ubl" in (kind.namespace or ""):
        paths, item_paths, rows = _UBL, _UBL_ITEM, "InvoiceLine|CreditNoteLine"
    else:
        return None
    items = [_values(row, item_paths) for row in _find(root, rows)[:_MAX_ITEMS]]
    return InvoiceData(fields=_values(root, paths), items=items)


def _values(element: etree._Element, paths: dict[str, str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, path in paths.items():
        # The tax may be given in a second currency too, and a tax number beside the VAT id.
        own = values.get("currency")
        found = [x for x in _find(element, path) if not own or x.get("currencyID", own) == own]
        found.sort(key=lambda x: x.get("schemeID") != "VA")
        if found and (text := _normalised(name, " ".join((found[0].text or "").split()))):
            values[name] = text
    return values


def _normalised(name: str, text: str) -> str | None:
    if name in _NUMBERS:
        return str(Decimal(text)) if re.fullmatch(r"[-+]?[0-9]{0,18}\.?[0-9]{1,18}", text) else None
    if name.endswith("date"):
        date = re.match(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})", text)
        return "-".join(date.groups()) if date else None
    return text[:500]


def _find(element: etree._Element, path: str) -> list[etree._Element]:
    def step(found: re.Match[str]) -> str:
        names = " or ".join(f"local-name()='{name}'" for name in found[2].split("|"))
        return f"{'//' if found[1] == ' ' else '/'}*[{names}]"

    return list(element.xpath("." + re.sub(r"([ /]?)([\w|]+)", step, path)))
