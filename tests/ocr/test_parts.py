"""Geometry and decoding, without a network."""

from itertools import groupby, pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_client import Options
from ocrtet_ocr.detect.boxes import find_quads
from ocrtet_ocr.detect.merging import join_overlapping, merge_passes
from ocrtet_ocr.detect.tiles import text_map
from ocrtet_ocr.geometry import contains, directions, rectangle, rotated, rotation
from ocrtet_ocr.layout.gutters import split_at_gutters
from ocrtet_ocr.lines import RecognizedLine
from ocrtet_ocr.readings import COLUMN
from ocrtet_ocr.recognize.engine.crops import crop_line
from ocrtet_ocr.recognize.engine.ctc import decode
from ocrtet_ocr.recognize.engine.windows import join_windows, plan_windows

ALPHABET = "ab12中文,j"
WIDTHS = [96, 320, 800]


def columns(labels, hints=None):
    hints = hints or {}
    made = np.zeros(len(labels), COLUMN)
    made["best"], made["confidence"] = labels, 0.9
    made["latin"][:, -1] = [hints.get(n, 0) for n in range(len(labels))]
    return made


def spelled(labels, hints=None):
    return decode(columns(labels, hints), ALPHABET, len(labels), 6).text


class InkDetector:
    gears = ((1, 160, 320, 3), (1, 320, 160, 3))

    def run(self, batch):
        assert batch.shape in self.gears
        return [255 - batch[:, None, :, :, 0]]


@given(st.integers(2, 900), st.integers(2, 900))
def test_tiles_cover_every_pixel_once(height, width):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    assert (text_map(image, InkDetector()) == 255 - image[..., 0]).all()


@given(st.floats(-0.6, 0.6), st.integers(80, 240), st.integers(6, 16))
def test_a_core_becomes_a_quad_around_it_at_its_angle(angle, length, thickness):
    core = (
        rectangle(-length / 2, -thickness / 2, length / 2, thickness / 2) @ rotation(angle).T + 150
    )
    text = np.zeros((300, 300), np.uint8)
    cv2.fillPoly(text, [core.round().astype(np.int32)], 255)
    (quad,) = find_quads(text, Options())
    assert contains(quad, core).all()
    assert abs(directions(quad) - angle) < 0.03


@given(st.integers(0, 3))
def test_a_turned_quad_cuts_out_upright_pixels(quarters):
    line = np.random.default_rng(0).integers(0, 256, (48, 100, 3), np.uint8)
    page = np.ascontiguousarray(np.rot90(line, -quarters))
    quad = rotated(rectangle(0, 0, *page.shape[1::-1]), quarters)
    assert (crop_line(page, quad, 100) == crop_line(line, rectangle(0, 0, 100, 48), 100)).all()


@given(st.floats(-0.25, 0.25), st.booleans())
def test_overlapping_pieces_become_one_line_and_their_neighbours_stay(angle, upright):
    def placed(*spans):
        boxes = [(y, a, y + 20, b) if upright else (a, y, b, y + 20) for a, b, y in spans]
        return np.array([rectangle(*box) for box in boxes]) @ rotation(angle).T

    others = [(330, 400, 0), (90, 300, 18)]
    pieces = placed((0, 100, 0), (190, 320, 0), (92, 200, 0), *others)
    assert np.allclose(join_overlapping(pieces), placed((0, 320, 0), *others), atol=0.01)


def test_passes_merge_so_that_every_line_appears_once():
    headline, small, missed = (
        rectangle(0, 0, 900, 100),
        rectangle(0, 200, 400, 212),
        rectangle(0, 300, 400, 312),
    )
    sharper = rectangle(1, 201, 399, 211)
    close = np.array([rectangle(0, 0, 400, 95), rectangle(480, 0, 900, 95), sharper])
    merged = merge_passes(np.array([headline, small, missed]), close, 2.0)
    assert sorted(merged.tolist()) == sorted(q.tolist() for q in (headline, missed, sharper))


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60))
def test_ctc_collapses_repeats_and_gives_ordered_spans(labels):
    reading = decode(columns(labels), ALPHABET, len(labels), 6)
    assert reading.text == "".join(ALPHABET[label - 1] for label, _ in groupby(labels) if label)
    assert all(0 <= c.start < c.end <= 1 for c in reading.characters)
    assert all(a.end <= b.start for a, b in pairwise(reading.characters))


def test_a_hint_of_a_space_parts_latin_words_but_not_numbers_or_chinese():
    assert spelled([1, 0, 2], {1: 0.12}) == "a b"
    assert spelled([1, 0, 2], {1: 0.01}) == "ab"
    assert spelled([3, 0, 4], {1: 0.12}) == "12"
    assert spelled([3, 9, 4], {1: 0.9}) == "1 2"
    assert spelled([5, 0, 9, 0, 6], {2: 0.9}) == "中文"


def test_a_weak_hint_is_enough_after_a_comma_with_a_gap_and_before_a_j():
    line = columns([1, 0, 2, 0, 1, 0, 2, 0, 7, 0, 0, 1, 0, 2], {9: 0.02})
    assert decode(line, ALPHABET, len(line), 6).text == "abab,ab"
    line["gap"][9] = 2
    assert decode(line, ALPHABET, len(line), 6).text == "abab, ab"
    assert (spelled([1, 0, 8], {1: 0.03}), spelled([1, 0, 2], {1: 0.03})) == ("a j", "ab")


@pytest.mark.parametrize("text", ["1,2", "a_b", "a@b", "a.b", "1.2"])
def test_a_hint_makes_no_space_inside_an_amount_an_address_or_a_file_name(text):
    alphabet, labels = "ab12,._@", []
    for character in text:
        labels += [alphabet.index(character) + 1, 0]
    assert decode(columns(labels, {1: 0.5, 3: 0.5}), alphabet, 6, 6).text == text


def test_a_model_that_needs_no_help_gets_only_the_spaces_that_it_reads():
    for hint, text in ((0.12, "ab"), (0.6, "a b")):
        assert (
            decode(columns([1, 0, 2], {1: hint}), ALPHABET, 3, 6, infer_spaces=False).text == text
        )


@pytest.mark.parametrize(("paper", "text"), [(2, "ababaab"), (4, "ababa ab")])
def test_such_a_model_too_gets_a_space_at_a_plain_gap(paper, text):
    line = columns([1, 0, 2, 0, 1, 0, 2, 0, 1, 0, 0, 1, 0, 2], {9: 0.02})
    line["gap"][9] = paper
    assert decode(line, ALPHABET, len(line), 6, infer_spaces=False).text == text


def test_the_paper_beside_a_1_does_not_split_a_number():
    assert spelled([4, 0, 4, 0, 4, 9, 3], {5: 0.7}) == "2221"
    assert spelled([4, 0, 4, 0, 4, 9, 0, 3], {5: 0.7}) == "222 1"


@given(st.integers(1, 20_000), st.floats(0.6, 1.4))
def test_windows_cover_a_line_in_gears_without_squashing_it(natural, width_scale):
    windows = plan_windows(natural, width_scale, WIDTHS)
    assert all(0 < window.width <= window.gear and window.gear in WIDTHS for window in windows)
    assert all(b.start < a.start + a.width for a, b in pairwise(windows))
    assert windows[0].start == 0
    assert windows[-1].start + windows[-1].width >= 0.93 * natural * width_scale


@given(st.lists(st.integers(1, 4), min_size=30, max_size=300))
def test_windows_join_without_the_characters_that_their_edges_cut(letters):
    line = columns([label for letter in letters for label in (letter, 0, 0, 0)])
    windows = plan_windows(8 * len(line), 1.0, WIDTHS)
    line = line[: (windows[-1].start + windows[-1].width) // 8]
    seen = [line[w.start // 8 : (w.start + w.width) // 8].copy() for w in windows]
    for before, after in pairwise(seen):
        before["best"][-2:], after["best"][:2] = 5, 6
    assert (join_windows(windows, seen) == line).all()


def test_a_line_run_across_a_gutter_is_parted_and_a_heading_is_not():
    def line(left, top, right, text="x" * 10, gap=0.0):
        edges = [*np.linspace(0, 0.5 - gap, 6)[:-1], *np.linspace(0.5 + gap, 1, 6)[:-1]]
        spans = [(edge, edge + (0.5 - gap) / 5) for edge in edges]
        quad = rectangle(left, top, right, top + 20).tolist()
        return RecognizedLine(quad=quad, text=text, confidence=1, spans=spans, confidences=[1] * 10)

    columns = [line(left, 24 * row, left + 200) for row in (0, 1, 3, 4) for left in (0, 220)]
    across, heading = line(0, 48, 420, "aaaaabbbbb", gap=0.03), line(0, -30, 420, "heading...")
    texts = [part.text for part in split_at_gutters([across, heading, *columns])]
    assert texts[:3] == ["aaaaa", "bbbbb", "heading..."]
    # With no line left whole to go by, the gaps still stand one under another.
    all_across = [line(0, 24 * row, 420, "aaaaabbbbb", gap=0.03) for row in range(6)]
    assert [part.text for part in split_at_gutters(all_across)] == ["aaaaa", "bbbbb"] * 6
