"""hOCR, ALTO and searchable PDF have each word's text at that word's place."""

import io
import re
import shutil
import subprocess

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from lxml import etree, html
from PIL import Image, ImageDraw, ImageOps

from ocrtet_client import Line, Page, Word
from ocrtet_document.export import alto, hocr
from ocrtet_document.export.searchable import searchable_pdf
from ocrtet_document.source import Source
from support.drawing import changed, document, draw, encoded, font, png, sentences
from support.pdf_writing import look_of
from support.places import need, shared

HOSTILE = ["<script>", ")", "a&b\"'", "\\(", "]]>", "𠮷"]


def hostile_page():
    boxes = [((x, 10), (x + 60, 10), (x + 60, 40), (x, 40)) for x in range(10, 490, 80)]
    words = [Word(text=t, confidence=0.9, box=box) for t, box in zip(HOSTILE, boxes, strict=True)]
    box, text = (boxes[0][0], *boxes[-1][1:3], boxes[0][3]), " ".join(HOSTILE)
    line = Line(text=text, confidence=0.9, box=box, block=0, words=words)
    return Page(number=1, width=500, height=50, dpi=72, angle=0, text=text, lines=[line])


def poppler(pdf, *flags):
    need(shutil.which("pdftotext"), "Poppler's pdftotext")
    done = subprocess.run(
        ["pdftotext", *flags, "-", "-"], input=pdf, capture_output=True, check=True
    )
    assert not done.stderr
    return done.stdout.decode()


def test_recognised_text_never_becomes_markup(tmp_path):
    page = hostile_page()
    markup = (hocr.HEAD + hocr.page_markup(page) + hocr.TAIL).encode()
    for tree in (html.fromstring(markup), etree.fromstring(markup)):
        assert tree.xpath("//*[@class='ocrx_word']/text()") == HOSTILE
    markup = (alto.HEAD + alto.page_markup(page) + alto.TAIL).encode()
    assert etree.fromstring(markup).xpath("//@CONTENT") == HOSTILE
    Image.new("L", (500, 50), 255).save(tmp_path / "page.png")
    pdf = searchable_pdf(Source(tmp_path / "page.png", None, 10**6), [page])
    assert pdfium.PdfDocument(pdf)[0].get_textpage().get_text_range().split() == HOSTILE
    assert poppler(pdf).split() == HOSTILE


def test_hocr_has_the_same_boxes_as_json(server):
    image = png("copper window", "", "", "sunset")
    words = [w for line in server.post(image).json()["pages"][0]["lines"] for w in line["words"]]
    tree = html.fromstring(server.post(image, format="hocr").content)
    assert [len(tree.find_class(kind)) for kind in ("ocr_page", "ocr_par", "ocr_line")] == [1, 2, 2]
    for span, word in zip(tree.find_class("ocrx_word"), words, strict=True):
        corners = [*np.min(word["box"], axis=0), *np.max(word["box"], axis=0)]
        assert span.get("title").startswith("bbox {} {} {} {};".format(*corners))


@pytest.mark.parametrize("query", [{}, {"mode": "detect"}])
def test_alto_is_valid(server, query):
    schema = etree.XMLSchema(file=str(shared("data/schemas/alto-4-4.xsd")))
    tree = etree.fromstring(
        server.post(document(["two words", " ", "end"], "TIFF"), format="alto", **query).content
    )
    schema.assertValid(tree)
    assert tree.xpath("//@CONTENT") == (["", ""] if query else ["two", "words", "end"])


def marked_page(target):
    """The target is red, so that its place can be found on any rendering."""
    image = draw(
        ["some words before it", "", "and some more after it"], canvas=(700, 400), at=(90, 110)
    )
    ImageDraw.Draw(image).text((300, 158), target, (200, 0, 0), font(28, target))
    return image


def as_pdf(image, rotate=0, crop=None):
    def edit(pdf):
        pdf.pages[0].Rotate = rotate
        if crop:
            pdf.pages[0].CropBox = crop

    return changed(encoded(image, "PDF", resolution=100, quality=95), edit)


def with_exif(image, orientation, undo):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encoded(image.transpose(undo), "JPEG", exif=exif, quality=95)


SOURCES = {
    "png": encoded,
    "exif 6": lambda x: with_exif(x, 6, Image.Transpose.ROTATE_90),
    "exif 7": lambda x: with_exif(x, 7, Image.Transpose.TRANSVERSE),
    "cmyk": lambda x: encoded(x.convert("CMYK"), "JPEG", quality=95),
    "rotated": lambda x: as_pdf(x.rotate(90, expand=True), rotate=90),
    "sideways and cropped": lambda x: as_pdf(x, rotate=270, crop=[40, 30, 480, 260]),
    "skewed": lambda x: as_pdf(x.rotate(4, Image.Resampling.BICUBIC, fillcolor="white")),
}


@pytest.mark.parametrize("target", ["thunder", "图书馆"])
@pytest.mark.parametrize("kind", SOURCES)
def test_a_word_is_found_at_its_place_by_pdfium_and_poppler(server, kind, target):
    source = SOURCES[kind](marked_page(target))
    pdf = server.post(source, format="pdf").content
    pixels = look_of(pdf)
    if source.startswith(b"%PDF"):
        assert (pixels == look_of(source)).all()
    else:
        shown = ImageOps.exif_transpose(Image.open(io.BytesIO(source))).convert("RGB")
        assert np.abs(pixels - shown.resize(pixels.shape[1::-1])).mean() < 3
        if source.startswith(b"\xff\xd8"):  # from its first table on, so without its metadata
            assert source[source.index(b"\xff\xdb") :] in pdf and b"Exif\0\0" not in pdf
    ys, xs = np.nonzero(pixels[..., 0] - pixels[..., 1] > 90)
    ink = [xs.min(), ys.min(), xs.max(), ys.max()]

    page = pdfium.PdfDocument(pdf)[0]
    text = page.get_textpage()
    start, count = text.search(target).get_next()
    to_pixels = page.render(scale=1).get_posconv(page).to_bitmap
    boxes = map(text.get_charbox, range(start, start + count))
    corners = [to_pixels(*box[n : n + 2]) for box in boxes for n in (0, 2)]
    assert np.abs(np.subtract([*np.min(corners, 0), *np.max(corners, 0)], ink)).max() < 11

    words = re.findall(
        r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.+?)<',
        poppler(pdf, "-bbox", "-cropbox"),
    )
    boxes = np.array([word[:4] for word in words if word[4] in target], float)
    assert "".join(word[4] for word in words if word[4] in target) == target
    assert np.abs(np.subtract([*boxes[:, :2].min(0), *boxes[:, 2:].max(0)], ink)).max() < 11


def test_the_words_of_a_skewed_page_stay_whole_in_pdfium_and_poppler(server_v6):
    lines = sentences(5, words=7)
    skewed = draw(lines).rotate(2.5, Image.Resampling.BICUBIC, True, fillcolor="white")
    pdf = server_v6.post(encoded(skewed), format="pdf").content
    words = " ".join(lines).split()
    assert pdfium.PdfDocument(pdf)[0].get_textpage().get_text_range().split() == words
    assert sorted(poppler(pdf).split()) == sorted(words)


def test_a_page_with_text_gets_no_second_layer_and_other_pages_are_kept(server):
    once = server.post(document(["first page", "second page"]), format="pdf", pages="1").content
    twice = server.post(once, format="pdf").content
    assert poppler(once).split() == ["first", "page"]
    assert poppler(twice).split() == ["first", "page", "second", "page"]
    with pikepdf.open(io.BytesIO(twice)) as pdf:
        assert pdf.check_pdf_syntax() == []


def test_a_fax_keeps_its_proportions_in_a_pdf(server):
    fax = encoded(Image.new("1", (408, 196), 1), "TIFF", compression="group3", dpi=(204, 98))
    with pikepdf.open(io.BytesIO(server.post(fax, format="pdf").content)) as pdf:
        assert [round(side) for side in pdf.pages[0].MediaBox] == [0, 0, 144, 144]
