"""Recognised text never becomes markup or a formula, and numbers and hyphens keep their meaning."""

import csv
import io
import re
import unicodedata

import lxml.html
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ocrtet_client import Cell
from ocrtet_document.export.csv import comma_separated
from ocrtet_document.export.document.joining import Joiner
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.excel.amounts import amounts_of
from ocrtet_document.export.excel.workbook import workbook
from ocrtet_document.export.html import html
from ocrtet_document.export.markdown import markdown

BOX = (0, 0), (1, 0), (1, 1), (0, 1)
PIECES = [*"#|*_`~\\<>&[]()!-+=:$.\"' ", "# ", "1. ", "2) ", "<script>", "[a](b)", "-->", "&amp;", "a", "7", "---", "<r>", "</r>", "_x0041_", "=SUM(A1)", "@"]  # fmt: skip
texts = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=6)
    .map(lambda x: " ".join("".join(x).split()))
    .filter(bool)
)


def table(*rows):
    return Part(
        "table",
        1,
        cells=[
            Cell(row=r, column=c, box=BOX, text=x)
            for r, row in enumerate(rows)
            for c, x in enumerate(row)
        ],
    )


@settings(max_examples=400)
@given(texts)
def test_markdown_and_html_show_the_text_literally(text):
    spanning = Part("table", 1, cells=[Cell(row=0, column=0, column_span=2, box=BOX, text=text)])
    kinds = ["heading", "paragraph", "list_item", "code", "page_footer"]
    parts = [*(Part(kind, 1, text) for kind in kinds), table([text], [text]), spanning]
    tags = {
        "body",
        "h1",
        "p",
        "ul",
        "li",
        "pre",
        "code",
        "footer",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    shown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown(parts))
    for page, count in ((f"<html><body>{shown}", 7), (html(parts), 8)):
        nodes = [x for x in lxml.html.fromstring(page).body.iter() if isinstance(x.tag, str)]
        assert {node.tag for node in nodes} <= tags
        assert [x for node in nodes for x in (node.text, node.tail) if x and x.strip()] in (
            [text] * count,
            [*[text] * 3, text + "\n", *[text] * 3],
        )


@given(texts)
def test_no_cell_is_a_formula(text):
    part = table([f"{text}x", text])
    cell = openpyxl.load_workbook(io.BytesIO(workbook([part]))).active["A1"]
    assert cell.data_type == "s" and cell.value.replace("_x005F", "") == f"{text}x"
    ((first, _),) = rows_of(part)
    assert first[0] not in "=+-@" and first.replace("'", "") == f"{text}x".replace("'", "")


def rows_of(*parts, separator=","):
    text = comma_separated(parts).encode().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def test_csv_has_one_byte_order_mark():
    text = comma_separated([table(["Müller", "茶"]), table(["a", "b"])])
    assert text.encode() == b"\xef\xbb\xbf" + "Müller,茶\r\n\r\na,b\r\n".encode()


CSV_PIECES = [*';\t\n\r ",\0\u200b\u3000', "=A1", "+A1", "-A1", "@A1", "＝A1", "﹢A1", "-1", "2+A1", "ok", "-"]  # fmt: skip
csv_cells = st.lists(st.sampled_from(CSV_PIECES), max_size=4).map("".join)


@settings(max_examples=1000)
@given(st.lists(st.lists(csv_cells, min_size=2, max_size=2), min_size=1, max_size=2))
@example([["ok;=A1;", "\0=A1"], ["-1", "2+A1"], ["ok", 'ok;"=A1"'], ["ok", "ok;-\tA1"]])
def test_no_separator_lets_a_formula_out_of_csv(rows):
    for separator in ",;\t":
        for field in (x for row in rows_of(table(*rows), separator=separator) for x in row):
            plain = unicodedata.normalize("NFKC", field).lstrip(" \t\0\u200b\ufffd")
            # A quote right after a number, or after a comma, is not a formula's syntax.
            assert not re.match(r'[=@]|[-+][^"]*A1', plain), (separator, field)


@pytest.mark.parametrize(
    "text",
    ["-12.50", "+1.234,50 €", " -7", "－12.50", "−3", "-$5", "-", "12,- €", "100\n-250", "1;-2", "a=b; c-d"],
)  # fmt: skip
def test_csv_leaves_amounts_and_prose_alone(text):
    assert rows_of(table([text, text], ["x", text])) == [[text, text], ["x", text]]


def test_a_list_that_skips_a_number_is_not_renumbered():
    items = [Part("list_item", 1, "tea", marker=marker) for marker in ("3.", "4.", "7.", "b)")]
    shown = lxml.html.fromstring(MarkdownIt().render(markdown(items)))
    assert shown.xpath("//ol/@start") == ["3"]
    assert [x.text_content().strip() for x in shown.iter("li")] == [
        "tea",
        "tea",
        "7. tea",
        "b) tea",
    ]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (["1,234.50", "-7.25", "1,234", "12"], [1234.5, -7.25, 1234, 12]),
        (["1.234,50", "7,25", "1.234", "1 234,50"], [1234.5, 7.25, 1234, 1234.5]),
        (["1,234", "1.234", "1,2", "0.125", "3,25"], [None, None, 1.2, 0.125, 3.25]),
        (["1,234", "2.500", "1,2"], [None, None, None]),
        (["00412", "20412", "12.50"], [None, None, 12.5]),
        (["4111111111111111", "12345678901", "1234567890123456.78"], [None, None, None]),
        (["01.02", "1.2.3", "+4930", "1e5", "030 123", "555 123", "١٢"], [None] * 7),
        (["(12.50)", "12%"], [-12.5, 0.12]),
    ],
)
def test_a_cell_is_a_number_only_if_it_can_be_nothing_else(column, values):
    assert [x and x.value for x in amounts_of(table(*([text] for text in column)).cells)] == values


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["the infor-", "mation desk"], "the information desk"),
        (["a well-", "known fact"], "a well-known fact"),
        (["Anne Smith-", "Jones"], "Anne Smith-Jones"),
        (["order AB-", "1234"], "order AB-1234"),
        (["see example.org/my-", "page"], "see example.org/my-page"),
        (["pages 10-", "12"], "pages 10-12"),
        (["debit 12.50-", "7.25"], "debit 12.50- 7.25"),
        (["pre-", "and post-war"], "pre- and post-war"),
        (["we re-", "sign it", "and re-sign it"], "we re-sign it and re-sign it"),
        (["海港茶馆", "欢迎您"], "海港茶馆欢迎您"),
        (["small p-", "values"], "small p-values"),
        (["no U-", "turns at T-", "junctions"], "no U-turns at T-junctions"),
        (["by e-", "mail"], "by e-mail"),
        (["the b-", "and c-type"], "the b- and c-type"),
        (["an mRNA-", "based cure"], "an mRNA-based cure"),
        (["INFOR-", "MATION"], "INFORMATION"),
        (["pages 10–", "12 and/", "or 14 –", "or none"], "pages 10–12 and/or 14 – or none"),
    ],
)
def test_only_a_hyphen_that_split_a_word_is_removed(lines, joined):
    assert Joiner(lines).joined(lines) == joined


@pytest.mark.parametrize(
    "text",
    [
        "see https://pellwood.example/|minutes/48.html before",
        "see https://|pellwood.example",
        "see https:|//pellwood.example",
        "(www.|pellwood.|example).",
        "at https://pellwood.example/minutes|/48.html",
        "at https://pellwood.example/minu|tes/48|.html, and",
        "at https://pellwood.example/sea-|wall-and-|har-|bour/plan_|two.pdf",
        "at https://pellwood.example/find?|year=|2024&|page=2 today",
        "https://doi.org/10.1000/|182.",
        "write to anne@|pellwood.|example or anne|@pellwood.example",
        "see https://pellwood.example/ |and then call",
        "see https://pellwood.example/ |2024 was good",
        "see https://pellwood.example/a.html. |The next",
        "see https://pellwood.example/a.html, |a/b.html",
        "see www.pellwood.example |and/or call",
        "see www.pellwood.example |e.g. today",
        "https://pellwood.example/ |https://ashmere.example/",
        "anne@pellwood.example |ben.ash@pellwood.example",
        "follow |@pellwood today",
        "3 mugs |@ 12.50",
    ],
)
def test_an_address_stays_whole_and_takes_in_no_word(text):
    """Each bar is the end of a line."""
    lines = text.split("|")
    assert Joiner(lines).joined(lines) == text.replace("|", "")
