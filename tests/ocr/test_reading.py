"""Each kind of fault that users of PP-OCR tools report, with the real weights."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from support.drawing import CHINESE, draw, font, png, sentences, texts_of

LINES = sentences(6)


def lines_of(page):
    return [line["text"] for line in page["lines"]]


def numbers_of(lines):
    return [line[:4] for line in lines]


@pytest.mark.parametrize("size", [13, 28, 90])
def test_latin_keeps_its_spaces_and_numbers_stay_whole(read, size):
    lines = [*LINES[:3], "Total 1,234,567.89 due 2025-03-14"]
    assert lines_of(read(draw(lines, size))) == lines


def test_clear_misprints_and_names_stay_as_printed(read):
    lines = [
        "We recieve the goverment order",
        "Jalan Alam, Okonkwo and Tomson",
        "The modle was sent",
    ]
    assert lines_of(read(draw(lines))) == lines


def test_chinese_gains_no_spaces_and_each_character_is_a_word(read):
    page = read(draw(CHINESE))
    assert (lines_of(page), page["angle"]) == (CHINESE, 0)
    assert [word["text"] for word in page["lines"][0]["words"]] == list(CHINESE[0])


@pytest.mark.parametrize(
    ("text", "size"), [("324", 30), ("7", 40), ("2024-05-17", 14), ("TEST", 400)]
)
def test_a_crop_with_no_margin(read, text, size):
    image = draw([text], size)
    assert read(image.crop(ImageOps.invert(image).getbbox()))["text"] == text


def test_a_very_long_line_is_read_whole(read):
    lines = sentences(1, words=70)
    assert read(draw(lines, 22, at=(8, 3), pitch=1.3))["text"] == lines[0]


def test_small_text_beside_large_on_a_4k_screen(read):
    screen = draw(LINES[:2], 15, canvas=(3840, 2160), at=(2900, 1800))
    screen.paste(draw(["Weekly report"], 120), (200, 200))
    assert lines_of(read(screen)) == ["Weekly report", *LINES[:2]]


@pytest.mark.parametrize(("size", "count"), [(12, 1), (14, 3), (18, 3)])
def test_a_little_text_alone_on_a_4k_screen(read, size, count):
    lines = sentences(count, words=2)
    screen = draw(lines, size, canvas=(3840, 2160), at=(2300, 900), pitch=1.3, mode="L")
    assert lines_of(read(screen)) == lines


@pytest.mark.slow
def test_every_line_of_a_50000_pixel_screenshot_appears_once(server):
    lines = sentences(90, words=2)
    (text,) = texts_of(server.post(png(*lines, size=24, canvas=(480, 50_000), pitch=23)))
    assert [line for line in text.split("\n") if line] == lines


def test_small_print_at_300_dpi(read):
    lines = sentences(14, words=9)
    page = read(draw(lines, 21, canvas=(2480, 3508), at=(200, 1700), pitch=1.25))
    assert lines_of(page) == lines


@pytest.mark.parametrize("angle", [90, 180, 270])
@pytest.mark.parametrize("lines", [LINES, CHINESE], ids=["latin", "chinese"])
def test_a_turned_page(read, angle, lines):
    image = draw(lines).rotate(-angle, expand=True)
    page = read(image)
    assert (lines_of(page), page["angle"]) == (lines, angle)
    corner = {90: (image.width, 0), 180: image.size, 270: (0, image.height)}[angle]
    assert np.abs(np.subtract(page["lines"][0]["box"][0], corner)).max() < 40


@pytest.mark.parametrize("degrees", [-15, 7])
def test_a_skewed_page(read, degrees):
    page = read(draw(LINES).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white"))
    assert (lines_of(page), page["angle"]) == (LINES, 0)


def test_an_upside_down_line_on_an_upright_page(read):
    image = draw(LINES)
    band = (0, 112, image.width, 160)
    image.paste(image.crop(band).rotate(180), band)
    page = read(image)
    assert (lines_of(page), page["angle"]) == (LINES, 0)


def test_a_number_stamped_sideways_in_the_margin_stays_whole(read):
    image = draw(LINES, canvas=(800, 500))
    image.paste(draw(["82573194"], 26, at=(4, 2)).rotate(-90, expand=True), (730, 330))
    page = read(image)
    assert (lines_of(page)[-1], page["angle"]) == ("82573194", 0)


def test_vertical_chinese_reads_in_columns_from_the_right(read):
    image = Image.new("RGB", (320, 440), "white")
    for place, text in enumerate(CHINESE):
        for row, character in enumerate(text):
            ImageDraw.Draw(image).text(
                (250 - 66 * place, 30 + 36 * row), character, 0, font(32, text)
            )
    page = read(image)
    assert (lines_of(page), page["angle"]) == (CHINESE, 0)
    (left, top), (right, _), _, (_, bottom) = page["lines"][0]["words"][1]["box"]
    assert left < 266 < right and top < 86 < bottom


@pytest.mark.parametrize("text", ["copper window 2345 a thunder", "我们今天去图书馆看书"])
def test_word_boxes_lie_on_their_words(read, text):
    face, place = font(32, text), 0
    words = read(draw([text], 32))["lines"][0]["words"]
    assert [word["text"] for word in words] == (text.split() if text.isascii() else list(text))
    for word in words:
        place = text.index(word["text"], place)
        left = 30 + face.getlength(text[:place])
        (x0, y0), (x1, _), (_, y1), _ = word["box"]
        assert abs(x0 - left) < 12 and abs(x1 - left - face.getlength(word["text"])) < 12
        assert y0 < 38 and 54 < y1 < 75 and word["confidence"] > 0.5
        place += len(word["text"])


def test_columns_and_receipts(read):
    lines = sentences(16, words=4)
    image = draw(lines[:8], 20, canvas=(900, 340))
    image.paste(draw(lines[8:], 20), (440, 0))
    assert numbers_of(lines_of(read(image))) == numbers_of(lines)
    receipt = draw(["green tea", "orange cake"], canvas=(600, 150))
    receipt.paste(draw(["4.50", "7.25"]), (450, 0))
    assert read(receipt)["text"] == "green tea 4.50\norange cake 7.25"


def test_options(read):
    image = draw(LINES[:2])
    boxes = [line["box"] for line in read(image)["lines"]]
    assert [(x["box"], x["text"]) for x in read(image, mode="detect")["lines"]] == [
        (b, "") for b in boxes
    ]
    assert read(draw(["one crop"], at=(6, 4), pitch=1.2), mode="recognize")["text"] == "one crop"
    digits = read(image, characters="0123456789", min_confidence=0, orientation=False)["text"]
    assert digits.startswith("2345") and set(digits) <= set("0123456789 \n")
    assert read(image, min_confidence=1)["lines"] == read(image, box_threshold=1)["lines"] == []
    assert read(image, detect_scale=0.05)["lines"] == []
    assert read(image, unclip_ratio=2.2)["lines"][0]["box"][0][1] < boxes[0][0][1]
    assert read(image.rotate(180), orientation=False)["angle"] == 0
    for level in ("fast", "best"):
        assert lines_of(read(image, quality=level)) == LINES[:2]
