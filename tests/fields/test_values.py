"""The parsers of sums, dates, schemas and XML, and the rereading of figures."""

from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_client import InvalidOptions
from ocrtet_document.fields.invoice_xml import parse_invoice
from ocrtet_document.fields.schema import parse_schema
from ocrtet_fields.invoices.payment_codes import read_payment_code
from ocrtet_fields.pipeline import look_closer
from ocrtet_fields.values.chinese import find_capital_sums
from ocrtet_fields.values.dates import find_dates
from ocrtet_fields.values.numbers import find_numbers
from support.typed import extracted, typed_page, values

PIECES = ["Total", "VAT", "Net", "Cash", "Change", "Qty", "Description", "Bill to:", "Date:", "IBAN", "名称：", "☐", "☒", "[ ]", "GmbH", "€", "$", "-", "(", ")", ":", "%", "1", "2", "0.00", "1.00", "2,00", "1.000", "3.00", "1/2/2026", " ", " ", "   ", "\n", "\n"]  # fmt: skip


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from([",.", ".,", " ,", "'.", "’.", "_.", "_,"]),
    st.sampled_from(
        ["{sign}{}", "{sign}€{}", "€ {sign}{}", "{sign}{} EUR", "{}{sign}", "${sign}{}"]
    ),
    st.sampled_from([None, ".", ","]),
)
def test_a_sum_reads_back_in_every_convention(cents, marks, form, usual):
    digits = f"{abs(cents) / Decimal(100):,.2f}".translate(str.maketrans(",.", marks)).replace(
        "_", ""
    )
    text = "Total\t" + form.format(digits, sign="-" * (cents < 0))
    [number] = find_numbers(text, usual)
    assert (number.value, number.alternative, number.is_money) == (cents / Decimal(100), None, True)


@pytest.mark.parametrize(
    ("text", "mark", "value", "other"),
    [("12.500", None, "12500", "12.5"), ("12.500", ",", "12500", None), ("12.500", ".", "12.5", None), ("0,125", None, "0.125", None), ("12,34,567.80", None, "1234567.8", None), ("25,-", ",", "25", None), ("(4.50)", ".", "-4.5", None), ("Tea - 4.50", ".", "4.5", None), ("4.50 CR", ".", "-4.5", None)],
)  # fmt: skip
def test_marks_and_signs(text, mark, value, other):
    [number] = find_numbers(text, mark)
    assert (number.value, number.alternative) == (Decimal(value), other and Decimal(other))


@given(
    st.dates(date(1970, 1, 1), date(2059, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%Y年%m月%d日"]),
    st.sampled_from(["", " 12:30", "12:30"]),
)  # fmt: skip
def test_a_date_is_among_the_readings_of_its_print(day, form, time):
    [found] = find_dates(f"Date:{day.strftime(form)}{time}")
    assert day in found.readings.values()


@pytest.mark.parametrize(
    "text", ["12.50", "May", "12 May", "1.2.3.4", "31.02.2026", "555-12-34567"]
)
def test_these_are_no_dates(text):
    assert list(find_dates(text)) == []


def test_capital_numerals():
    assert list(find_capital_sums("壹拾贰万零叁佰元伍角陆分")) == [Decimal("120300.56")]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join), st.sampled_from(["auto", "invoice"]))  # fmt: skip
def test_every_value_of_any_page_is_printed_on_it(text, schema):
    result = extracted(text, schema=schema)
    found = [*result.fields.values(), *(x for item in result.items for x in item.values())]
    found += [x for pair in result.pairs for x in (pair.label, pair.value)]
    assert all(word in text for value in found for word in value.text.split())


@given(st.sampled_from(["BCD\n\n\nSCT", "SPC", "01,32,"]), st.text("\n,01.EUR/S"))
def test_any_code_gives_sums_that_are_numbers(start, rest):
    found = read_payment_code(start + rest)
    assert all(
        Decimal(found[name]).is_finite() for name in found.keys() & {"payable", "net", "total"}
    )


@pytest.mark.parametrize(("second", "tax"), [("0.80", "0.80*"), ("0.30", "0.60"), ("", "0.60")])
def test_a_figure_changes_only_to_a_second_reading_that_adds_up(second, tax):
    page, asked = typed_page("Subtotal    10.00\nTax          0.60\nTotal       10.80"), []
    page.lines[3].words[0].confidence = 0.5
    paper = np.full((page.height, page.width, 3), 255, np.uint8)
    page = look_closer(page, paper, "auto", lambda picture: asked.append(picture) or second)
    assert asked and values(extracted(page))["tax"] == tax
    assert page.lines[3].words[0].corrected == ("0.80" in page.text.split()) == (tax == "0.80*")


def test_ubl_is_read_and_no_entity_is_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    xml = f"""<!DOCTYPE i [<!ENTITY e SYSTEM "{secret.as_uri()}">]>
        <Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"><ID>7&e;</ID>
        <IssueDate>2026-03-04</IssueDate><DocumentCurrencyCode>EUR</DocumentCurrencyCode>
        <TaxTotal><TaxAmount currencyID="SEK">20</TaxAmount></TaxTotal>
        <TaxTotal><TaxAmount currencyID="EUR">1.9</TaxAmount></TaxTotal>
        <LegalMonetaryTotal><PayableAmount>NaN</PayableAmount></LegalMonetaryTotal>
        <InvoiceLine><ID>1</ID><Item><Name>Tea</Name></Item></InvoiceLine></Invoice>"""
    data = parse_invoice(xml.encode())
    assert data.fields == {"number": "7", "date": "2026-03-04", "currency": "EUR", "tax": "1.9"}
    assert data.items == [{"description": "Tea"}]


def test_a_schema_may_be_written_in_short():
    schema = parse_schema("fields:\n\tborn: Date\n\tname:\n\tpaid:\n\t\tlabels: No, Nein\n")
    assert [(x.type, x.labels) for x in schema.fields.values()] == [("date", []), ("text", []), ("text", ["No", "Nein"])]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "cause"),
    [("fields:\n a: date\n a: text", "line 3: 'a' is given twice"), ("fields:\n a: colour", "fields.a.type"), ("fields: [a", "line 1"), ("field:\n a: date", "field"), ("a", "no mapping"), ("[" * 20_000, "not valid")],
    ids=range(6),
)  # fmt: skip
def test_a_wrong_schema_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidOptions, match=cause):
        parse_schema(text)
