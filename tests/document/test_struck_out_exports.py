"""A struck-out word is marked in every format that can mark it, and is never a number."""

import io

import lxml.html
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt

from ocrtet_client import Cell, Line, Region, Word
from ocrtet_client.results import box_of
from ocrtet_document.export.registry import encode_page, join_pages
from ocrtet_document.regions import regions_of
from ocrtet_document.text.words import update_words
from support.pdf_writing import page_of


def line(*pieces, row=0, column=0):
    """Every second piece is struck out. A space at the start of one goes before it."""
    words, left = [], 300 * column
    for number, piece in enumerate(pieces):
        for text in piece.split():
            box = box_of(left, 30 * row, left := left + 10 * len(text), 30 * row + 20)
            words.append(Word(text=text, confidence=1, box=box, struck_out=number % 2))
    box = box_of(300 * column, 30 * row, left, 30 * row + 20)
    return Line(text="".join(pieces).strip(), confidence=1, box=box, block=0, words=words)


def written(format, page):
    return join_pages(format, [encode_page(format, page)])


def table_page():
    rows = [["Item"], ["Price"]], [["Tea"], ["", "12.50"]], [["Buns"], ["", "3.10", " 2.90"]], [["Jam"], ["4.20"]]  # fmt: skip
    lines = [line(*x, row=r, column=c) for r, row in enumerate(rows) for c, x in enumerate(row)]
    cells = [Cell(row=n // 2, column=n % 2, box=x.box, text="") for n, x in enumerate(lines)]
    table = Region(kind="table", box=box_of(0, 0, 600, 120), lines=list(range(8)), cells=cells)
    page = page_of(*lines, regions=[table])
    page.regions = regions_of(page)
    return page


PIECES = st.lists(st.sampled_from([*"a7%$~*_\\<.( 茶", "**", "&amp;"]), min_size=1, max_size=3).map("".join)  # fmt: skip


@settings(max_examples=300)
@given(PIECES, PIECES.filter(str.strip), PIECES)
def test_just_the_struck_text_is_shown_as_struck(before, struck, after):
    page = page_of(line(before, struck, after))
    markdown = MarkdownIt().enable("strikethrough").render(written("markdown", page).decode())
    for markup in (f"<html><body>{markdown}", written("html", page).decode()):
        (paragraph,) = lxml.html.fromstring(markup).body
        assert paragraph.text_content().split() == page.lines[0].text.split()
        assert [(x.tag in ("s", "del"), x.text.split()) for x in paragraph] == [(True, struck.split())]  # fmt: skip


def test_a_struck_passage_is_joined_over_a_line_end():
    page = page_of(line("Send ", "the infor-"), line("", "mation", " nothing.", row=1))
    assert written("markdown", page) == b"Send ~~the information~~ nothing.\n"


def test_a_struck_amount_is_struck_text_in_excel():
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", table_page())), rich_text=True)
    _, whole, partly, standing = book.active["B"]
    assert (whole.value, whole.data_type, whole.font.strike) == ("12.50", "s", True)
    assert [(x.text, bool(x.font.strike)) for x in partly.value] == [("3.10", True), (" 2.90", False)]  # fmt: skip
    assert (standing.value, bool(standing.font.strike)) == (4.2, False)


@pytest.mark.parametrize(
    ("format", "row"),
    [
        ("markdown", "| Buns | ~~3.10~~ 2.90 |"),
        ("html", "<td>Buns</td><td><del>3.10</del> 2.90</td>"),
        ("csv", "Buns,~~3.10~~ 2.90"),
    ],
)
def test_cells_show_what_is_struck(format, row):
    assert row in written(format, table_page()).decode()


def test_hocr_and_alto_mark_the_words():
    hocr, alto = (etree.fromstring(written(format, table_page())) for format in ("hocr", "alto"))
    assert hocr.xpath("//*[local-name()='del']/text()") == ["12.50", "3.10"]
    assert alto.xpath("//*[@STYLE='strikethrough']/@CONTENT") == ["12.50", "3.10"]


def test_the_mark_outlives_a_change_elsewhere_in_its_line():
    page = page_of(line("Anne Ash pays ", "24", ". No, 66"))
    page.lines[0].text = "******** pays 24. No, 66"
    assert b"pays ~~24.~~ No, 66" in written("markdown", page)
    update_words(page.lines[0], confidence=1)
    assert [word.text for word in page.lines[0].words if word.struck_out] == ["24."]
