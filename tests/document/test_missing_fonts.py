"""PDFs that name a font and do not embed it."""

import io
import json
import subprocess
import sys

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from support.drawing import texts_of
from support.pdfs import (
    embedded_lines,
    embedded_texts,
    in_block_font,
    pdf,
    rendered,
    text,
    with_map,
)
from support.places import need_fonts

WITH_NO_FONTS = """
import ctypes, json, pathlib, sys
from pypdfium2 import raw
from ocrtet_document.pdf.rendering import render_page
from ocrtet_document.source import Source

raw.FPDF_DestroyLibrary()
folders = (ctypes.POINTER(ctypes.c_char) * 2)(ctypes.create_string_buffer(b"/nonexistent"))
raw.FPDF_InitLibraryWithConfig(raw.FPDF_LIBRARY_CONFIG(version=2, m_pUserFontPaths=folders))
source = Source(pathlib.Path(sys.argv[1]), None, 10**8)
for with_text in (False, True):
    page = render_page(source, 1, 72, None, with_text=with_text)
    print(json.dumps([[warning.model_dump() for warning in page.warnings], page.pdf_text]))
"""


def chinese(state="", x=72):
    def add_font(document):
        name, system = Name("/STSong-Light"), Dictionary(Registry="Adobe", Ordering="GB1", Supplement=2)  # fmt: skip
        glyphs = Dictionary(Type=Name.Font, Subtype=Name.CIDFontType0, BaseFont=name, CIDSystemInfo=system, FontDescriptor=Dictionary(FontName=name, Flags=6))  # fmt: skip
        document.pages[0].Resources.Font.C = Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=name, Encoding=Name("/UniGB-UCS2-H"), DescendantFonts=[glyphs])  # fmt: skip

    line = f"BT {state} /C 24 Tf {x} 600 Td <{'海港茶馆欢迎您'.encode('utf-16-be').hex()}> Tj ET"
    return pdf(text("Total - 11.70") + text("tiny", size=0.01) + line, change=add_font)


def with_no_fonts(data, folder):
    """The warnings and the embedded text: first with `text_layer=ignore`, and then by default."""
    (folder / "page.pdf").write_bytes(data)
    output = subprocess.check_output([sys.executable, "-c", WITH_NO_FONTS, folder / "page.pdf"])
    return [json.loads(line) for line in output.splitlines()]


def test_with_no_font_the_pdfs_own_text_is_taken_and_ocr_alone_says_what_it_lost(tmp_path):
    ([warning], _), (warnings, own) = with_no_fonts(chinese(), tmp_path)
    assert [x["text"] for x in json.loads(own)["lines"]] == ["Total - 11.70", "海港茶馆欢迎您"]
    assert warnings == []
    assert warning["code"] == "missing_font"
    assert "7 characters" in warning["detail"] and "STSong-Light" in warning["detail"]
    (left, top), _, (right, bottom), _ = warning["box"]
    assert (left, right) == pytest.approx((72, 72 + 7 * 24), abs=2) and top <= 792 - 600 <= bottom


@pytest.mark.parametrize(
    "unseen", [{"state": "3 Tr"}, {"x": 900}], ids=["invisible", "off the page"]
)
def test_text_that_nobody_would_see_is_no_loss(tmp_path, unseen):
    (by_ocr, _), (by_default, own) = with_no_fonts(chinese(**unseen), tmp_path)
    assert by_ocr == by_default == [] and "海" not in own


SYLLABARY = "ꀀꀁꀂ"  # Yi, which none of the fonts that stand in for others has


def not_embedded(words, around="{}", change=lambda document: None):
    """A composite font, and a text object for each glyph, as browsers write them."""
    _, add_font = in_block_font([(c, 0.6) for c in sorted(set(words))])
    codes = {c: n for n, c in enumerate(sorted(set(words)), 1)}
    content = "".join(f"<{codes[c]:04x}> Tj 12 0 Td " for c in words)

    def strip_font(document):
        add_font(document)
        inner = document.pages[0].Resources.Font.K.DescendantFonts[0]
        del inner.FontDescriptor.FontFile2, inner.CIDToGIDMap
        change(document)

    line = around.format(f"BT /K 20 Tf 72 600 Td {content} ET")
    return pdf(text("Total") + line, change=strip_font)


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [(SYLLABARY, None), ("海港茶馆", None), ("✈ ⌘ ₹5", None), ("ملاس ابحرم", "مرحبا سالم"), ("Total 5", None)],
)  # fmt: skip
def test_text_in_a_font_that_is_not_embedded_is_taken_whatever_the_machine_has(drawn, expected):
    lines = embedded_lines(not_embedded(drawn))
    assert [(x.text, x.drawn) for x in lines] == [("Total", True), (expected or drawn, False)]
    assert not rendered(not_embedded(drawn)).warnings


def test_a_simple_font_whose_letters_the_machine_lacks():
    def change(document):
        font = document.pages[0].Resources.Font.T
        font.BaseFont, font.FirstChar, font.Widths = Name.Absent, 32, [600] * 90
        font.Encoding = Dictionary(Differences=[97, *(Name(f"/uni{ord(c):X}") for c in SYLLABARY)])

    assert embedded_texts(pdf(text("12 abc", font="T"), change=change)) == [f"12 {SYLLABARY}"]


def test_a_simple_font_that_is_drawn_stays_open_to_the_recognisers_check():
    def change(document):
        with_map({"7": "1"})(document)
        font = document.pages[0].Resources.Font.T
        font.FirstChar, font.Widths = 32, [500] * 90

    assert [x.drawn for x in embedded_lines(pdf(text("4,758", font="T"), change=change))] == [True]


@pytest.mark.parametrize(
    "hiding",
    ["1 g {}", "/Clear gs {}", "3 Tr {}", "{} 1 g 60 590 200 40 re f", "{} 60 590 200 40 re f", "60 590 200 40 re f {}",
     "0 0 9 9 re W n {}", "1 0 0 1 900 0 cm {}", "/OC /Layer BDC {} EMC"],
    ids=["white", "clear", "invisible", "covered", "blacked out", "black on black", "clipped", "off the page", "switched off"],
)  # fmt: skip
def test_hidden_text_stays_out_when_its_font_is_missing(hiding):
    def change(document):
        resources = document.pages[0].Resources
        layer = document.make_indirect(Dictionary(Type=Name.OCG, Name="Notes"))
        document.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
        resources.ExtGState = Dictionary(Clear=Dictionary(ca=0))
        resources.Properties = Dictionary(Layer=layer)

    assert embedded_texts(not_embedded(SYLLABARY, hiding, change)) == ["Total"]


def test_only_the_covered_character_of_a_missing_font_stays_out():
    covered = not_embedded(SYLLABARY, "{} 83.5 590 13 40 re f")
    assert "".join(embedded_texts(covered)).replace(" ", "") == "Total" + SYLLABARY[::2]


def test_a_missing_font_in_a_locked_file_whose_page_inherits_its_rotation():
    with pikepdf.open(io.BytesIO(not_embedded(SYLLABARY))) as document:
        document.Root.Pages.Rotate = 90
        document.save(file := io.BytesIO(), encryption=pikepdf.Encryption(user="key", owner="key"))
    assert SYLLABARY in embedded_texts(file.getvalue(), password="key")


@pytest.mark.parametrize("text_layer", ["auto", "ignore"])
def test_an_installed_font_is_used_in_place_of_the_missing_one(server, text_layer):
    need_fonts()
    reply = server.post(chinese(), text_layer=text_layer)
    assert "海港茶馆欢迎您" in texts_of(reply)[0] and reply.json()["pages"][0]["warnings"] == []


@pytest.mark.parametrize("words", [SYLLABARY, "Paid 4,758.25"])
def test_text_that_cannot_be_drawn_passes_the_recognisers_check(server, words):
    (page,) = server.post(not_embedded(words)).json()["pages"]
    assert page["text"].split() == ["Total", *words.split()] and page["warnings"] == []
    assert {line["source"] for line in page["lines"]} == {"pdf"}
    assert words in server.post(not_embedded(words), format="markdown").text
