"""PP-OCRv4 reads first, and PP-OCRv6 reads what it cannot spell."""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from drawn.paper import LATIN
from drawn.scenes import scene
from ocrtet_ocr.geometry import rectangle
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.scenes import is_scene
from support.drawing import encoded
from support.places import need_fonts


def written(lines):
    image = Image.new("RGB", (1100, 50 * len(lines) + 40), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text(
            (30, 20 + 50 * row), line, 0, ImageFont.truetype(need_fonts(), 26)
        )
    return encoded(image)


def test_one_accent_in_a_listed_word_is_read(default_model):
    for line in ("The parcel was signed for by Müller", "Please send your résumé before the end"):
        lines = ["Please keep this notice with your other papers", line]
        page = read_page(written(lines), *default_model)
        assert (page.text.splitlines(), page.model) == (lines, "ppocr-v4, ppocr-v6-small")


def test_a_street_is_a_scene_and_a_receipt_on_a_table_is_not():
    need_fonts()
    quads = np.array([rectangle(300, 60 + 90 * row, 460, 90 + 90 * row) for row in range(5)])
    street = scene(random.Random(3), [("Bakery", LATIN)] * 5, 576, 800)
    assert is_scene(street, quads)
    street[30:500, 270:490] = 240
    assert not is_scene(street, quads)
    assert not is_scene(np.full_like(street, 250), quads[:1])
