"""Several sheets in one photo, and pages that only look like that."""

import cv2
import numpy as np
import pytest

from ocrtet_ocr.geometry import rectangle, rotation
from ocrtet_ocr.layout.sheets import sheets_in_order
from ocrtet_ocr.photos.sheets import find_sheets


def table(level, grain=0):
    noise = np.random.default_rng(0).normal(level, grain, (100, 150, 1))
    return np.dstack([cv2.resize(noise.clip(0, 255), (900, 600)).astype(np.uint8)] * 3)


def printed(image, quads):
    """A row of strokes in each quad."""
    for a, b, c, d in quads:
        for t in np.arange(0.05, 0.95, 6 / np.hypot(*(b - a))):
            top, bottom = a + t * (b - a), d + t * (c - d)
            ends = np.int32([0.8 * top + 0.2 * bottom, 0.2 * top + 0.8 * bottom])
            cv2.line(image, *ends.tolist(), (20,) * 3, 2)
    return quads


def receipt(image, centre, degrees=0, paper=250, size=(300, 220)):
    """Draw labels and amounts on a sheet, and return their quads."""
    (right, bottom), turn = np.divide(size, 2), rotation(np.radians(degrees)).T
    outline = rectangle(-right, -bottom, right, bottom) @ turn + centre
    cv2.fillConvexPoly(image, np.int32(outline * 16), (paper,) * 3, cv2.LINE_AA, 4)
    rows = np.arange(25 - bottom, bottom - 40, 28)
    spans = (25 - right, -20), (right - 85, right - 25)
    quads = np.array([rectangle(a, y, b, y + 20) for y in rows for a, b in spans])
    return printed(image, np.float32(quads @ turn + centre))


def are_told_apart(image, groups):
    sheets = find_sheets(image, np.concatenate(groups))
    numbers = [set(sheets.at(quads.mean(axis=1))) for quads in groups] if sheets else []
    return sorted(map(sorted, numbers)) == [[n + 1] for n in range(len(groups))]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("level", "grain"), [(50, 0), (225, 2), (140, 25)])
def test_a_grid_of_receipts_is_found_and_ordered(level, grain, seed):
    chance, image = np.random.default_rng(seed), table(level, grain)
    centres = [(230, 150), (660, 150), (230, 450), (660, 450)]
    groups = [receipt(image, centre, chance.uniform(-10, 10)) for centre in centres]
    assert are_told_apart(image, groups)
    numbers = (chance.permutation(4) + 1).tolist()
    quads = dict(zip(numbers, groups, strict=True))
    assert sheets_in_order(quads, False) == numbers
    assert sheets_in_order(quads, True) == [numbers[n] for n in (1, 0, 3, 2)]
    upside_down = {number: -own for number, own in quads.items()}
    assert sheets_in_order({0: groups[0], **upside_down}, False) == [*numbers, 0]


def test_receipts_that_overlap():
    image = table(60)
    assert are_told_apart(image, [receipt(image, (300, 280), -1), receipt(image, (592, 320), 2)])


def test_upright_receipts_on_a_dark_table():
    image = table(60)
    assert are_told_apart(image, [receipt(image, (230, 300)), receipt(image, (660, 300))])


@pytest.mark.parametrize(
    ("background", "panel", "heading"),
    [(255, 225, False), (238, 255, False), (25, 70, False), (90, 255, True)],
    ids=["shaded panels", "cards", "dark mode", "cards under a heading"],
)
def test_the_panels_of_a_page_or_a_screen_are_no_sheets(background, panel, heading):
    image = table(background)
    groups = [receipt(image, (x, 300), paper=panel) for x in (230, 660)]
    groups += [printed(image, rectangle(80, 60, 300, 80)[None])] * heading
    assert find_sheets(image, np.concatenate(groups)) is None


@pytest.mark.parametrize("level", [50, 225])
@pytest.mark.parametrize("mark", ["rule", "fold", "shadow"])
def test_nothing_between_labels_and_amounts_splits_a_sheet(mark, level):
    image = table(level, 2)
    quads = receipt(image, (450, 300), 1, size=(600, 420))
    x = np.arange(900)[:, None] - 540
    light = {
        "rule": np.where(abs(x) < 1, 0.1, 1),
        "fold": 1 - 0.12 * np.exp(-((x / 5) ** 2)),
        "shadow": 0.8 - 0.2 * np.tanh(x / 12),
    }[mark]
    assert find_sheets(np.uint8(image * light), quads) is None


@pytest.mark.parametrize(("degrees", "is_split"), [(0, False), (5, True)])
def test_on_a_white_table_only_their_angles_tell_receipts_apart(degrees, is_split):
    image = table(250)
    groups = [receipt(image, (230, 300), -degrees / 2), receipt(image, (660, 300), degrees / 2)]
    assert are_told_apart(image, groups) == is_split
