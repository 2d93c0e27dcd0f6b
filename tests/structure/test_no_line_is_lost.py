"""Whatever lies on a page and whatever the network says, every line and word comes out once."""

import re
from collections import Counter
from itertools import product

import cv2
import lxml.html
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ocrtet_document.export.registry import encode_page, join_pages
from ocrtet_document.regions import regions_of
from ocrtet_structure.layout import LayoutBox, PredictedGrid, TableNetworks
from ocrtet_structure.networks.picodet import LABELS
from ocrtet_structure.pipeline import deskewed_image, with_regions
from support.pages import SIDE, line, page_of

TEXTS = ["12.50", "7", "Total due", "the cost of a new crane for the old quay", "• tea", "1. Ferries", "Table 1", "x = 2", "姓名", "(3)", "", "Note: none", "-", "$", "α = x2 + 1", "A. Tea", "B. Jam", "1 See the cost of the crane above"]  # fmt: skip


def box(left, top, right, bottom):
    return (left, top), (right, top), (right, bottom), (left, bottom)


def structured(lines, rules=(), layout=(), angle=0, pictures=(), networks=None):
    page = page_of(lines, angle)
    pixels = np.full((SIDE, SIDE, 3), 255, np.uint8)
    for corners in rules:
        cv2.rectangle(pixels, corners[:2], corners[2:], (0, 0, 0))
    for x, y in pictures:
        pixels[y : y + 120 : 6, x : x + 150 : 5] = 0
    return with_regions(page, deskewed_image(page, pixels), list(layout), (), networks or TableNetworks())  # fmt: skip


@st.composite
def pages(draw):
    """A grid with holes and overlong cells, some ruled, among stray lines, pictures and wrong predictions."""
    rows, columns, pitch = (
        draw(st.integers(0, 7)),
        draw(st.integers(1, 5)),
        draw(st.sampled_from([14, 26, 40])),
    )
    texts, place = st.sampled_from(TEXTS[:3] * 5 + TEXTS), st.integers(0, SIDE - 1)
    cells = [
        (50 + 150 * column, 100 + pitch * row) for row in range(rows) for column in range(columns)
    ]
    lines = [line(draw(texts), x + 8, y + 2) for x, y in cells if draw(st.integers(0, 7))]
    lines += draw(
        st.lists(
            st.builds(line, texts, place, place, st.sampled_from([0, 2, 20, 20, 60])), max_size=6
        )
    )
    rules = [(x, y, x + 150, y + pitch) for x, y in cells if draw(st.integers(0, 5))] * draw(
        st.booleans()
    )
    layout = st.builds(
        lambda x, y, label: LayoutBox(x / 4, y / 4, SIDE, SIDE / 2, label, 0.9),
        place,
        place,
        st.sampled_from(LABELS),
    )
    rules += draw(st.lists(st.builds(lambda x, y: (x, y, x + 200, y), place, place), max_size=2))
    sure = st.builds(lambda x, y: LayoutBox(x / 8, y / 4, 800, 400, "table", 0.99), place, place)
    borders = st.lists(st.integers(0, 400), max_size=5).map(sorted)
    grid = draw(st.builds(PredictedGrid, borders, borders, st.just([]), st.integers(0, 2)))
    detected = draw(st.lists(sure, max_size=2))
    return structured(
        lines,
        rules,
        draw(st.lists(layout, max_size=3)),
        draw(st.sampled_from([0, 0, 0, 90])),
        draw(st.lists(st.tuples(place, place), max_size=2)),
        TableNetworks(lambda _: detected, [lambda _: grid] * draw(st.integers(0, 2))),
    )


def letters(text):
    return Counter(filter(str.isalpha, text))


@settings(max_examples=200)
@given(pages())
def test_lines_words_and_places_are_each_used_once(page):
    assert sorted(n for region in page.regions for n in region.lines) == list(
        range(len(page.lines))
    )
    for table in (region for region in page.regions if region.kind == "table"):
        words = [(n, place) for n in table.lines for place in range(len(page.lines[n].words))]
        assert sorted(word for cell in table.cells for word in cell.words) == sorted(words)
        places = [
            x
            for c in table.cells
            for x in product(
                range(c.row, c.row + c.row_span), range(c.column, c.column + c.column_span)
            )
        ]
        rows, columns = np.max(places, axis=0) + 1
        assert sorted(places) == list(product(range(rows), range(columns)))
    printed = letters("".join(x.text for x in page.lines))
    markdown = join_pages("markdown", [encode_page("markdown", page)]).decode()
    shown = re.sub(
        r"<!-- (?:page \w+:|line numbers:|figure|formula)(.*?)-->",
        r"\1",
        MarkdownIt().enable("table").render(markdown),
    )
    assert letters(lxml.html.fromstring(f"<div>{shown}</div>").text_content()) == printed
    html = join_pages("html", [encode_page("html", page)])
    assert letters(lxml.html.fromstring(html).body.text_content()) == printed


def test_cells_follow_what_a_later_step_does_to_the_lines():
    rows = [["Name", "Due"], ["Okonkwo", "12.50"], ["Lindqvist", "7.25"], ["Mbeki", "3.10"]]
    page = structured(
        [
            line(text, 100 + 300 * n, 200 + 40 * row)
            for row, cells in enumerate(rows)
            for n, text in enumerate(cells)
        ]
    )
    page.lines[2].text = "*******"
    assert [cell.text for cell in regions_of(page)[0].cells][2:4] == ["*******", "12.50"]
    del page.lines[4]
    assert [cell.text for cell in regions_of(page)[0].cells][2:] == [
        "*******",
        "12.50",
        "",
        "7.25",
        "Mbeki",
        "3.10",
    ]
