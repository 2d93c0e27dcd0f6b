"""What a caller corrects in a stored result reaches every format, and changes nothing else."""

import io
import json
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_client import BadInput, Cell, Page, Region
from ocrtet_client.results import box_of
from ocrtet_document.regions import regions_of
from support.corrections import added, exported, stored
from support.pdf_writing import line_of, page_of

ROWS = ["Item         Amount", "Taxi fare  2,310.55", "Hotel"]


def plain(*texts):
    return page_of(*(line_of(text, y=80 + 18 * n) for n, text in enumerate(texts)), text="\n".join(texts))  # fmt: skip


def with_table():
    """A heading, a table whose lines each span both columns, and a list item. One cell is empty."""
    lines = [line_of("Expenses", y=40)]
    for n, row in enumerate(ROWS):
        line = line_of(row.replace(" ", "_"), y=100 + 20 * n, block=1)
        spans = [match.span() for match in re.finditer(r"\S+", row)]
        line.text, line.words = " ".join(row.split()), [
            line_of(row[start:end], x=72 + 7 * start, y=100 + 20 * n).words[0] for start, end in spans
        ]  # fmt: skip
        lines.append(line)
    lines.append(line_of("• Paid in cash", y=220, block=2))
    cells = [
        Cell(row=row, column=column, text="", box=box_of(left, 97 + 20 * row, right, 117 + 20 * row))
        for row in range(3)
        for column, (left, right) in enumerate([(66, 142), (142, 230)])
    ]  # fmt: skip
    regions = [
        Region(kind="heading", level=1, box=lines[0].box, lines=[0]),
        Region(kind="table", box=box_of(66, 97, 230, 157), lines=[1, 2, 3], cells=cells),
        Region(kind="list_item", level=1, box=lines[4].box, lines=[4]),
    ]
    page = page_of(*lines, regions=regions, text="\n".join(line.text for line in lines))
    page.regions = regions_of(page)
    return page


def cell_texts(page):
    return [cell.text for region in page.regions for cell in region.cells or []]


TABLE = ["Item", "Amount", "Taxi fare", "2,310.55", "Hotel", ""]
words = st.sampled_from(["a", "to", "office", "address", "1,250.00", "-", "7", "发", "票"])
texts = st.lists(words, max_size=7).map(" ".join)


@given(texts.filter(bool), texts)
def test_the_words_of_a_retyped_line_spell_it_in_order_and_lie_within_it(old, new):
    page = plain("first line", old)
    page.lines[1].text = new
    corrected = stored(page)
    first, line = corrected.lines
    assert first == page.lines[0] and corrected.text == f"first line\n{new}".strip()
    assert [word.text for word in line.words] == new.split()
    edges = [x for word in line.words for x in (word.box[0][0], word.box[1][0])]
    assert np.diff([line.box[0][0], *edges, line.box[1][0]]).min() >= -1
    assert stored(corrected) == corrected


def test_the_other_words_of_a_line_keep_their_boxes_and_their_doubts():
    page = plain("pay 15000 to Smlth today")
    page.lines[0].words[1].confidence, page.lines[0].words[3].confidence = 0.5, 0.6
    page.lines[0].text = "pay 1500 to Smlth today"
    (line,) = stored(page).lines
    assert [word.confidence for word in line.words] == [1, 1, 1, 0.6, 1]
    assert [word.box for word in line.words] == [word.box for word in page.lines[0].words]


def test_a_deleted_space_counts_even_if_the_page_has_the_joined_word_elsewhere():
    page = plain("today", "to day")
    page.lines[1].text, page.lines[1].extras = "today", {"edited": True}
    assert stored(page).text == "today\ntoday"


@pytest.mark.parametrize(
    ("typed", "left", "right"),
    [
        ("Taxi fare trip 2,310.55", "Taxi fare trip", "2,310.55"),
        ("Night taxi 2,310.55", "Night taxi", "2,310.55"),
        ("Taxi fare - 2,310.55", "Taxi fare", "- 2,310.55"),
        ("Taxi 2,810.55 EUR", "Taxi", "2,810.55 EUR"),
        ("Taxi fare", "Taxi fare", ""),
    ],
)
def test_in_a_line_that_spans_two_cells_each_word_stays_on_its_side(typed, left, right):
    page = with_table()
    page.lines[2].text = typed
    assert cell_texts(stored(page)) == [*TABLE[:2], left, right, *TABLE[4:]]


@given(st.lists(st.dictionaries(st.integers(0, 5), texts, max_size=3), max_size=3))
def test_cells_get_exactly_what_was_typed_into_them_round_after_round(rounds):
    page, expected = with_table(), list(TABLE)
    for corrections in rounds:
        for index, text in corrections.items():
            page.regions[1].cells[index].correction = expected[index] = text
        page = stored(page)
        assert [x.replace(" ", "") for x in cell_texts(page)] == [x.replace(" ", "") for x in expected]  # fmt: skip
        assert sorted("".join(page.text.split())) == sorted("".join(["Expenses•Paidincash", *expected]).replace(" ", ""))  # fmt: skip


def test_a_missed_cell_is_filled_and_is_a_number_in_excel():
    page = with_table()
    page.regions[1].cells[5].correction = "7,189.00"
    sheet = openpyxl.load_workbook(io.BytesIO(exported(page, "xlsx"))).active
    assert list(sheet.values) == [("Item", "Amount"), ("Taxi fare", 2310.55), ("Hotel", 7189)]
    assert "Hotel 7,189.00" in stored(page).text


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((72, 40, 120, 54), "new\n\none two\nthree     four\nfive"),
        ((72, 134, 120, 148), "one two\nthree     four\nfive\nnew"),
        ((130, 80, 160, 94), "one two new\nthree     four\nfive"),
        ((30, 116, 60, 130), "one two\nthree     four\nnew five"),
        ((72, 400, 120, 414), "one two\nthree     four\nfive\n\nnew"),
    ],
)
def test_an_added_line_takes_its_place_in_the_reading_order(box, expected):
    page = plain("one two", "three     four", "five")
    page.lines.append(added("new", *box))
    assert stored(page).text == expected


def test_text_that_is_added_on_a_line_goes_between_its_words():
    page = plain("three ____ four")
    del page.lines[0].words[1]
    page.text = page.lines[0].text = "three four"
    page.lines.append(added("and", 114, 80, 142, 94))
    assert [line.text for line in stored(page).lines] == ["three and four"]


def test_a_line_that_is_added_in_a_table_goes_into_its_cell_and_on_an_empty_page_it_stands_alone():
    page = with_table()
    page.lines.append(added("99.00", 160, 140, 200, 154))
    assert cell_texts(stored(page)) == [*TABLE[:5], "99.00"]
    assert exported(page_of(added("alone", 5, 5, 50, 20), regions=[]), "markdown").strip() == b"alone"  # fmt: skip


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 300), st.integers(1, 200), st.integers(1, 40)), max_size=4))  # fmt: skip
def test_wherever_lines_are_added_each_word_is_written_once(boxes):
    page = with_table()
    page.lines += [added(f"new{n}", x, y, x + w, y + h) for n, (x, y, w, h) in enumerate(boxes)]
    for format in ("text", "markdown", "alto"):
        content = exported(page, format).decode()
        for word in ("Expenses", "Hotel", "2,310.55", "cash", *(f"new{n}" for n in range(len(boxes)))):  # fmt: skip
            assert content.count(word) == 1


@pytest.mark.parametrize("format", ["text", "markdown", "html", "hocr", "alto"])
def test_an_emptied_line_leaves_no_trace(format):
    page, without = with_table(), with_table()
    page.lines[0].text = page.lines[4].text = ""
    without.lines, without.regions = without.lines[1:4], without.regions[1:2]
    without.text = "\n".join(line.text for line in without.lines)
    assert exported(page, format) == exported(without, format)
    assert exported(stored(page), format) == exported(without, format)


def test_more_additions_than_a_person_makes_are_refused():
    page = page_of(*[added("a", 0, 0, 9, 9)] * 1001)
    with pytest.raises(BadInput, match="1,000 lines were added"):
        stored(page)


def test_no_reply_has_the_input_only_field():
    page = with_table()
    page.regions[1].cells[0].correction = "What"
    content = exported(page, "json")
    assert b"correction" not in content
    assert cell_texts(Page(**json.loads(content)["pages"][0]))[0] == "What"
