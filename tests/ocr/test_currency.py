"""A currency sign belongs to its amount, and a letter beside a number stays a letter."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.correct.sign_shapes import SIGNS, likeliest_sign
from ocrtet_ocr.recognize.glyphs import find_glyphs
from ocrtet_ocr.recognize.ink import LineInk
from support.places import need_fonts

FONTS = ["DejaVuSans.ttf", "NotoSans-Regular.ttf", "NotoSerif-Regular.ttf"]


def face(name, size):
    need_fonts()
    return ImageFont.truetype(next(Path("/usr/share/fonts").rglob(name)), size)


def bill(amounts, name=FONTS[0]):
    image, font = Image.new("RGB", (640, 52 * len(amounts) + 40), "white"), face(name, 26)
    for row, amount in enumerate(amounts):
        ImageDraw.Draw(image).text((30, 20 + 52 * row), "Garden hose", "black", font)
        ImageDraw.Draw(image).text((600, 20 + 52 * row), amount, "black", font, "ra")
    return image


def amounts_of(page):
    return [row.removeprefix("Garden hose ") for row in page["text"].splitlines() if row]


def match(text, name):
    mask = face(name, 32).getmask(text)
    pixels = np.asarray(Image.Image()._new(mask).crop(mask.getbbox()), np.float32)
    return likeliest_sign(pixels / 255)


@pytest.mark.parametrize("name", FONTS)
def test_each_sign_is_told_from_the_others_and_from_ordinary_characters(name):
    signs = [sign for sign in SIGNS if sign != "฿" or name == FONTS[0]]  # Noto has it with Thai
    assert [match(sign, name).sign for sign in signs] == signs
    assert [x for x in "₹₩₽₺" if match(x, name).lead < 0.01] == []
    assert [x for x in "WPpLtNTBCEYdF#0123456789" if match(x, name).lead > -0.005] == []


@pytest.mark.parametrize("name", FONTS[:2])
def test_signs_that_the_recognisers_lack_come_back_marked(read, name):
    amounts = ["₹703.27", "₩3,837", "6 056,97 ₽", "₺8,270.43", "₹ 30.67", "£3.89", "65,32€"]
    page = read(bill(amounts, name))
    assert (amounts_of(page), page["warnings"]) == (amounts, [])
    marked = "".join(w["text"] for x in page["lines"] for w in x["words"] if w["corrected"])
    assert set("₩₽₺") <= set(marked) and not set("£€G") & set(marked)


def test_codes_that_begin_with_a_letter_keep_it(read):
    codes = ["W2468", "P3,419.63", "N5731", "#8842", "T74", "45 L", "7,235.12"]
    assert amounts_of(read(bill(codes))) == codes


@pytest.mark.parametrize("mark", "ფ₾₼֏")
def test_an_unknown_mark_beside_an_amount_is_warned_of(read, mark):
    """It is read as nothing, or as a doubtful digit."""
    page = read(bill(["18.50", f"{mark}74.25", "3.89"], FONTS[mark in "₾₼"]))
    (line,) = (x for x in page["lines"] if "74.25" in x["text"])
    (warning,) = page["warnings"]
    assert warning["code"] in ("unreadable_text", "doubtful_text")
    assert abs(warning["box"][0][0] - line["box"][0][0]) < 15


@given(
    st.lists(st.tuples(st.integers(14, 24), st.integers(3, 20), st.booleans()), max_size=12),
    st.integers(-3, 3),
)
def test_each_glyph_is_paired_with_the_character_that_was_read_on_it(glyphs, drift):
    grey, left, characters, expected = np.full((48, 1200), 255, np.uint8), 10, [], []
    for width, gap, is_read in glyphs:
        grey[10:38, left : left + width] = 0
        expected.append((left, left + width, len(characters) if is_read else None))
        characters += [
            Character("7", 1, (left + drift) / 1200, (left + width + drift) / 1200)
        ] * is_read
        left += width + gap
    found = find_glyphs(LineInk(grey), Reading(characters))
    assert [(x.left, x.right, x.character) for x in found] == expected
