"""The geometry of curled sheets, and the pipeline on them with fake networks."""

import cv2
import numpy as np
import pytest
from PIL import Image

from ocrtet_client import Options
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.detect.centre_lines import centre_segments
from ocrtet_ocr.geometry import contains, heights, rectangle, rotation
from ocrtet_ocr.lines import Recognized, RecognizedLine, Settings
from ocrtet_ocr.page import build_page
from ocrtet_ocr.photos.curl import Curl, transformed
from ocrtet_ocr.photos.fitting import fit_curl, upright_frame
from ocrtet_ocr.photos.margins import with_upright_margins
from ocrtet_ocr.photos.parts import flat_parts
from ocrtet_ocr.photos.pieces import chains_among, cut_into_pieces
from ocrtet_ocr.photos.warping import flattened
from ocrtet_ocr.recognize import DetectedPage, recognize_lines
from ocrtet_ocr.redaction.text import masked_words
from support.fake_networks import BlockDetector, block_reader, blocks, page_of

SEEDS = range(8)
ROWS = [f"{n}{n + 1} bad cafe 4567 beach head 89 faded cab {n}" for n in range(1, 6)]
SIZE = 760, 520


def random_curl(seed):
    chance = np.random.default_rng(seed)
    frame = np.eye(3)
    frame[:2, :2] = rotation(chance.uniform(-0.4, 0.4))[:: 1 if seed % 2 else -1]
    frame[2, :2] = chance.uniform(-2e-4, 2e-4, 2)
    slopes = chance.uniform(-0.4, 0.4, 5) + chance.uniform(-0.05, 0.05, (3, 1))
    curl = Curl(frame=frame.tolist(), slopes=slopes.tolist(), text=(0, 0, 400, 300), area=(0,) * 4)
    return curl.around(rectangle(0, 0, 400, 300)), chance


def sag(x):
    return 70 * (x / 380 - 1) ** 2


def curled_blocks():
    flat = np.asarray(page_of({(50, 50 + 70 * n): row for n, row in enumerate(ROWS)}, SIZE))
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE))
    return cv2.remap(flat, x, y - sag(x), cv2.INTER_NEAREST, borderValue=(255,) * 3)


def recognized(pixels, change=lambda quads: quads):
    quads = change(detect_lines(pixels, BlockDetector(), Options()))
    (lines,) = recognize_lines([DetectedPage(pixels, quads, Options())], block_reader()[0])
    return Recognized.model_validate_json(lines.model_dump_json())  # as between two steps


def built(lines, size=SIZE):
    return build_page(lines, Settings(options=Options(), width=size[0], height=size[1]))


@pytest.fixture(scope="module")
def curled_lines():
    return recognized(curled_blocks())


@pytest.mark.parametrize("seed", SEEDS)
def test_pixels_and_points_are_flattened_alike(seed):
    curl, chance = random_curl(seed)
    points = chance.uniform(10, 290, (200, 2))
    assert curl.to_page(curl.to_flat(points)) == pytest.approx(points, abs=0.01)
    page, (x, y) = np.zeros((300, 400, 3), np.uint8), points[0].astype(int)
    page[y - 3 : y + 3, x - 3 : x + 3] = 255
    spot = np.argwhere(flattened(page, curl)[..., 0] > 127).mean(axis=0)[::-1] + 0.5
    assert spot == pytest.approx(curl.to_flat(np.array([x, y])), abs=0.7)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_line_is_cut_into_one_chain_inside_its_enclosing_box(seed):
    curl, chance = random_curl(seed)
    line = rectangle(40, 140, 290, 160)
    line = line[[0, 3, 2, 1], ::-1] if curl.is_sideways else line
    flat = chance.integers(0, 255, (400, 400, 3), np.uint8)
    pieces = cut_into_pieces(line[None], flat, curl)
    (chain,), single = chains_among(chance.permutation(pieces))
    assert (len(chain), len(single)) == (len(pieces) + 1, 0)
    corners = curl.to_flat(chain[[0, -1]]).reshape(4, 2)
    assert sorted(corners.round().tolist()) == sorted(line.tolist())
    (box,) = curl.enclosing(line[None])
    assert contains(box + 0.02 * (box - box.mean(axis=0)), chain.reshape(-1, 2)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_rows_of_a_fitted_curl_follow_the_lines_in_spite_of_stray_marks(seed):
    chance = np.random.default_rng(seed)
    height, period, phase = chance.uniform((10, 500, 0), (25, 900, 6))
    text, xs = np.zeros((400, 600), np.uint8), np.arange(30, 570)
    rows = [
        np.stack([xs, y + height * np.sin(6.3 * xs / period + phase)], 1)
        for y in range(50, 350, 25)
    ]
    cv2.polylines(text, np.int32(np.array(rows) * 16), False, 255, 6, cv2.LINE_AA, 4)
    strays = chance.uniform(50, 350, (30, 1, 2)) + np.array([[0, 0], [15, 9]])
    segments = np.concatenate([centre_segments(text), strays])
    fit = fit_curl(segments, upright_frame(segments, False), 18, 1)
    assert fit.sag > 0.4 and fit.explained > 0.9
    assert np.ptp(fit.curl.to_flat(np.array(rows))[..., 1], axis=1).max() < 3


@pytest.mark.parametrize("seed", SEEDS)
def test_margins_are_stood_upright(seed):
    chance = np.random.default_rng(seed)
    view = np.eye(3)
    view[:2, :2], view[2, 1] = rotation(chance.uniform(-0.25, 0.25)), chance.uniform(-3e-4, 3e-4)
    lines = transformed(np.array([[(0, y), (500, y)] for y in range(0, 600, 30)]), view)
    upright = transformed(lines, with_upright_margins(np.eye(3), lines, 20))
    assert np.ptp(upright[..., 0], axis=0).max() < 15


def test_a_curled_page_is_read_whole_with_boxes_on_its_words(curled_lines):
    page = built(curled_lines)
    assert (page.text.split("\n"), page.warnings) == (ROWS, [])
    for row, line in enumerate(page.lines):
        start = 0
        for word in line.words:
            x = 50 + 16 * (start + len(word.text) / 2) - 2
            assert np.mean(word.box, axis=0) == pytest.approx((x, 60 + 70 * row + sag(x)), abs=6)
            assert heights(np.array(word.box)) < 50
            assert contains(np.array(line.box), np.mean(word.box, axis=0))
            start += len(word.text) + 1


@pytest.mark.parametrize(
    "angle", [90, *(pytest.param(x, marks=pytest.mark.slow) for x in (180, 270))]
)
def test_a_curled_page_that_is_turned(angle):
    image = Image.fromarray(curled_blocks()).rotate(-angle, expand=True)
    page = built(recognized(np.asarray(image)), image.size)
    assert (page.text.split("\n"), page.angle) == (ROWS, angle)


def test_the_pieces_that_a_step_drops_are_not_read():
    page = built(recognized(curled_blocks(), lambda quads: quads[quads[..., 0].min(axis=1) > 300]))
    assert "cafe" not in page.text and page.text.count("faded") == len(ROWS)


def test_a_line_that_a_step_adds_takes_its_place(curled_lines):
    added = RecognizedLine(quad=rectangle(340, 90, 420, 104).tolist(), text="new", confidence=1)
    page = built(curled_lines.model_copy(update={"lines": [*curled_lines.lines, added]}))
    assert [line.text for line in page.lines[:3]] == [ROWS[0], "new", ROWS[1]]


def test_a_masked_word_of_a_bent_line_is_covered_and_no_other(curled_lines):
    page = built(curled_lines)
    after = page.model_dump()
    after["lines"][2]["text"] = ROWS[2].replace("beach", "*****")
    (box,) = masked_words(page, after)
    assert heights(np.array(box)) < 50
    words = [word for line in page.lines for word in line.words]
    covered = [x for x in words if contains(np.array(box), np.mean(x.box, axis=0))]
    assert covered == [page.lines[2].words[4]]


def test_a_flat_page_is_detected_once_and_its_lines_have_no_new_keys():
    pixels = np.asarray(page_of({(50, 50 + 70 * n): row for n, row in enumerate(ROWS)}, SIZE))
    quads = detect_lines(pixels, detector := BlockDetector(), Options())
    assert (len(quads), detector.calls) == (len(ROWS), 1)
    record = recognized(pixels).model_dump()
    assert "curls" not in record and not {"sheet", "flat_quad"} & record["lines"][0].keys()


def test_straight_boxes_that_share_edges_stay_apart():
    cells = np.array([rectangle(x, y, x + 90, y + 30) for x in (0, 90, 180) for y in (0, 40, 80)])
    (part,) = flat_parts(np.full((200, 300, 3), 255, np.uint8), cells @ rotation(0.1))
    assert (len(part.quads), part.curl) == (9, None)


@pytest.mark.parametrize("seed", range(12))
def test_odd_quads_from_a_step_are_parted_into_sound_pictures(seed):
    """Chains that zigzag or leave the page, and quads that are repeated or have no area."""
    chance = np.random.default_rng(seed)
    page, reach = chance.integers(0, 255, (90, 120, 3), np.uint8), chance.choice([3, 40, 1e6])
    edges = (
        chance.normal(0.5, 1, (9, 1, 2)).cumsum(axis=0) + chance.normal(size=(9, 2, 2))
    ) * reach
    pieces = np.stack([edges[:-1, 0], edges[1:, 0], edges[1:, 1], edges[:-1, 1]], axis=1)
    quads = np.float32([*pieces, *pieces[: seed % 3], *np.zeros((seed % 2, 4, 2))])
    for part in flat_parts(page, quads):
        assert part.pixels.size < 12e6 and len(part.quads) and np.isfinite(part.quads).all()


def test_the_signs_of_a_street_are_not_flattened():
    street = Image.new("RGB", (900, 600), "white")
    for n in range(8):
        sign = blocks("cafe 12").rotate(14 - 4 * n, expand=True, fillcolor="white")
        street.paste(sign, (20 + 105 * n, 30 + 170 * (n % 4)))
    quads = detect_lines(np.asarray(street), BlockDetector(), Options())
    assert len(quads) == 8
