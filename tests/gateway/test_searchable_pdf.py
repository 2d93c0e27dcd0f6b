"""What an archive asks of a searchable PDF. The writer is called directly, with no reading."""

import io
import math
import os
import random
import subprocess

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageFilter

from ocrtet_client import BadInput, Line, Page, PageWarning, Word
from ocrtet_client.exports import WarningTally
from ocrtet_gateway.documents.pages import indexed
from ocrtet_gateway.documents.source import Source, in_memory_file
from ocrtet_gateway.formats.options import PdfOptions
from ocrtet_gateway.formats.searchable import searchable_pdf
from support import pdfs
from support.drawing import changed, document, draw, encoded, sentences
from support.places import shared, tool

SCAN = draw(sentences(12), canvas=(900, 700))
NOISE = np.random.default_rng(0).integers(0, 60, (700, 900, 3), np.uint8)
PHOTO = Image.fromarray(np.asarray(SCAN) // 4 * 3 + NOISE).filter(ImageFilter.GaussianBlur(1))
BILEVEL = SCAN.convert("1", dither=None)


def line_of(text, x=72, y=80, height=14, degrees=0):
    turn = math.radians(degrees)
    matrix = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])

    def box(start, end):
        left, right = (x + 0.5 * height * n for n in (start, end))
        corners = [(left, y), (right, y), (right, y + height), (left, y + height)]
        return (corners @ matrix).round().astype(int).tolist()

    starts = np.cumsum([0, *(len(word) + 1 for word in text.split())])
    words = [Word(text=w, confidence=1, box=box(n, n + len(w))) for w, n in zip(text.split(), starts, strict=False)]  # fmt: skip
    return Line(text=text, confidence=1, box=box(0, len(text)), block=0, words=words)


def page_of(*lines, size=(612, 792), **more):
    facts = {"number": 1, "dpi": 72, "angle": 0, "text": "", **more}
    return Page(width=size[0], height=size[1], lines=list(lines), **facts)


def written(data, page, password=None, **options):
    """The PDF, and the codes of its warnings."""
    with in_memory_file() as path:
        path.write_bytes(data)
        source, tally = indexed(Source(path, password, 10**8)), WarningTally()
        return searchable_pdf(source, [page], PdfOptions(**options), tally), list(tally.by_code)


def text_in(pdf, index=0):
    return " ".join(pdfium.PdfDocument(pdf)[index].get_textpage().get_text_range().split())


def look_of(pdf, password=None):
    return np.asarray(pdfium.PdfDocument(pdf, password)[0].render().to_pil().convert("RGB"), int)


def in_form(document):
    page = document.pages[0]
    name = page.add_resource(page.as_form_xobject(), pikepdf.Name.XObject)
    form = page.Resources.XObject[name]
    form.write(form.read_bytes())
    page.Contents = document.make_stream(f"{name} Do".encode())


OLD_LAYERS = {
    "invisible": pdfs.pdf(pdfs.text("Total 99.00", state="3 Tr")),
    "in a form": pdfs.pdf(pdfs.text("Total 99.00", state="3 Tr"), change=in_form),
    "under the scan": pdfs.pdf(pdfs.text("Total 99.00") + "612 0 0 792 0 0 cm /P Do", change=pdfs.with_picture(SCAN)),
}  # fmt: skip


@pytest.mark.parametrize("kind", OLD_LAYERS)
def test_a_wrong_layer_is_replaced_and_a_right_one_is_left(kind):
    old = OLD_LAYERS[kind]
    pdf, warnings = written(old, page_of(line_of("Total 98.00")))
    assert (text_in(pdf), warnings) == ("Total 98.00", ["text_layer_replaced"])
    assert (look_of(pdf) == look_of(old)).all()
    assert written(old, page_of(line_of("Total 99.00"))) == (old, [])
    assert written(pdf, page_of(line_of("Total 98.00"))) == (pdf, [])


def test_painted_text_beside_a_wrong_layer_stays_and_is_not_doubled():
    old = pdfs.pdf(pdfs.text("Total 99.00", state="3 Tr") + pdfs.text("Page 7", y=100))
    pdf, _ = written(old, page_of(line_of("Total 98.00"), line_of("Page 7", y=680)))
    assert sorted(text_in(pdf).split()) == ["7", "98.00", "Page", "Total"]
    assert (look_of(pdf) == look_of(old)).all()


def test_a_layer_in_a_script_that_we_cannot_read_is_left():
    warning = PageWarning(code="unsupported_language", detail="")
    old = OLD_LAYERS["invisible"]
    assert written(old, page_of(line_of("scraps of it"), warnings=[warning])) == (old, [])


def test_through_the_service(server_v6):
    broken = pdfs.pdf(pdfs.text("Payment 1,234.00 received", font="T"), change=pdfs.with_map(dict(zip("Payment123", "Xqzwvkj789", strict=True))))  # fmt: skip
    assert "Payment 1,234.00 received" in text_in(server_v6.post(broken, format="pdf").content)
    sound = pdfs.pdf(pdfs.text("Payment received"))
    assert server_v6.post(sound, format="pdf").content == sound
    reply = server_v6.post(shared("data/reported/bad_layer.pdf").read_bytes(), format="pdf")
    assert text_in(reply.content).startswith("4596 winter station market 4278 summer")
    assert reply.headers["X-OCR-Warnings"] == "text_layer_replaced"


def test_a_signed_pdf_is_returned_as_it_is_or_with_a_warning():
    def sign(document):
        value = pikepdf.Dictionary(Type=pikepdf.Name.Sig, ByteRange=[0, 1, 2, 3], Contents=b"x")
        field = document.make_indirect(pikepdf.Dictionary(FT=pikepdf.Name.Sig, T="Signed", V=value))
        document.Root.AcroForm = pikepdf.Dictionary(Fields=[field], SigFlags=3)

    signed = pdfs.pdf(pdfs.text("Total 99.00"), change=sign)
    assert written(signed, page_of(line_of("Total 99.00"))) == (signed, [])
    assert written(signed, page_of(line_of("a stamp", y=400)))[1] == ["signature_broken"]


IMAGES = {
    "group 4": encoded(BILEVEL, "TIFF", compression="group4", strip_size=4000),
    "group 3": encoded(BILEVEL, "TIFF", compression="group3"),
    "jpeg in tiff": encoded(PHOTO, "TIFF", compression="jpeg"),
    "ycbcr in tiff": encoded(PHOTO.convert("YCbCr"), "TIFF", compression="jpeg"),
    "grey jpeg in tiff": encoded(PHOTO.convert("L"), "TIFF", compression="jpeg"),
    "jpeg 2000": encoded(PHOTO, "JPEG2000", quality_layers=[30]),
    "png": encoded(PHOTO),
    "palette": encoded(PHOTO.quantize(200)),
    "cmyk": encoded(PHOTO.convert("CMYK"), "JPEG"),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_a_picture_keeps_its_size_and_its_look(kind):
    pdf, _ = written(IMAGES[kind], page_of(line_of("some words"), size=SCAN.size))
    assert len(pdf) < 1.25 * len(IMAGES[kind]) + 4000  # each JPEG strip repeats its tables
    assert np.abs(look_of(pdf) - Image.open(io.BytesIO(IMAGES[kind])).convert("RGB")).mean() < (9 if kind == "cmyk" else 1)  # fmt: skip


@pytest.mark.parametrize("format", ["WEBP", "HEIF"])
def test_jpeg_may_be_chosen_where_pdf_lacks_the_compression(format):
    image, page = encoded(PHOTO, format), page_of(size=SCAN.size)
    (whole, _), (small, _) = written(image, page), written(image, page, jpeg_quality=75)
    assert (look_of(whole) == np.asarray(Image.open(io.BytesIO(image)))).all()
    assert len(small) < len(whole) / 4 and np.abs(look_of(small) - look_of(whole)).mean() < 4


@pytest.mark.parametrize("as_pdf", [False, True])
@pytest.mark.parametrize("angle", [90, 180, 270])
def test_upright(angle, as_pdf):
    turned = SCAN.rotate(-angle, expand=True)
    data = encoded(turned)
    if as_pdf:  # whose own /Rotate counts too
        stored = encoded(turned.rotate(90, expand=True), "PDF", quality=95)
        data = changed(stored, lambda pdf: pdf.pages[0].rotate(90, relative=False))
    pdf, _ = written(data, page_of(line_of("word"), size=turned.size, angle=angle), upright=True)
    assert np.abs(look_of(pdf) - SCAN).mean() < 2


@pytest.mark.parametrize("degrees", [-4, -1, 0.5, 2, 4])
def test_on_a_skewed_scan_phrases_are_found_across_line_ends_and_lit_in_place(degrees):
    chance = random.Random(1)
    texts = [" ".join("".join(chance.choices("abcdefgh", k=6)) for _ in range(n)) for n in (10, 10, 3, 10, 10)]  # fmt: skip
    lines = [line_of(text, 200, 300 + 40 * n, 34, degrees) for n, text in enumerate(texts)]
    pdf, _ = written(encoded(Image.new("1", (1700, 900), 1)), page_of(*lines, size=(1700, 900)))
    plain = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    assert text_in(pdf) == " ".join(plain.stdout.decode().split()) == " ".join(texts)
    text = pdfium.PdfDocument(pdf)[0].get_textpage()
    assert text.search(f"{texts[0][-6:]} {texts[1][:6]}").get_next()
    for word in (lines[0].words[-1], lines[2].words[0]):
        _, bottom, _, top = text.get_charbox(text.search(word.text).get_next()[0])
        assert 900 - (bottom + top) / 2 == pytest.approx(np.mean(word.box, axis=0)[1], abs=6)


def test_pdfa_passes_verapdf_and_looks_the_same(tmp_path):
    home = tool("verapdf")
    locked = changed(document(["a scan"]), encryption=pikepdf.Encryption(user="pw"))
    turned = pdfs.pdf(
        pdfs.text("Total 98.00"), change=lambda pdf: pdf.pages[0].rotate(90, relative=False)
    )
    sources = {name: (data, []) for name, data in IMAGES.items()} | {
        "scan": (encoded(SCAN, "PDF", title="Счёт"), []),
        "old layer": (OLD_LAYERS["invisible"], []),
        "locked": (locked, ["parts_left_out"]),
        "born digital": (pdfs.pdf(pdfs.text("Total 98.00")), ["page_redrawn"]),
        "turned": (turned, ["page_redrawn"]),
    }
    for name, (data, expected) in sources.items():
        is_pdf, password = data.startswith(b"%PDF"), "pw" if name == "locked" else None
        look = look_of(data, password) if is_pdf else np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))  # fmt: skip
        page = page_of(line_of("Total 98.00 图书"), size=look.shape[1::-1])
        pdf, warnings = written(data, page, password, pdfa=True)
        assert (text_in(pdf), warnings) == ("Total 98.00 图书", expected), name
        assert np.abs(look_of(pdf)[: len(look), : look.shape[1]] - look).mean() < 1, name
        (tmp_path / f"{name}.pdf").write_bytes(pdf)
    again, warnings = written(pdf, page_of(line_of("a stamp", y=400), size=(792, 612)), pdfa=True)
    assert not warnings and "Total" in text_in(again)
    (tmp_path / "again.pdf").write_bytes(again)
    (tmp_path / "control.pdf").write_bytes(written(IMAGES["png"], page_of(size=SCAN.size))[0])
    env = os.environ | {"PATH": f"{home}/bin:{os.environ['PATH']}", "HOME": str(tmp_path)}
    command = [home / "bin/verapdf", "--flavour", "2b", "--format", "text", "-v", *tmp_path.glob("*.pdf")]  # fmt: skip
    report = subprocess.run(command, env=env, capture_output=True, text=True).stdout
    assert report.count("PASS /") == len(sources) + 1 and f"FAIL {tmp_path}/control" in report, (
        report
    )


def test_pdfa_does_not_drop_the_text_of_a_page_that_was_not_read():
    with pytest.raises(BadInput, match="Page 2 has text"):
        written(pdfs.pdf(pdfs.text("one"), pdfs.text("two")), page_of(line_of("one")), pdfa=True)
