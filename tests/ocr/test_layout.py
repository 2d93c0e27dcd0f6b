"""Layouts made of boxes, listed in the order in which a person reads them."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_ocr.geometry import contains, rectangle, rotation
from ocrtet_ocr.layout import arrange
from ocrtet_ocr.row_index import RowIndex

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
    "figures level with one another in both columns": [
        x for left in (0, 325) for x in column(left, 0, 300, 5)
        + table(140, [(left + 20, 30, "12"), (left + 150, 30, "34")], 3) + column(left, 240, 300, 5)
    ],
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


def invoice(chance):
    """Blocks of text and a margin note, above a table. Gives the lines and the table's rows."""
    layout, rows, top = [], [], 0

    def words(count):
        return " ".join(chance.choices(["water", "export", "station", "account"], k=count))

    def row(*cells):
        """Text goes by its left edge, and anything at 900 or more by its right."""
        rows.append(list(range(len(layout), len(layout) + len(cells))))
        for x, text in cells:
            layout.extend(line(x - 8 * len(text) * (x >= 900), top, 8 * len(text), text))

    note = chance.choice([1000, 1150, 1300])
    for left, count in [*chance.choice([[(30, 4)], [(30, 3), (420, 4)]]), (note, 3)]:
        for number in range(chance.randint(2, 5)):
            layout += line(left, number * 26, 60 * count, words(count))
    top, edges = 150, [1000, 1130, 1400, 1580]
    row((30, "Product"), (330, "Title"), *zip(edges, ["Qty", "Price", "Tax", "Total"], strict=True))
    for _ in range(chance.randint(1, 4)):
        top += 30
        row((30, words(2)), (330, words(chance.randint(2, 6))), *((x, "754.46") for x in edges))
        for _ in range(chance.choice([0, 0, 2])):
            top += 26
            row((30, words(3)), (330, words(4)))
            rows.pop()
    top += 50
    row((900, "Total"), *((x, "838.36") for x in edges[1:]))
    top += 50
    row((chance.choice([900, 1300]), "Total amount to be paid"), (1580, "838.36"))
    return layout, rows


@pytest.mark.parametrize("seed", range(40))
def test_a_note_above_an_invoices_last_columns_parts_no_amount_from_its_label(seed):
    layout, rows = invoice(random.Random(seed))
    found = [row for paragraph in order_of(layout, seed=seed) for row in paragraph]
    assert [row for row in rows if row not in found] == []


def test_short_labels_meet_their_values_on_a_tilted_page():
    layout = table(0, [(0, 90, "Water"), (900, 30, "12")], 8)
    centres = np.array([quad.mean(axis=0) for quad, _ in layout])
    shifts = centres @ rotation(np.radians(1)).T - centres  # the boxes are too short to show it
    quads = np.array([quad for quad, _ in layout]) + shifts[:, None]
    rows = [row for rows in arrange(quads, [text for _, text in layout]) for row in rows]
    assert rows == [[2 * n, 2 * n + 1] for n in range(8)]


def test_a_slanted_stamp_is_read_after_the_rows_that_it_crosses():
    stamp = rectangle(0, 0, 200, 20) @ rotation(-0.5).T + (250, 100)
    assert flat(order_of([*column(0, 0, 300, 6), (stamp, "draft copy")])) == list(range(7))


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


@given(st.integers(0, 1000), st.floats(-4, 4))
def test_the_row_index_finds_what_a_full_search_would(seed, angle):
    chance = np.random.default_rng(seed)
    lows, sizes = chance.uniform(0, 500, (60, 2)), chance.uniform((5, 5), (300, 30), (60, 2))
    sizes[:6] = sizes[:6, ::-1]
    quads = np.array(
        [rectangle(*a, *(a + b)) for a, b in zip(lows, sizes, strict=True)]
    ) @ rotation(angle)
    index = RowIndex(quads)
    for point in chance.uniform(0, 500, (20, 2)) @ rotation(angle):
        assert len(index.around(point)) == contains(quads, point).sum()
        has_a_close_corner = (np.linalg.norm(quads - point, axis=2) < 40).any(axis=1)
        found = {quad.tobytes() for quad in index.close_to(point, 40)}
        assert found >= {quad.tobytes() for quad in quads[has_a_close_corner]}
