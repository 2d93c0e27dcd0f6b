"""Words with a stroke through them are marked, and no other line is taken for such a stroke."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pikepdf import Dictionary, Name
from PIL import Image, ImageDraw, ImageFilter

from ocrtet_client import Options
from ocrtet_document.pages import indexed, render
from ocrtet_document.source import Source
from ocrtet_ocr.layout.words import split_words
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize.struck_out import mark_struck_out
from support.drawing import WORDS, encoded, font
from support.pdfs import pdf, text
from support.places import shared

THROUGH, UNDER, OVER = 0.28, -0.1, 0.85  # heights above the baseline, in font sizes


class Sheet:
    """Draws lines of text, and gives them as the recogniser would."""

    def __init__(self, size=30, ink="black", paper="white"):
        self.image, self.size, self.ink = Image.new("RGB", (44 * size, 8 * size), paper), size, ink
        self.pen, self.font, self.lines = ImageDraw.Draw(self.image), font(size), []

    def write(self, words, x=4, y=3):
        """The place of its baseline's start is in font sizes."""
        x, y, size = x * self.size, y * self.size, self.size
        self.pen.text((x, y), words, self.ink, self.font, anchor="ls")
        edges = np.array([self.font.getlength(words[:n]) for n in range(len(words) + 1)])
        right, top, bottom = x + edges[-1], y - size, y + 0.3 * size
        quad = [(x, top), (right, top), (right, bottom), (x, bottom)]
        spans = np.column_stack([edges[:-1], edges[1:]]) / edges[-1]
        self.lines.append(RecognizedLine(quad=quad, text=words, confidence=1, spans=spans.tolist()))

    def rule(self, piece, height=THROUGH, beyond=(0, 0), rise=0, ink=None):
        """Draw a line along this piece of the last text. All lengths are in font sizes."""
        line, size = self.lines[-1], self.size
        (x, top), start = line.quad[0], line.text.index(piece)
        left, right = (x + self.font.getlength(line.text[:n]) for n in (start, start + len(piece)))
        y = top + (1 - height) * size
        ends = left - beyond[0] * size, y + rise * size, right + beyond[1] * size, y - rise * size
        self.pen.line(ends, ink or self.ink, max(1, round(size / 16)))

    def words(self):
        page = mark_struck_out(Recognized(lines=self.lines), np.asarray(self.image))
        words = [word for line in page.lines for word in split_words(line, *self.image.size)]
        assert len(page.warnings) == any(word.struck_out for word in words)
        return words

    def struck(self):
        return [word.text for word in self.words() if word.struck_out]


pieces = st.sampled_from(WORDS) | st.from_regex(r"[1-9][0-9]{0,2}(\.[0-9]{2})?", fullmatch=True)
sizes = st.integers(22, 70)
colours = st.sampled_from([("black", "white"), ("white", "navy"), ("dimgrey", "wheat")])


# In small print, a stroke through a lone 4 merges with its bar.
@given(pieces.filter(lambda piece: piece != "4"), sizes, colours)
def test_just_the_word_with_a_stroke_through_it_is_marked(piece, size, colours):
    sheet = Sheet(size, *colours)
    sheet.write(f"due in {piece} or-so days")
    sheet.rule(piece)
    assert sheet.struck() == [piece]


@given(pieces, sizes, st.sampled_from([UNDER, 0, OVER]))
def test_a_line_under_or_over_the_letters_is_no_strike(piece, size, height):
    sheet = Sheet(size)
    sheet.write(f"gypsy {piece} 44-44 --- .... a—b ++ ==== office")
    sheet.rule(f"gypsy {piece}", height)
    assert sheet.struck() == []


def test_a_slanted_stroke_of_a_red_pen_is_a_strike():
    sheet = Sheet()
    sheet.write("Rent 555.36 a month")
    sheet.rule("555.36", beyond=(0.15, 0.15), rise=0.15, ink="red")
    assert sheet.struck() == ["555.36"]


@pytest.mark.parametrize(("beyond", "struck"), [(0.3, ["Tea", "12.50"]), (8, [])])
def test_a_stroke_across_a_row_counts_only_if_it_ends_beside_the_text(beyond, struck):
    sheet = Sheet()
    sheet.write("Tea")
    sheet.write("12.50", x=20)
    sheet.rule("12.50", beyond=(16.3, beyond))
    assert sheet.struck() == struck


def test_a_new_figure_right_against_the_old_one_is_a_word_of_its_own():
    sheet = Sheet()
    sheet.write("within (2466) days")
    sheet.rule("24")
    assert [(x.text, x.struck_out) for x in sheet.words()][1:4] == [("(", False), ("24", True), ("66)", False)]  # fmt: skip


def struck_in(page):
    return [word.text for line in page.lines for word in line.words if word.struck_out]


@pytest.mark.parametrize("degrees", [0, 4, 90])
def test_a_scan_is_marked(model, degrees):
    sheet = Sheet()
    for row, (words, piece, height) in enumerate(
        [
            ("Payment is due within 24 66 days", "24", THROUGH),
            ("The rent is 555.36 961.58 with water", "555.36", THROUGH),
            ("The total comes to 731.25 this month", "731.25", UNDER),
        ]
    ):
        sheet.write(words, y=2 + 2 * row)
        sheet.rule(piece, height)
    scan = sheet.image.rotate(degrees, Image.BICUBIC, expand=True, fillcolor="white")
    page = read_page(encoded(scan.filter(ImageFilter.GaussianBlur(0.7)), "JPEG"), *model)
    assert struck_in(page) == ["24", "555.36"]
    assert [warning.code for warning in page.warnings] == ["struck_out_text"]


def annotate(document):
    corners = [108, 710, 151.2, 710, 108, 697, 151.2, 697]
    mark = Dictionary(Subtype=Name.StrikeOut, Rect=[108, 697, 151.2, 710], QuadPoints=corners, C=[1, 0, 0], F=4)  # fmt: skip
    document.pages[0].Annots = [document.make_indirect(mark)]


@pytest.mark.parametrize(
    "strike", [{"drawn": "0.5 w 108 703.3 m 151.2 703.3 l S"}, {"change": annotate}], ids=["drawn", "annotation"]
)  # fmt: skip
def test_a_pdfs_own_text_is_marked(model, strike, tmp_path):
    content = text("Rent 555.36 961.58 a month", font="M") + strike.get("drawn", "")
    (path := tmp_path / "a.pdf").write_bytes(pdf(content, change=strike.get("change", id)))
    rendering = render(indexed(Source(path, None, 10**7)), 1, None, None, 10**7, with_text=True)
    page = read_page(rendering.image, *model, Options(pdf_text=rendering.pdf_text))
    assert (page.text, struck_in(page)) == ("Rent 555.36 961.58 a month", ["555.36"])


def test_a_struck_digit_does_not_become_a_currency_sign(model):
    sheet, amounts = Sheet(), ["1,726.42", "857.93", "1,755.38", "235.52"]
    for row, amount in enumerate(amounts):
        sheet.write(f"Price {amount} each", y=1.5 + 1.8 * row)
        sheet.rule(amount, 0.33)
    assert struck_in(read_page(encoded(sheet.image), *model)) == amounts


def test_a_short_word_in_the_small_print_of_a_fax_is_not_struck(model):
    page = read_page(shared("data/sets/funsd/82253245_3247.png").read_bytes(), *model)
    assert "calls that we could" in page.text and not struck_in(page)
