"""`read_page` and detection, on fake networks."""

import numpy as np
import pytest
from PIL import Image

from ocrtet_client import DamagedFile, ImageTooLarge, Options
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.geometry import contains
from ocrtet_ocr.pipeline import read_page
from support.drawing import encoded
from support.fake_networks import BlockDetector, block_reader, blocks, page_of

LINES = {(40, 40): "abc 123 def", (40, 100): "bad cafe 4567", (40, 160): "89 beach head"}


def read(image, **options):
    return read_page(encoded(image), BlockDetector(), block_reader()[0], Options(**options))


def test_a_page_has_its_lines_words_and_model():
    page = read(page_of(LINES))
    assert [line.text for line in page.lines] == list(LINES.values())
    assert (page.width, page.height, page.model, page.warnings) == (640, 480, "blocks", [])
    word = page.lines[0].words[1]
    assert (
        word.text == "123" and contains(np.array(word.box), np.array([[110, 50], [140, 50]])).all()
    )


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_page(angle):
    page = read(page_of(LINES).rotate(-angle, expand=True))
    assert ([line.text for line in page.lines], page.angle) == (list(LINES.values()), angle)


def test_modes_and_bad_input():
    assert [line.text for line in read(page_of(LINES), mode="detect").lines] == [""] * 3
    assert read(page_of({(6, 6): "cafe"}, (72, 32)), mode="recognize").text == "cafe"
    with pytest.raises(DamagedFile):
        read_page(encoded(page_of(LINES))[:300], BlockDetector(), block_reader()[0])


def detect(image, **options):
    detector = BlockDetector()
    return detect_lines(np.asarray(image), detector, Options(**options)), detector.calls


def test_an_ordinary_page_takes_one_pass_and_a_blank_one_none():
    quads, calls = detect(page_of(LINES))
    assert (len(quads), calls) == (3, 1)
    quads, calls = detect(Image.new("RGB", (900, 700), "white"))
    assert (quads.shape, calls) == ((0, 4, 2), 0)


def test_print_too_small_for_the_first_pass_is_found_by_a_second():
    page = page_of({(200, 200): blocks("abc", 80), (2400, 2000): blocks("abcdef" * 4, 16)}, (3200, 2400))  # fmt: skip
    small = np.array([2500, 2008])
    assert not contains(detect(page, detect_scale=1 / 3)[0], small).any()
    quads, _ = detect(page)
    assert len(quads) == 2 and contains(quads, small).sum() == 1


def test_text_so_large_that_it_falls_apart_is_joined_by_a_smaller_pass():
    page = page_of({(60, 300): blocks("abcde", 130)}, (800, 800))
    assert (len(detect(page, detect_scale=1)[0]), len(detect(page)[0])) == (5, 1)


def test_a_line_across_tiles_is_one_line():
    quads, calls = detect(page_of({(20, 150): "abcdefgh" * 25}, (3300, 400)))
    assert len(quads) == 1 < calls


def test_a_fixed_scale_past_the_limit_is_refused():
    with pytest.raises(ImageTooLarge, match="smaller scale"):
        detect(Image.new("RGB", (4000, 3000)), detect_scale=4)
