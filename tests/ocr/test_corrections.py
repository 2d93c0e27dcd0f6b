"""Raised digits, capitals, and the mark that every correction leaves."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from ocrtet_client import Options
from ocrtet_ocr.geometry import rectangle
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize import correct
from ocrtet_ocr.recognize.correct.confusables import _capital
from ocrtet_ocr.recognize.engine.pooling import read_together
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.state import PageState
from support.fake_networks import block_reader
from support.places import need_fonts

TEXTS = st.lists(st.text("ab1.", min_size=1, max_size=4), min_size=1, max_size=4).map(" ".join)
SIZE = 32


def reading(text):
    return Reading(
        [Character(x, 0.9, n / len(text), (n + 1) / len(text)) for n, x in enumerate(text)]
    )


def corrected(text, **traits):
    pixels, quads = np.full((40, 400, 3), 255, np.uint8), rectangle(0, 0, 400, 40)[None]
    page = PageState.start(pixels, quads, Options(), block_reader(**traits)[0], read_together)
    page = page.with_lines([page.lines[0].with_reading(reading(text))])
    return correct.correct_lines(page).lines[0].reading


@given(TEXTS, TEXTS)
def test_no_rule_can_change_a_line_without_a_mark(before, after):
    def careless(page):
        return page.with_lines(replace(x, readings={0: reading(after)}) for x in page.lines)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(correct, "RULES", [careless])
        result = corrected(before)
    assert result.text == after
    assert any(c.corrected and c.text != " " for c in result.characters) == (before != after)
    unmarked = iter(before.replace(" ", ""))
    assert all(c.text in unmarked for c in result.characters if not c.corrected and c.text != " ")


@pytest.mark.parametrize(
    ("script", "read", "meant", "marked"),
    [("Cyrl", "Мoсквa и", "Москва и", "оа"), ("Deva", "दु:ख है", "दुःख है", "ः"), ("Cyrl", "Москва", "Москва", "")],
)  # fmt: skip
def test_only_the_changed_characters_are_marked(script, read, meant, marked):
    result = corrected(read, scripts=(script,))
    assert result.text == meant
    assert "".join(c.text for c in result.characters if c.corrected) == marked


def typeset(*lines, degrees=0):
    """A line is a list of pieces, each a text or (text, size, rise) in ems."""
    image = Image.new("L", (520, 70 * len(lines) + 30), 255)
    for row, pieces in enumerate(lines):
        x = 30
        for text, size, rise in ((p, 1, 0) if isinstance(p, str) else p for p in pieces):
            face = ImageFont.truetype(need_fonts(), round(size * SIZE))
            ImageDraw.Draw(image).text((x, 60 + 70 * row - rise * SIZE), text, 0, face, anchor="ls")
            x += face.getlength(text)
    return image.rotate(degrees, Image.BICUBIC, fillcolor=255)


def raised(text):
    return text, 0.65, 0.38


@pytest.mark.parametrize("degrees", [0, 3])
def test_raised_digits_join_no_number(read, degrees):
    lines = {
        "about 10⁷ cells": ["about 10", raised("7"), " cells"],
        "524¹)": ["524", raised("1)")],
        "363⁴,⁵": ["363", raised("4,5")],
        "Area 120 m²": ["Area 120 m", raised("2")],
        "Total 107.52": ["Total 107.52"],
    }
    page = read(typeset(*lines.values(), degrees=degrees))
    assert [line["text"] for line in page["lines"]] == list(lines)


def test_small_cents_and_old_style_figures_keep_their_values(read):
    def old_style(digits):
        return [(x, 0.76, 0) if x in "012" else (x, 1, -0.18) for x in digits]

    lines = {
        "Price $12.99": ["Price $12.", ("99", 0.6, 0.29)],
        "Offer $34⁹⁵": ["Offer $34", ("95", 0.6, 0.29)],
        "the year 1971 and 3942": ["the year ", *old_style("1971"), " and ", *old_style("3942")],
        "order 3265 and 7319": ["order ", *old_style("3265"), " and ", *old_style("7319")],
    }
    assert [line["text"] for line in read(typeset(*lines.values()))["lines"]] == list(lines)


@pytest.mark.parametrize("family", ["LiberationSans-Regular", "LiberationSerif-Regular"])
@pytest.mark.parametrize(
    "word", ["carries", "schools", "seas", "verses", "ocean", "wars", "clears", "slices"]
)
def test_only_a_capital_is_measured_as_one_even_under_the_line_above(family, word):
    need_fonts()
    face = ImageFont.truetype(f"{family}.ttf", 34)
    for printed in (f"and seas {word} ahead", f"and seas {word.title()} ahead"):
        edges = np.array([face.getlength(printed[:n]) for n in range(len(printed) + 1)])
        image = Image.new("L", (int(edges[-1]), 48), 255)
        for baseline, text in ((-1, "gypsy jugs pay egg pyjamas"), (37, printed)):
            ImageDraw.Draw(image).text((0, baseline), text, 0, face, anchor="ls")
        image = image.resize((image.width // 2, 22), Image.BOX).resize(image.size, Image.BICUBIC)
        spans = pairwise(edges / edges[-1])
        read = Reading([Character(x, 0.9, *span) for x, span in zip(printed.lower(), spans, strict=True)])  # fmt: skip
        assert (_capital(LineInk(np.asarray(image)), read, 9) or word[0]) == printed[9]
