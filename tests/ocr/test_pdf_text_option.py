"""The option `pdf_text` is checked against its page, and counts only for unchanged pixels."""

import itertools
import json
import math
import time

import numpy as np
import pypdfium2
import pytest
from PIL import Image

import hazards
from ocrtet import StepContext, bytes_tensor, json_tensor, read_json
from ocrtet_client import InvalidOptions, Options
from ocrtet_document.pdf.embedded_text import text_of
from ocrtet_document.text.embedded import PdfText
from ocrtet_ocr.preprocess import decode_page
from ocrtet_ocr.steps import Detect, Postprocess, Preprocess, Recognize
from ocrtet_structure.steps import Tables
from support import pdfs
from support.drawing import encoded
from support.pdfs import pdf, text

BLANK = Image.new("RGB", (400, 160), "white")
SOUND = text("Harbour Tea House", y=740)


def line(left=10, top=10, right=390, bottom=40, **more):
    return hazards.pdf_line(left, top, right, bottom) | more


def rendered(content):
    """The image and the option that the gateway would send."""

    def render(page):
        return page.render(scale=150 / 72, rev_byteorder=True).to_numpy()[..., :3].copy()

    page = pypdfium2.PdfDocument(pdf(content))[0]
    pixels = render(page)
    return encoded(Image.fromarray(pixels), "PPM"), text_of(page, pixels, 150, render)


def test_a_line_that_fits_its_page_is_taken():
    _, settings = decode_page(encoded(BLANK), hazards.forged_text(BLANK, [line()]))
    assert len(settings.pdf_text.lines) == 1


@pytest.mark.parametrize(
    ("lines", "remainders", "cause"),
    [
        ([line(right=100_000)], [], "too long"),
        ([line(right=1e300)], [], "too long"),
        ([line(bottom=100_000)], [], "too thick"),
        ([line(bottom=10.01)], [], "too thin"),
        ([line(right=10)], [], "too thin"),
        ([line(5000, 10, 5100, 40)], [], "outside the page"),
        ([line(quad=[[10, 10], [390, 10], [20, 150], [10, 40]])], [], "no rectangle"),
        ([line(right=math.nan)], [], "form"),
        ([line(size=math.inf)], [], "form"),
        ([line(size=1e300)], [], "type is larger"),
        ([line(size=-1)], [], "type is larger"),
        ([line(spans=[[0, 1e9]] * 4)], [], "outside its line"),
        ([line(text="x" * 1_000_001)], [], "characters"),
        ([line(fonts=list(range(2001)))], [], "fonts"),
        ([line(0, 0, 400, 160)] * 5, [], "cover the page"),
        ([line(0, 0, 400, 3, size=2)] * 500, [], "cover the page"),
        ([], [(0, 0, 401, 160)], "area lies outside"),
        ([], [(-5, 0, 400, 160)], "area lies outside"),
        ([], [(0, 0, 400, 160)] * 5, "too many areas"),
        ([], [(0, 0, 9, 9)] * 9, "too many areas"),
    ],
)
def test_text_that_cannot_be_the_pages_is_refused(lines, remainders, cause):
    with pytest.raises(InvalidOptions, match=f"{cause}.*leave it out"):
        decode_page(encoded(BLANK), hazards.forged_text(BLANK, lines, remainders))


@pytest.mark.parametrize("given", [5, {"lines": []}, " " * (33 << 20)], ids=type)
def test_an_option_that_is_no_short_string_is_refused_unread(given):
    with pytest.raises(InvalidOptions, match="no string, or is far too long"):
        decode_page(encoded(BLANK), Options(pdf_text=given))


def test_the_tables_step_checks_the_option_too():
    box = [[10, 10], [390, 10], [390, 40], [10, 40]]
    taken = {"text": "word", "confidence": 1, "box": box, "block": 0, "words": [], "source": "pdf"}
    page = {"number": 1, "width": 400, "height": 160, "dpi": None, "angle": 0, "text": "word"}
    inputs = {
        "RESULT": json_tensor(page | {"lines": [taken]}),
        "LEVEL_PAGE": np.asarray(BLANK)[None],
        "ZONES": json_tensor([]),
        "OPTIONS": bytes_tensor(hazards.forged_text(BLANK, [line(size=1e300)]).model_dump_json()),
    }
    with pytest.raises(InvalidOptions, match="type is larger"):
        Tables().run(inputs)


@pytest.mark.parametrize(
    ("odd", "taken"),
    [
        (text("runs off the right edge of the paper", x=500), "runs off the right"),
        (text("Off the top", y=787), "Off the top"),
        (text("W", x=-150, y=-100, size=700), "W"),
        (text("W", x=-900, y=-600, size=1500), ""),
        (text("l", x=-9000, y=-9000, size=90_000, state="0.9 g"), ""),
        (text("minute print", size=1.5), "minute print"),
        ("q 0.7 0.7 -0.7 0.7 0 0 cm " + text("DRAFT COPY", 30, -20, 130) + "Q ", "DRAFT"),
        ("q 1 0 0 8 0 0 cm " + text("tall", 72, 20, 30) + "Q ", "tall"),
        ("q 14 0 0 1 0 0 cm " + text("wide", 2, 300, 12) + "Q ", "wide"),
    ],
    ids=["right edge", "top edge", "huge", "larger than the page", "vast", "minute", "slanted", "tall", "wide"],
)  # fmt: skip
def test_an_odd_pdf_is_not_refused_and_keeps_its_own_text(odd, taken):
    image, own = rendered(odd + SOUND)
    _, settings = decode_page(image, Options(pdf_text=own.model_dump_json()))
    texts = " ".join(x.text for x in settings.pdf_text.lines)
    assert "Harbour Tea House" in texts and taken in texts


def test_the_gateway_sends_no_text_that_would_be_refused(monkeypatch):
    monkeypatch.setattr("ocrtet_document.text.embedded._MOST_FONTS", 1)
    assert isinstance(rendered(SOUND)[1], PdfText)
    page = pdfs.rendered(pdf(SOUND + text("in another font", font="T")))
    assert not page.pdf_text and [x.code for x in page.warnings] == ["embedded_text_unused"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("glyphs.MAX_CHARACTERS", "characters"), ("ink._MAX_OVERLAPS", "lie on one another")],
)
def test_a_page_beyond_a_limit_says_that_it_is_left_to_ocr(monkeypatch, limit, cause):
    monkeypatch.setattr(f"ocrtet_document.pdf.embedded_text.{limit}", 1)
    page = pdfs.rendered(pdf(SOUND + text("Another line lies here", y=740)))
    (warning,) = page.warnings
    assert not page.pdf_text and warning.code == "embedded_text_unused" and cause in warning.detail


def test_a_slow_machine_takes_the_same_text(monkeypatch):
    hours = itertools.count(step=3600)
    for clock in ("monotonic", "perf_counter", "time"):
        monkeypatch.setattr(time, clock, lambda: next(hours))
    assert pdfs.embedded_texts(pdf(SOUND)) == ["Harbour Tea House"]


@pytest.fixture(scope="module")
def steps(weights):
    detect, recognize = (
        StepContext({"network": name, "precision": "auto"}) for name in ("detector", "recognizer")
    )
    return Detect(detect), Recognize(recognize), Postprocess()


@pytest.mark.parametrize("colour", [0, 255], ids=["black", "white"])
def test_a_word_that_a_step_has_covered_does_not_come_back_and_the_rest_does(steps, colour):
    def after_the_steps(tensors):
        for step in steps:
            tensors = tensors | step.run(tensors)
        return tensors

    before, after = "The whole amount was paid to", "on the first day of March in cash"
    image, own = rendered(SOUND + text(f"{before} Wu {after}"))
    sent = json.dumps({"pdf_text": own.model_dump_json()})
    tensors = Preprocess().run({"IMAGE": bytes_tensor(image), "OPTIONS": bytes_tensor(sent)})
    long = read_json(after_the_steps(tensors)["RESULT"])["lines"][1]
    assert (long["text"], long["source"]) == (f"{before} Wu {after}", "pdf")

    (left, top), _, (right, bottom), _ = next(x["box"] for x in long["words"] if x["text"] == "Wu")
    covered = tensors["PAGE"].copy()
    covered[0, top:bottom, left - 1 : right + 1] = colour
    found = after_the_steps(tensors | {"PAGE": covered})
    assert "Wu" not in json.dumps(read_json(found["LINES"]))
    assert read_json(found["RESULT"])["text"].split() == f"Harbour Tea House {before} {after}".split()  # fmt: skip
