"""PDFs that name a font and do not embed it."""

import json
import subprocess
import sys

import pytest
from pikepdf import Dictionary, Name

from support.drawing import texts_of
from support.pdfs import pdf, text
from support.places import need_fonts

WITH_NO_FONTS = """
import ctypes, json, pathlib, sys
from pypdfium2 import raw
from ocrtet_document.pdf.rendering import render_page
from ocrtet_document.source import Source

raw.FPDF_DestroyLibrary()
folders = (ctypes.POINTER(ctypes.c_char) * 2)(ctypes.create_string_buffer(b"/nonexistent"))
raw.FPDF_InitLibraryWithConfig(raw.FPDF_LIBRARY_CONFIG(version=2, m_pUserFontPaths=folders))
page = render_page(Source(pathlib.Path(sys.argv[1]), None, 10**8), 1, 72, None, with_text=True)
print(json.dumps([warning.model_dump() for warning in page.warnings]))
"""


def chinese(state="", x=72):
    def add_font(document):
        name, system = Name("/STSong-Light"), Dictionary(Registry="Adobe", Ordering="GB1", Supplement=2)  # fmt: skip
        glyphs = Dictionary(Type=Name.Font, Subtype=Name.CIDFontType0, BaseFont=name, CIDSystemInfo=system, FontDescriptor=Dictionary(FontName=name, Flags=6))  # fmt: skip
        document.pages[0].Resources.Font.C = Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=name, Encoding=Name("/UniGB-UCS2-H"), DescendantFonts=[glyphs])  # fmt: skip

    line = f"BT {state} /C 24 Tf {x} 600 Td <{'海港茶馆欢迎您'.encode('utf-16-be').hex()}> Tj ET"
    return pdf(text("Total - 11.70") + text("tiny", size=0.01) + line, change=add_font)


def warnings_with_no_fonts(data, folder):
    (folder / "page.pdf").write_bytes(data)
    return json.loads(subprocess.check_output([sys.executable, "-c", WITH_NO_FONTS, folder / "page.pdf"]))  # fmt: skip


def test_with_no_font_the_page_says_what_it_lost_and_where(tmp_path):
    (warning,) = warnings_with_no_fonts(chinese(), tmp_path)
    assert warning["code"] == "missing_font"
    assert "7 characters" in warning["detail"] and "STSong-Light" in warning["detail"]
    (left, top), _, (right, bottom), _ = warning["box"]
    assert (left, right) == pytest.approx((72, 72 + 7 * 24), abs=2) and top <= 792 - 600 <= bottom


@pytest.mark.parametrize(
    "unseen", [{"state": "3 Tr"}, {"x": 900}], ids=["invisible", "off the page"]
)
def test_text_that_nobody_would_see_is_no_loss(tmp_path, unseen):
    assert warnings_with_no_fonts(chinese(**unseen), tmp_path) == []


@pytest.mark.parametrize("text_layer", ["auto", "ignore"])
def test_an_installed_font_is_used_in_place_of_the_missing_one(server, text_layer):
    need_fonts()
    reply = server.post(chinese(), text_layer=text_layer)
    assert "海港茶馆欢迎您" in texts_of(reply)[0] and reply.json()["pages"][0]["warnings"] == []
