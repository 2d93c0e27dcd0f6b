"""Doubtful text is returned and marked, and a word's confidence says how likely it is right."""

import io
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageFilter

import drawn
from ocrtet_client import Options
from ocrtet_ocr.geometry import rectangle
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.confidence import word_confidences
from ocrtet_ocr.recognize.engine.pooling import read_together
from ocrtet_ocr.recognize.flag import flag_low_confidence
from ocrtet_ocr.recognize.state import PageState
from support.fake_networks import block_reader
from support.places import need_fonts


def reading(text, confidences, end=1):
    step, confidences = end / len(text), np.broadcast_to(confidences, len(text)).tolist()
    return Reading(
        [Character(x, confidences[n], n * step, (n + 1) * step) for n, x in enumerate(text)]
    )


def page_with(*readings, **options):
    """Each line has the ink of eight letters."""
    pixels = np.full((60 * len(readings) + 20, 300, 3), 255, np.uint8)
    for row in range(len(readings)):
        for letter in range(8):
            pixels[60 * row + 20 : 60 * row + 44, 24 + 20 * letter : 36 + 20 * letter] = 0
    quads = np.array([rectangle(20, 60 * n + 12, 180, 60 * n + 52) for n in range(len(readings))])
    page = PageState.start(pixels, quads, Options(**options), block_reader()[0], read_together)
    return page.with_lines(x.with_reading(y) for x, y in zip(page.lines, readings, strict=True))


def flagged(page):
    (page,), warnings = flag_low_confidence([page], [page.reader], False)
    return [line.reading.text for line in page.lines], [x.code for x in warnings]


def test_a_doubtful_line_is_returned_with_a_warning_unless_the_caller_sets_a_floor():
    lines = [reading("invoices", 0.99)] * 4 + [reading("received", 0.6)]
    assert flagged(page_with(*lines)) == (["invoices"] * 4 + ["received"], ["doubtful_text"])
    assert flagged(page_with(*lines, min_confidence=0.75)) == (
        ["invoices"] * 4,
        ["unreadable_text"],
    )


@pytest.mark.parametrize("scraps", [reading("ab", 0.6, end=0.25), reading("-~", 0.6), Reading()])
def test_scraps_that_leave_most_of_the_ink_unread_are_left_out_with_a_warning(scraps):
    page = page_with(*[reading("invoices", 0.99)] * 4, scraps)
    assert flagged(page) == (["invoices"] * 4, ["unreadable_text"])


def test_in_a_scene_a_doubtful_line_is_taken_for_clutter():
    page = replace(
        page_with(*[reading("invoices", 0.99)] * 4, reading("received", 0.6)), is_scene=True
    )
    assert flagged(page) == (["invoices"] * 4, ["unreadable_text"])


def test_one_weak_digit_or_a_dispute_lowers_the_confidence_of_a_whole_number():
    sure, weak = reading("1234.567", 0.9999), reading("1234.567", [0.9999] * 7 + [0.55])
    checked = sure.with_characters([c._replace(checked=True) for c in sure.characters])
    page = page_with(checked, checked, weak)
    page.reader.quick = SimpleNamespace(letters=frozenset("0123456789."))
    first_readings = (sure, reading("1284.567", 0.99), weak)
    page = page.with_lines(
        replace(line, quick_reading=x) for line, x in zip(page.lines, first_readings, strict=True)
    )
    agreed, disputed, doubted = (x[0] for x in word_confidences(page).values())
    assert agreed > 0.99 > disputed and doubted < 0.9 < weak.confidence


@pytest.mark.slow
def test_on_marred_pages_the_wrong_words_are_not_among_the_sure_ones(read):
    need_fonts()
    sure, wrong = 0, []
    for sample in (
        drawn.sample(x, n) for x in ("fax", "dot_matrix", "small_print") for n in (7, 8)
    ):
        printed = Counter(" ".join(sample.rows).split())
        image = Image.open(io.BytesIO(sample.data))
        smeared = image.convert("L").filter(ImageFilter.BoxBlur(1.2))  # so that some are misread
        pages = map(read, (image, smeared))
        words = [word for page in pages for line in page["lines"] for word in line["words"]]
        sure += sum(word["confidence"] >= 0.99 for word in words)
        wrong += [word["confidence"] for word in words if word["text"] not in printed]
    assert sure > 100 and wrong and sum(x >= 0.99 for x in wrong) <= 1
