"""Watermarks and text that runs into a rule spoil no cell, and turned headings stay in theirs."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocrtet_client import Line, Word
from ocrtet_document.export.registry import encode_page, join_pages
from ocrtet_structure.pipeline import deskewed_image, with_regions
from support.pdf_writing import page_of

HEADER = ["Item", "Count", "Price"]
ROWS = [[name, f"{7 * n + 11}", f"{n + 3}1.50"] for n, name in enumerate(["Oak trays", "Tin mugs", "Rugs", "Slate mats", "Baskets", "Hinges", "Aprons"])]  # fmt: skip
LEFT, TOP, WIDTH, PITCH = 100, 300, 220, 36


def line(text, x, y, height=20, degrees=0):
    """It starts at (x, y), and rises by `degrees`."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))

    def box(start, end):
        corners = np.array([(start, 0), (end, 0), (end, 2), (start, 2)]) * height / 2
        return (corners @ [[cos, -sin], [sin, cos]] + (x, y)).round().astype(int).tolist()

    starts = np.cumsum([0, *(len(word) + 1 for word in text.split())])
    words = [Word(text=w, confidence=1, box=box(n, n + len(w))) for w, n in zip(text.split(), starts, strict=False)]  # fmt: skip
    return Line(text=text, confidence=1, box=box(0, len(text)), block=0, words=words)


def page_with(rows, more=(), ruled=True, number=1, room=0, pale=()):
    """`room` is the height of an empty first row."""
    pixels = np.full((900, 900, 3), 255, np.uint8)
    tops = [TOP - room] * bool(room) + [TOP + PITCH * n for n in range(len(rows) + 1)]
    if ruled:
        for y in tops:
            cv2.line(pixels, (LEFT, y), (LEFT + 3 * WIDTH, y), (0, 0, 0))
        for x in range(LEFT, LEFT + 4 * WIDTH, WIDTH):
            cv2.line(pixels, (x, tops[0]), (x, tops[-1]), (0, 0, 0))
    lines = [
        line(text, LEFT + 10 + WIDTH * column, TOP + 8 + PITCH * row)
        for row, cells in enumerate(rows)
        for column, text in enumerate(cells)
    ]
    for grey, own in ((0, lines), (220, pale)) if pale else ():
        for x in own:
            cv2.putText(pixels, x.text, (x.box[3][0], x.box[3][1] - 4), 0, 0.5, (grey,) * 3, 2)
    page = page_of(*more, *pale, *lines, size=(900, 900), number=number)
    return with_regions(page, deskewed_image(page, pixels), [])


def markdown(*pages):
    return join_pages("markdown", [encode_page("markdown", page) for page in pages]).decode()


def pipe_table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * 3, *rows]) + "\n"


@settings(max_examples=25)
@given(st.sampled_from([20, 30, 45, 60, -30]), st.integers(20, 44), st.integers(0, 80), st.booleans())  # fmt: skip
def test_a_tiled_watermark_enters_no_cell_and_is_given_once(degrees, height, shift, ruled):
    tiles = [line("Copy for Ash", x + shift, y, height, degrees) for x in (60, 300, 540) for y in (300, 440, 580)]  # fmt: skip
    found = markdown(page_with([HEADER, *ROWS], tiles, ruled))
    assert found == pipe_table(HEADER, ROWS) + "\n<!-- watermark -->\n\nCopy for Ash\n"


@pytest.mark.parametrize("stamp", [line("DRAFT COPY", 90, 350, 130), line("PAID IN FULL", 260, 520, 40, 35)])  # fmt: skip
def test_a_stamp_does_not_cut_a_table_that_runs_over_two_pages(stamp):
    pages = (page_with([HEADER, *ROWS], [stamp], number=n) for n in (1, 2))
    found = markdown(*pages)
    assert pipe_table(HEADER, ROWS * 2) in found and found.count(stamp.text) == 2


def test_pale_scraps_of_a_watermark_stay_out_of_cells_and_other_pale_text_stays_in():
    tiles = [line("Copy for Ash", x, 440, 30, 30) for x in (60, 300, 540)]
    scraps = [line("opy", 240, 380), line("fer", 450, 416), line("9", 700, 344)]
    found = markdown(page_with([HEADER, *ROWS], tiles, pale=scraps))
    assert pipe_table(HEADER, [[*ROWS[0][:2], "31.50 9"], *ROWS[1:]]) in found
    assert found.endswith("Copy for Ash opy fer\n")


@pytest.mark.parametrize("degrees", [45, 90])
def test_turned_headings_are_no_watermark(degrees):
    headings = [line(text, LEFT + 40 + WIDTH * n, TOP - 25, 20, degrees) for n, text in enumerate(HEADER)]  # fmt: skip
    assert markdown(page_with(ROWS, headings, room=90)) == pipe_table(HEADER, ROWS)


@pytest.mark.parametrize("long_rows", [[1], [0, 2, 3], range(7)])
def test_text_that_runs_into_a_rule_joins_no_cells(long_rows):
    rows = [["Kettles sent from home" if n in long_rows else "Rugs", f"KD-{n}", "7.50"] for n in range(7)]  # fmt: skip
    assert markdown(page_with([HEADER, *rows])) == pipe_table(HEADER, rows)
