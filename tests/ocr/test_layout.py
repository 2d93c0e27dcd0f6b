"""Layouts made of boxes, listed in the order in which a person reads them."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_ocr.geometry import rectangle, rotation
from ocrtet_ocr.layout import arrange

PROSE = "some words of running text that go on"
SIZE, PITCH = 20, 24


def line(left, top, width, text=PROSE, size=SIZE):
    return [(rectangle(left, top, left + width, top + size), text)]


def column(left, top, width, rows, pitch=PITCH):
    return [x for row in range(rows) for x in line(left, top + row * pitch, width - row % 3 * 6)]


def table(top, cells, rows):
    return [
        x for r in range(rows) for left, w, text in cells for x in line(left, top + 28 * r, w, text)
    ]


def wrapped(left, width, rows, narrow_left, narrow_width, narrow_rows):
    shapes = [
        (narrow_left, narrow_width) if r in narrow_rows else (left, width) for r in range(rows)
    ]
    return [x for row, (start, w) in enumerate(shapes) for x in line(start, row * PITCH, w)]


LAYOUTS = {
    "two columns": column(0, 0, 300, 12) + column(325, 0, 300, 12),
    "four uneven columns": [x for n in range(4) for x in column(220 * n, 7 * n, 200, 14 - 2 * n)],
    "title over columns": line(100, -60, 420, size=36) + column(0, 0, 300, 9) + column(325, 0, 300, 9),
    "heading between sections": (
        column(0, 0, 300, 6) + column(325, 0, 300, 6) + line(150, 170, 330, size=30)
        + column(0, 230, 300, 6) + column(325, 230, 300, 6)
    ),
    "abstract close above columns": (
        column(0, 0, 625, 6) + column(0, 150, 300, 10) + column(325, 150, 300, 10)
    ),
    "paragraph gaps in line": (
        column(0, 0, 300, 5) + column(0, 170, 300, 5) + column(325, 0, 300, 5) + column(325, 170, 300, 5)
    ),
    "heading over two of three": (
        column(0, 0, 200, 20) + line(220, 0, 420, size=40)
        + column(220, 72, 200, 17) + column(440, 72, 200, 17)
    ),
    "picture atop the left column": column(0, 240, 300, 10) + column(325, 0, 300, 20),
    "picture atop the right column": column(0, 0, 300, 20) + column(325, 240, 300, 10),
    "pull quote across the gutter": (
        wrapped(0, 300, 24, 0, 170, range(8, 15)) + wrapped(325, 300, 24, 455, 170, range(8, 15))
        + [x for row in range(3) for x in line(195, 215 + 42 * row, 235, size=34)]
    ),
    "display type at the foot of a column": (
        column(0, 0, 300, 8) + column(325, 0, 300, 14) + line(0, 280, 280, size=32)
    ),
    "double spacing": column(0, 0, 300, 8, pitch=50) + column(325, 0, 300, 8, pitch=50),
    "a list in two columns": [
        x for left in (0, 330) for x in table(0, [(left, 220, "winter matter export water")], 9)
    ],
    "headline in two pieces": (
        line(0, -80, 290, size=50) + line(335, -80, 290, size=50) + column(0, 0, 300, 9) + column(325, 0, 300, 9)
    ),
    "running head": (
        line(0, -70, 200, "Journal of Things") + line(590, -70, 35, "17")
        + column(0, 0, 300, 9) + column(325, 0, 300, 9)
    ),
    "table above columns": (
        table(0, [(0, 90, "Bolts"), (180, 60, "12.5"), (400, 60, "7.25")], 4)
        + column(0, 150, 300, 9) + column(325, 150, 300, 9)
    ),
    "table inside a column": (
        column(0, 0, 300, 18) + column(325, 0, 300, 4)
        + table(120, [(325, 90, "Bolts"), (470, 50, "12.5"), (570, 50, "7.25")], 5) + column(325, 290, 300, 6)
    ),
    "receipt": table(0, [(0, 260, "large pot of green tea"), (400, 60, "4.50")], 12),
    "form": table(0, [(0, 220, "Name of the applicant:"), (260, 300, "a long answer in five words")], 8),
    "table of words": table(
        0, [(0, 30, "1"), (60, 200, "steel bolt with nut"), (290, 200, "north store by gate"), (520, 50, "9.5")], 9
    ),
}  # fmt: skip


def order_of(layout, angle=0.0, scale=1.0, seed=0):
    chance = random.Random(seed)
    shuffled = chance.sample(range(len(layout)), len(layout))
    jitter = [[[chance.uniform(-1, 1), chance.uniform(-1, 1)]] for _ in layout]
    quads = (np.array([layout[n][0] for n in shuffled]) + jitter) @ rotation(angle).T * scale
    paragraphs = arrange(quads, [layout[n][1] for n in shuffled])
    return [[[shuffled[n] for n in row] for row in rows] for rows in paragraphs]


def flat(paragraphs):
    return [number for rows in paragraphs for row in rows for number in row]


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(("degrees", "scale"), [(0, 1), (12, 0.4), (83, 5), (180, 1), (-90, 2)])
def test_order_at_any_angle_and_size(name, degrees, scale):
    layout = LAYOUTS[name]
    assert flat(order_of(layout, np.radians(degrees), scale, degrees)) == list(range(len(layout)))


def test_an_item_shares_its_row_with_its_price():
    assert order_of(LAYOUTS["receipt"]) == [[[2 * n, 2 * n + 1] for n in range(12)]]


def test_paragraphs_end_at_gaps_and_indents():
    layout = (
        column(0, 0, 400, 4) + column(0, 130, 400, 3) + line(30, 202, 370) + column(0, 226, 400, 2)
    )
    assert [len(rows) for rows in order_of(layout)] == [4, 3, 3]


def test_five_thousand_lines():
    layout = [x for n in range(10) for x in column(330 * n, 0, 300, 500)]
    assert flat(order_of(layout)) == list(range(5000))


@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 25), st.integers(0, 500), st.integers(0, 45)),
        max_size=80,
    )
)
def test_every_line_comes_out_exactly_once(boxes):
    layout = [x for c, r, width, size in boxes for x in line(150 * c, PITCH * r, width, size=size)]
    assert not layout or sorted(flat(order_of(layout))) == list(range(len(layout)))
