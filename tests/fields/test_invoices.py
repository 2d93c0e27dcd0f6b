"""Invoices and receipts that were written for these tests, from their text alone."""

import pytest

from ocrtet_document.fields.embedded import InvoiceData
from ocrtet_fields.evidence import KEY
from support.typed import extracted, items, typed_page, values

SPANISH = """
    Aceites del Sur S.L.                                  FACTURA
    Calle Olivo 12
    41004 Sevilla                          Nº de factura:   A-2026/0117
    CIF: B41632332                         Fecha:           03/04/2026
                                           Vencimiento:     03/05/2026
    Cliente:
    Bar La Plaza
    Plaza Mayor 3
    28012 Madrid

    Concepto                        Cantidad     Precio        Importe
    Aceite de oliva virgen extra,         40      32,50     1.300,00 €
    garrafa de cinco litros
    Aceitunas                             12       2,25        27,00 €

                                       Base imponible       1.327,00 €
                                       IVA 10 %               132,70 €
                                       Total factura        1.459,70 €
    IBAN ES91 2100 0418 4502 0005 1332
"""
DUTCH = """
    De Vries Fietsen B.V.
    Kerkstraat 8
    3511 AB Utrecht

    Jansen Advies
    Stationsplein 20
    1012 AB Amsterdam

    Factuurnummer      Factuurdatum        Vervaldatum
    20260045           2 maart 2026        16 maart 2026

    Aantal   Omschrijving                  Prijs       Btw        Bedrag
    2        Binnenband                    € 7,50      21%       € 15,00
    1        Onderhoudsbeurt               € 60,00     9%        € 60,00

                                  Totaal excl. btw               € 75,00
                                  Btw 9% over € 60,00             € 5,40
                                  Btw 21% over € 15,00            € 3,15
                                  Totaal incl. btw               € 83,55
    Graag betalen binnen 14 dagen.
"""
SWISS_CREDIT = """
    Alpenblick AG
    Seestrasse 4
    8002 Zürich

    Gutschrift Nr. G-77                              Zürich, 12.01.2026

    Bezeichnung                     Menge        Preis          Betrag
    Rücknahme Regal                    -2     1'250.00       -2'500.00
                             Zwischentotal                   -2'500.00
                             MWST 8.1%                         -202.50
                             Total CHF                       -2'702.50
"""
CHINESE = """
    电子发票（普通发票）                    发票号码：26312000000012345678
                                        开票日期：2026年03月05日
    名称：上海海港贸易有限公司              名称：北京青松科技有限公司
    项目名称          数量      单价        金额      税率      税额
    软件服务            2     500.00    1000.00      6%     60.00
    合计                               ¥1000.00            ¥60.00
    价税合计（大写）   壹仟零陆拾圆整        （小写）¥1060.00
"""
PAID = """
    Northwind Tools Inc.
    12 Mill Road
    Salem, OR 97301

    Invoice #1042                        Date: 03/04/2026

    Description                 Qty        Rate        Amount
    Chisel set                    2      $40.00        $80.00
    Mallet                        1      $20.00        $20.00
                                   Subtotal           $100.00
                                   Shipping            $12.00
                                   Sales tax            $8.00
                                   Total              $120.00
                                   Amount paid        $120.00
                                   Balance due          $0.00
"""
RECEIPT = """
    HARBOUR TEA HOUSE
    4 Quay Street
    04/05/2026 12:30
    2 Jasmine tea       9.00
    1 Steamed buns      7.20
    TOTAL              16.20
    CASH               20.00
    CHANGE              3.80
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SPANISH, {"seller": "Aceites del Sur S.L.", "buyer": "Bar La Plaza", "number": "A-2026/0117", "date": "2026-04-03", "due_date": "2026-05-03", "currency": "EUR*", "net": "1327.00*", "tax": "132.70*", "total": "1459.70*", "iban": "ES9121000418450200051332*", "tax_id": "B41632332*"}),
        (DUTCH, {"seller": "De Vries Fietsen B.V.", "buyer": "Jansen Advies", "number": "20260045", "date": "2026-03-02*", "due_date": "2026-03-16*", "currency": "EUR*", "net": "75.00*", "total": "83.55*"}),
        (SWISS_CREDIT, {"seller": "Alpenblick AG", "number": "G-77", "date": "2026-01-12", "currency": "CHF", "net": "-2500.00*", "tax": "-202.50*", "total": "-2702.50*", "credit_note": "true"}),
        (CHINESE, {"seller": "北京青松科技有限公司", "buyer": "上海海港贸易有限公司", "number": "26312000000012345678", "date": "2026-03-05", "currency": "CNY*", "net": "1000.00*", "tax": "60.00*", "total": "1060.00*"}),
        (PAID, {"seller": "Northwind Tools Inc.", "number": "1042", "date": "2026-03-04", "currency": "USD*", "net": "100.00", "tax": "8.00*", "total": "120.00*", "amount_due": "0.00"}),
        (RECEIPT, {"seller": "HARBOUR TEA HOUSE", "date": "2026-05-04", "total": "16.20*"}),
    ],
    ids=["es", "nl", "credit", "zh", "paid", "receipt"],
)  # fmt: skip
def test_exactly_what_is_printed_is_found(text, expected):
    result = extracted(text)
    assert values(result) == expected
    assert result.schema_name == ("receipt" if text == RECEIPT else "invoice")
    assert all(x.text.replace(" ", "") in text.replace(" ", "") for x in result.fields.values())


def test_an_order_of_day_and_month_that_nothing_settles_is_said_to_be_ambiguous():
    result = extracted(RECEIPT)
    assert result.fields["date"].alternatives == ["2026-04-05"]
    assert [(x.code, x.field) for x in result.warnings] == [("ambiguous_value", "date")]
    settled = extracted(RECEIPT + "    Returns until 05/19/2026\n").fields["date"]
    assert (settled.value, settled.alternatives) == ("2026-04-05", [])


def test_a_credit_note_without_minus_signs_keeps_its_print_and_warns():
    result = extracted(SWISS_CREDIT.replace(" -", "  "))
    assert values(result)["total"] == "2702.50*"
    assert "credit_note" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize(("right", "wrong"), [("1.459,70", "1.459,10"), ("132,70", "182,70"), ("1.327,00", "1.827,00")])  # fmt: skip
def test_a_sum_that_fails_is_returned_as_printed_and_verifies_nothing(right, wrong):
    result = extracted(SPANISH.replace(right, wrong))
    sums = [values(result)[name] for name in ("net", "tax", "total")]
    assert wrong.replace(".", "").replace(",", ".") in sums and "*" not in "".join(sums)
    assert ("net_plus_tax", False) in [(check.name, check.holds) for check in result.checks]


def test_a_wrong_check_digit_is_kept_and_not_verified():
    assert values(extracted(SPANISH.replace("1332", "1333")))["iban"] == "ES9121000418450200051333"


def test_two_invoices_in_one_file_verify_no_total():
    other = SPANISH.replace("1.327,00", "2.000,00").replace("132,70", "200,00").replace("1.459,70", "2.200,00")  # fmt: skip
    result = extracted(SPANISH, other)
    assert not result.fields["total"].verified
    assert "several_totals" in [warning.code for warning in result.warnings]


def test_a_tip_makes_the_later_total_the_right_one():
    text = "CAFE\nSubtotal     10.00\nTax           0.80\nTotal        10.80\nTip           2.00\nTotal        12.80"
    assert values(extracted(text))["total"] == "12.80*"


def test_what_is_struck_out_is_not_booked():
    page = typed_page("Invoice 17\nTotal      90.00      80.00")
    page.lines[-2].words[0].struck_out = True
    assert values(extracted(page))["total"] == "80.00"


def test_items_run_over_pages_and_stop_before_other_tables():
    first = """
        Rechnung Nr. 88 vom 02.02.2026
        Pos   Bezeichnung              Menge   Einzelpreis    Gesamt
        1     Schrauben verzinkt,         10          1,50     15,00
              Packung zu 50
        2     Dübel                        4          2,00      8,00
                                          Übertrag             23,00

        Seite 1 von 3
    """
    second = """
        Pos   Bezeichnung              Menge   Einzelpreis    Gesamt
                                          Übertrag             23,00
        3     Montage                    1,5         40,00     60,00
                                          Netto                83,00
                                          USt. 19 %            15,77
                                          Gesamtbetrag         98,77
    """
    third = "Preisliste\nArtikel        Menge      Preis\nHammer             1      12,00"
    result = extracted(first, second, third)
    assert items(result) == [("Schrauben verzinkt, Packung zu 50", "10", "15.00"), ("Dübel", "4", "8.00"), ("Montage", "1.5", "60.00")]  # fmt: skip
    assert (values(result)["total"], result.fields["total"].page) == ("98.77*", 2)
    assert all(item["amount"].verified for item in result.items)


@pytest.mark.parametrize("gap", ["", "\n"], ids=["tight", "spaced"])
def test_a_description_may_wrap_around_its_figures(gap):
    rows = [
        "Design of the\nnew logo and             2     50.00    100.00\nletterhead",
        "Printing on\nheavy paper,             1     30.00     30.00\nfolded",
    ]
    text = "Description            Qty     Price    Amount\n" + f"\n{gap}".join(rows) + "\n\nTotal                                   130.00"  # fmt: skip
    assert [x[0] for x in items(extracted(text))] == ["Design of the new logo and letterhead", "Printing on heavy paper, folded"]  # fmt: skip


def with_code(text, code):
    page = typed_page(text)
    barcode = {"format": "QRCode", "text": code, "page": 1, "box": page.lines[0].box}
    page.extras[KEY] = {"barcodes": [barcode]}
    return page


@pytest.mark.parametrize(
    ("text", "code", "confirmed"),
    [
        (SPANISH, "BCD\n002\n1\nSCT\n\nAceites del Sur SL\nES9121000418450200051332\nEUR1459.7", {"seller", "iban", "currency", "total"}),
        (PAID.replace("$0.00", "$5.00"), "SPC\r\n0200\r\n1\r\n\r\nS\r\nNorthwind Tools Inc." + "\r\n" * 13 + "5.00" + "\r\n" * 13 + "//S1/10/1042/11/260304", {"seller", "amount_due", "number", "date"}),
        (CHINESE, "01,32,,26312000000012345678,1060.00,20260305,,A1B2", {"number", "total", "date"}),
        (CHINESE, "01,04,3100,26312000000012345678,1000.00,20260305,123", {"number", "net", "date"}),
    ],
    ids=["epc", "swiss", "digital", "paper"],
)  # fmt: skip
def test_a_payment_code_confirms_the_print(text, code, confirmed):
    result = extracted(with_code(text, code))
    assert {x.fields[0] for x in result.checks if x.name == "qr_code" and x.holds} == confirmed
    assert all(result.fields[name].verified for name in confirmed)


def test_a_code_with_another_account_unverifies_even_a_valid_iban():
    result = extracted(
        with_code(SPANISH, "BCD\n002\n1\nSCT\n\n\nDE89370400440532013000\nEUR1459.70")
    )
    assert values(result)["iban"] == "ES9121000418450200051332"
    assert [(x.code, x.field) for x in result.warnings] == [("embedded_differs", "iban")]


def test_xml_never_replaces_a_printed_sum_or_adds_what_is_not_printed():
    claims = {
        "total": "1327.00",
        "number": "A-2026/0117",
        "amount_due": "5.00",
        "buyer": "Bar La Plaza",
    }
    found = values(extracted(SPANISH, invoice=InvoiceData(fields=claims)))
    assert (found["total"], found["number"], found["buyer"]) == ("1459.70", "A-2026/0117*", "Bar La Plaza*")  # fmt: skip
    assert "amount_due" not in found


def test_where_a_step_may_mask_no_code_or_xml_is_quoted():
    page = with_code(
        SPANISH.replace("A-2026/0117", "A-XXXX/0117"), "BCD\n002\n1\nSCT\n\nSecret Name"
    )
    page.redactions = []
    reply = extracted(page, invoice=InvoiceData(fields={"number": "A-2026/0117"})).model_dump_json()
    assert "embedded_differs" in reply and "2026/0117" not in reply and "Secret" not in reply


def test_one_rates_row_in_a_table_of_taxes_is_not_taken_for_the_totals():
    result = extracted("""
        Rechnung Nr. 5
        Nettobetrag     MwSt-Betrag     Endbetrag
             200,00           38,00        238,00
             100,00            7,00        107,00
             300,00           45,00        345,00
    """)
    assert [values(result)[x] for x in ("net", "tax", "total")] == ["300.00*", "45.00*", "345.00*"]
