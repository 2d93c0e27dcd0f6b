"""One invoice as a born-digital PDF, with whatever is embedded in it."""

import numpy as np
import pikepdf
import zxingcpp
from PIL import Image

from support.drawing import encoded
from support.pdfs import pdf, pixels_of, table, text, with_picture

IBAN = "DE89370400440532013000"
ROWS = [
    ["Description", "Quantity", "Unit price", "Amount"],
    ["Green tea", "4", "12.50", "50.00"],
    ["Tea pot", "2", "35.00", "70.00"],
    ["", "", "Subtotal", "120.00"],
    ["", "", "VAT 20%", "24.00"],
    ["", "", "Total EUR", "144.00"],
]
HEAD = ["Invoice number: HT-2041", "Invoice date: 17 March 2026", "Order code: PX-77", "Contact: ada@example.org"]  # fmt: skip
CONTENT = (
    text("Harbour Tea Ltd", y=750, size=16, font="B")
    + "".join(text(line, y=720 - 18 * n) for n, line in enumerate(HEAD))
    + table(ROWS, pitch=120)
    + text(f"IBAN {IBAN}", y=470)
)
INVOICE = pdf(CONTENT)
FIELDS = {"seller": "Harbour Tea Ltd", "number": "HT-2041", "date": "2026-03-17", "currency": "EUR", "net": "120.00", "tax": "24.00", "total": "144.00", "iban": IBAN}  # fmt: skip
XML = """<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
  xmlns="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100">
  <rsm:ExchangedDocument><ID>HT-2041</ID></rsm:ExchangedDocument>
  <rsm:SupplyChainTradeTransaction>
    <ApplicableHeaderTradeAgreement><SellerTradeParty><Name>Harbour Tea Ltd</Name></SellerTradeParty></ApplicableHeaderTradeAgreement>
    <ApplicableHeaderTradeSettlement><SpecifiedTradeSettlementHeaderMonetarySummation>
      <GrandTotalAmount>144.00</GrandTotalAmount>
    </SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>
  </rsm:SupplyChainTradeTransaction>
</rsm:CrossIndustryInvoice>"""


def scanned(data=INVOICE):
    return encoded(Image.fromarray(pixels_of(data, 150)))


def with_xml(xml):
    def attach(document):
        document.attachments["factur-x.xml"] = pikepdf.AttachedFileSpec(document, xml.encode())

    return pdf(CONTENT, change=attach)


def with_code(content):
    code = zxingcpp.create_barcode(content, zxingcpp.BarcodeFormat.QRCode).to_image(scale=6)
    picture = Image.fromarray(np.array(code)).convert("RGB")
    return pdf(CONTENT + "q 130 0 0 130 72 300 cm /P Do Q", change=with_picture(picture))
