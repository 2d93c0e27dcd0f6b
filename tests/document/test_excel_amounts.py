"""A number in Excel has the value that was printed and shows as printed. All else stays text."""

import io
import re
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ocrtet_client import Cell
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.excel.amounts import amounts_of
from ocrtet_document.export.excel.workbook import workbook
from ocrtet_document.text.currencies import WITH_DECIMAL_POINT

BOX = (0, 0), (1, 0), (1, 1), (0, 1)
CURRENCIES = ["$", "€", "£", "₹", "₩", "₽", "₺", "R$", "EUR ", "CHF ", "zł ", "Rs. ", "元"]
SIGNS = ["{}", "-{}", "−{}", "({})", "{}-"]


def cells_of(rows, header=0):
    return [
        Cell(row=r, column=c, box=BOX, text=text, header=r < header)
        for r, row in enumerate(rows)
        for c, text in enumerate(row)
    ]


def columns_in_excel(*columns, header=0):
    part = Part("table", 1, cells=cells_of(zip(*columns, strict=True), header))
    return list(openpyxl.load_workbook(io.BytesIO(workbook([part]))).active.iter_cols())


def shown(value, pattern, marks=",."):
    """What a spreadsheet with this thousands separator and decimal mark shows, by ECMA-376."""
    first, *second = re.findall(r'(?:"[^"]*"|[^;"])+', pattern)
    section = second[0] if second and value < 0 else first
    tokens = re.findall(r'"[^"]*"|%|[#0][#0,.\\]*', section)
    assert "".join(tokens) == section
    number = abs(Decimal(str(value))) * 100 ** tokens.count("%")

    def expanded(token):
        if token[0] not in "#0":
            return token.strip('"')
        whole, _, fraction = token.partition(".")
        text = f"{number:{',' * (whole == '#,##0')}.{len(fraction)}f}"
        text = text.translate(str.maketrans(",.", marks))
        if "\\" in whole:
            digits = iter(text)
            return re.sub("[#0]", lambda _: next(digits), whole.replace("\\", "")) + "".join(digits)
        return text.removeprefix("0") if whole == "#" else text

    return "-" * (value < 0 and not second) + "".join(map(expanded, tokens))


@st.composite
def printed_columns(draw, marks):
    """A column as a program prints it, as pairs of text and value."""
    decimals, is_grouped = draw(st.sampled_from([0, 0, 1, 2, 2, 3])), draw(st.booleans())
    currency = st.sampled_from(CURRENCIES)
    unit = draw(
        st.sampled_from(["{}", "{}", "{}%", "{} %"])
        | currency.map(lambda x: x + "{}")
        | currency.map(lambda x: "{} " + x.strip())
    )
    negative = draw(st.sampled_from(SIGNS[1:]))
    numbers = st.integers(0, 2000) | st.integers(1, 999).map(lambda x: 250 * x) | st.integers(0, 10**9 - 1)  # fmt: skip
    if decimals == 3 and unit != "{}" and "%" not in unit:  # a price for a litre or a screw
        numbers = st.integers(0, 9999) | st.integers(1, 39).map(lambda x: 250 * x)
    if decimals == 3 and marks == ".,":  # by convention, $1,234 and (1,234) are thousands
        assume(negative != "({})" and unit.strip("{} ") not in WITH_DECIMAL_POINT)
    column = []
    for number in draw(st.lists(numbers, min_size=4, max_size=4)):
        value, sign = Decimal(number).scaleb(-decimals), draw(st.sampled_from(["{}", "{}", negative]))  # fmt: skip
        digits = f"{value:{',' * is_grouped}.{decimals}f}".translate(str.maketrans(",.", marks))
        value *= (-1 if sign != "{}" else 1) * Decimal("0.01" if "%" in unit else 1)
        column.append((sign.format(unit.format(digits)), float(value)))
    return column


@settings(max_examples=300)
@given(st.data(), st.sampled_from([",.", ".,"]), st.booleans())
def test_a_number_has_the_printed_value_and_shows_as_printed(data, marks, has_positions):
    columns = data.draw(st.lists(printed_columns(marks), min_size=1, max_size=3))
    labels = [[(text, None) for text in ("3.8", "3.9", "3.10", "3.11")]] * has_positions
    rows = list(zip(*labels, *columns, strict=True))
    amounts = amounts_of(cells_of([[text for text, _ in row] for row in rows]))
    for amount, (text, value) in zip(amounts, (x for row in rows for x in row), strict=True):
        if amount:
            assert (amount.value, shown(*amount, marks)) == (value, text)
        elif value is not None:  # an amount with a unit and cents is never in doubt
            assert not (re.search(r"[.,]\d\d(?!\d)", text) and re.search(r"[^-−()\d.,]", text))


@pytest.mark.parametrize(
    ("text", "value", "marks"),
    [
        ("$1,234.50", 1234.5, ",."), ("$ (1,234)", -1234, ",."), ("(£7.25)", -7.25, ",."),
        ("-€5.00", -5, ",."), ("€-5.00", -5, ",."), ("1.234,50 €", 1234.5, ".,"),
        ("12,50- EUR", -12.5, ".,"), ("12,- €", 12, ".,"), ("14.000 €", 14000, ".,"),
        ("1 234,50 zł", 1234.5, " ,"), ("CHF 1'234.50", 1234.5, "'."), ("₹12,34,567.80", 1234567.8, ",."),
        ("KWD 1.250,500", 1250.5, ".,"), ("7.5%", 0.075, ",."), ("+0,25 %", 0.0025, ".,"),
        ("(3.1)%", -0.031, ",."), ("(0.00)", 0, ",."), ("–12.50", -12.5, ",."), (".05", 0.05, ",."),
    ],
)  # fmt: skip
def test_amounts_with_signs_are_numbers_in_the_file(text, value, marks):
    ((cell,),) = columns_in_excel([text])
    assert (cell.data_type, cell.value) == ("n", value)
    assert shown(cell.value, cell.number_format, marks) == text


@pytest.mark.parametrize(
    "text",
    [
        "007", "+49 30 1234567", "+34.612.345.678", "(030) 123456", "555-1234", "(2019)", "(3)", "3-",
        "12345678901", "03.03.2025", "2025-03-03", "3/4", "10:30", "524¹)", "10⁷", "12.50*", "363⁴,⁵",
        "KD-1787", "CAD-1234", "USD1234", "TOP 10", "PHP 8.1", "10-12%", "$5 €", "-(5.00)", "(5.00",
        "1,234", "14.000", "1,799 €", "2,000 €", "$14.000", "KWD 1.250", "1,23,4", "1.234 567,8", '5"', "$1e5", "$1234567890123456",
    ],
)  # fmt: skip
def test_what_is_no_amount_stays_text(text):
    assert amounts_of(cells_of([[text]])) == [None]


PIECES = ["12", "0.50", "1,234", *'$€%()-+ ";@*_\\#=E', "[Red]", "EUR", "General", "yy"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join))
def test_no_text_breaks_a_number_format(text):
    amount, _ = amounts_of(cells_of([[text], ["1,000.00"]]))
    assert amount is None or shown(*amount) == text


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ([["3.9", "3.10"], ["Nuts", "Bolts"], ["5.250", "14.000"]], [["3.9", "3.10"], ["5.250", "14.000"]]),
        ([["2.10", "1.20"], ["Nuts", "Bolts"], ["500", "14.000"]], [["2.10", "1.20"], [500, 14000]]),
        ([["1.10", "1.20"], ["Nuts", "Bolts"], ["1.500", "14.000"], ["0,12", "7,50"]], [["1.10", "1.20"], [1500, 14000], [0.12, 7.5]]),
        ([["Nuts", "Bolts"], ["3.10", "2.20"], ["0,12", "7,50"]], [["3.10", "2.20"], [0.12, 7.5]]),
        ([["Nuts", "Bolts"], ["3.10", "2.20"], ["1.234", "14.000"]], [[3.1, 2.2], ["1.234", "14.000"]]),
        ([["Nuts", "Bolts"], ["$3.10", "$2.20"], ["1,234", "14,000"]], [[3.1, 2.2], [1234, 14000]]),
        ([["Nuts", "Bolts"], ["0.125", "14.000"], ["1.234,50", "1.234"]], [[0.125, 14], [1234.5, 1234]]),
        ([["Nuts", "Bolts"], ["0.12", "0.75"], ["1.234", "2.871"]], [[0.12, 0.75], [1.234, 2.871]]),
        ([["Item", "Pieces"], ["3.10", "14.000"]], [[3.1, "14.000"]]),
        ([["Gain", "Loss"], ["120", "1.234"]], [[120, "1.234"]]),
        ([["Mail", "Web"], ["192.168.100.200", "10.0.0.1"]], [["192.168.100.200", "10.0.0.1"]]),
        ([["Sales", "Costs"], ["850", "(3)"], ["(1,234)", "2,345"]], [[850, -3], [-1234, 2345]]),
        ([["Men", "Women"], ["120", "85"], ["(58.5)", "(41.5)"], ["(12.50)", "(7.25)"]], [[120, 85], ["(58.5)", "(41.5)"], [-12.5, -7.25]]),
        ([["Group", "Men"], ["Mean (SE)", "(0.25)"]], [["Mean (SE)", "(0.25)"]]),
        ([["Model", "Age", "", "Pay", ""], ["(1)", "0.52", "(0.11)", "0.31", "(0.20)"], ["(2)", "0.48", "(0.12)", "0.30", "(0.25)"]],
         [["(1)", 0.52, "(0.11)", 0.31, "(0.20)"], ["(2)", 0.48, "(0.12)", 0.3, "(0.25)"]]),
    ],
)  # fmt: skip
def test_each_column_settles_its_own_marks(columns, values):
    found = [[cell.value for cell in column] for column in columns_in_excel(*columns)]
    assert [column for column in found if not str(column[0]).isalpha()] == values


@pytest.mark.parametrize("header", [0, 1])
def test_a_heading_can_show_that_a_column_holds_codes(header):
    columns = ["Phone", "5551234"], ["Pos.", "3.10"], ["Price", "3.10"], ["No.", "1,234"]
    found = columns_in_excel(*columns, header=header)
    assert [cell.value for _, cell in found] == ["5551234", "3.10", 3.1, 1234]
