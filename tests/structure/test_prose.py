"""Lists, drop capitals, numbered lines, columns, formulas and footnotes, through the service."""

import re

import lxml.html
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from support.drawing import encoded
from support.pdfs import pdf, pixels_of, table, text

ROWS = [
    "expects the new channel to be open before the end of next summer,",
    "and the ferry leaves the eastern pier whenever the tide allows a safe",
    "crossing for the barges that bring timber down from the valley, where",
    "most of it was cut during the winter by the wardens and their crews,",
    "who keep a record of every vessel that stays for more than a night in",
    "the harbour and send it to the council before its autumn meeting, so",
    "that the traders know what they have to pay for the covered yard.",
]


def rows(first, last, x=72, y=700):
    return "".join(text(row, x, y - 15 * n) for n, row in enumerate(ROWS[first:last]))


def markdown(server, content, scanned=False):
    data = pdf(content)
    data = encoded(Image.fromarray(pixels_of(data, 170)[:700])) if scanned else data
    return server.post(data, format="markdown").raise_for_status().text


@pytest.mark.parametrize("scanned", [False, True])
@pytest.mark.parametrize(
    "markers", [("•", "o", "o", "•"), ("A.", "1.", "2.", "B."), ("1.", "(a)", "(b)", "2.")], ids=str
)
def test_a_nested_list_has_each_item_at_its_depth(server, markers, scanned):
    items = list(zip(markers, ["Return the trays", "Stack the baskets", "Weigh the crates", "Label the kettles"], [0, 1, 1, 0], strict=True))  # fmt: skip
    content = rows(5, 7) + "".join(
        text(marker, 90 + 36 * depth, 650 - 17 * n) + text(item, 110 + 36 * depth, 650 - 17 * n)
        for n, (marker, item, depth) in enumerate(items)
    )
    root = lxml.html.fromstring(MarkdownIt().render(markdown(server, content, scanned)))
    found = [(x.findtext("p"), len(list(x.iterancestors("li")))) for x in root.iter("li")]
    shown = [(f"{m} {x}" if m[0] in "AB(" else x, depth) for m, x, depth in items]
    assert found == shown


def test_an_initial_at_the_start_of_a_row_is_no_list(server):
    content = rows(0, 1) + text("A. Smith wrote to the council about it.", y=685)
    assert markdown(server, content) == f"{ROWS[0]} A. Smith wrote to the council about it.\n"


@pytest.mark.parametrize("scanned", [False, True])
def test_a_drop_capital_begins_its_word(server, scanned):
    content = text("N", 72, 670, 54) + text(f"obody {ROWS[0]}", 113) + rows(1, 3, 113, 685) + rows(3, 7, y=655)  # fmt: skip
    assert markdown(server, content, scanned) == f"Nobody {' '.join(ROWS)}\n"


def test_line_numbers_stay_out_of_the_sentences_but_a_tables_numbers_stay_in(server):
    numbers = "".join(text(str(n + 8), 45, 700 - 15 * n, 9) for n in range(7))
    wanted = f"<!-- line numbers: 8 9 10 11 12 13 14 -->\n\n{' '.join(ROWS)}\n"
    assert markdown(server, numbers + rows(0, 7)) == wanted
    cells = [["No.", "Item", "Price"], *([str(n), "crate of tea", f"{n}.50"] for n in range(1, 9))]
    assert "| 8 | crate of tea | 8.50 |" in markdown(server, table(cells))


def test_a_row_that_a_page_break_cuts_is_one_row_and_a_groups_title_is_not(server):
    header = ["Order", "Description", "Amount"]
    first = [header, ["A-1", "Trays", "9.50"], ["A-2", "Rugs", "7.25"], ["A-3", "Baskets from the", "3.10"]]  # fmt: skip
    rest = [["A-4", "Mugs", "1.75"], ["A-5", "Mats", "2.40"]]
    for row, wanted in (
        (["", "northern depot", ""], "A-3,Baskets from the northern depot,3.10\r\nA-4"),
        (["Returns", "", ""], "A-3,Baskets from the,3.10\r\nReturns,,\r\nA-4"),
    ):
        data = pdf(table(first, ruled=True), table([header, row, *rest], ruled=True))
        assert wanted in server.post(data, format="csv").text


FRACTION = text("y =", 250, 655) + text("x + 1", 275, 664) + "273 659 m 305 659 l S\n" + text("2k", 282, 646) + text("(4)", 440, 655)  # fmt: skip


@pytest.mark.parametrize("scanned", [False, True])
def test_a_displayed_formula_is_one_region_whose_scraps_are_no_prose(server, scanned):
    found = markdown(server, rows(6, 7) + FRACTION + rows(6, 7, y=615), scanned).split("\n\n")
    assert [x.strip() for x in found[::2]] == [ROWS[6]] * 2 and len(found) == 3
    assert re.fullmatch(r"<!-- formula: .*2k.* -->", found[1]) and "(4)" in found[1]


def test_an_unread_formula_has_a_warning_and_on_request_its_picture(server):
    reply = server.post(pdf(rows(6, 7) + FRACTION), format="markdown", figures="embed")
    assert reply.headers["X-OCR-Warnings"] == "formula_unread"
    assert "![Formula](data:image/png;base64," in reply.text


def test_a_row_of_data_in_a_paragraph_is_no_formula(server):
    data = "C 46.23, H 4.55; d = 7.2 (2H, m), J = 8.1, x1 = 0.63, x2 = 0.95,"
    content = rows(0, 2) + text(data, y=670) + rows(6, 7, y=655)
    assert markdown(server, content) == f"{ROWS[0]} {ROWS[1]} {data} {ROWS[6]}\n"


def test_a_footnote_is_tied_to_its_mark(server):
    content = rows(0, 6) + text("that they pay for the yard.", y=610) + text("1", 208, 615, 7) + text("1 See the minutes of March.", y=100, size=8)  # fmt: skip
    assert markdown(server, content).endswith("yard.[^1]\n\n[^1]: See the minutes of March.\n")


@pytest.mark.parametrize("font", ["B", "F"])
def test_two_addresses_stay_apart_from_each_other_and_from_the_items(server, font):
    blocks = ["Bill to", "Ada Okonkwo", "12 Quay Street", "Harbury 40211"], ["Ship to", "Corvale Depot", "7 Mill Lane", "Ashmere 50667"]  # fmt: skip
    content = "".join(
        text(row, 72 + 300 * column, 710 - 14 * n, font="F" if n else font)
        for column, block in enumerate(blocks)
        for n, row in enumerate(block)
    )
    header = "".join(text(x, 72 + 150 * n, 640, font="B") for n, x in enumerate(["Item", "Qty", "Amount"]))  # fmt: skip
    items = table([["Tea", "2", "9.00"], ["Buns", "4", "7.20"], ["Jam", "1", "3.10"]])
    addresses, found, _ = markdown(server, content + header + items).partition("| Item | Qty | Amount |\n| ---")  # fmt: skip
    assert found and re.findall(r"\w+", addresses) == " ".join([*blocks[0], *blocks[1]]).split()
