"""Searchable PDF: old text layers, signatures and pictures. Most results here are made up."""

import io
import random
import subprocess

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageFilter

from ocrtet_client import BadInput, Client, PageWarning, SignedDocument
from ocrtet_document.export.stored import stored_pages
from support import pdfs
from support.drawing import changed, document, draw, encoded, sentences
from support.in_process import run_ocrtet
from support.pdf_writing import (
    line_of,
    look_of,
    page_of,
    standards_met,
    stored_images,
    text_in,
    written,
)
from support.places import shared

SCAN = draw(sentences(12), canvas=(900, 700))
NOISE = np.random.default_rng(0).integers(0, 60, (700, 900, 3), np.uint8)
PHOTO = Image.fromarray(np.asarray(SCAN) // 4 * 3 + NOISE).filter(ImageFilter.GaussianBlur(1))
BILEVEL = SCAN.convert("1", dither=None)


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
    pdf, warnings = written(old, page_of(line_of("Gross 98.00")))
    assert (text_in(pdf), warnings) == ("Gross 98.00", ["text_layer_replaced"])
    assert (look_of(pdf) == look_of(old)).all()
    assert written(old, page_of(line_of("Total 99.00"))) == (old, [])
    assert written(pdf, page_of(line_of("Gross 98.00"))) == (pdf, [])


CORRECTED = ["Dear Anna Meyer", "the total is 99.00", "payable in March"]


def layer_of(texts):
    return pdfs.pdf(
        "".join(pdfs.text(x, y=700 - 20 * n, state="3 Tr") for n, x in enumerate(texts))
    )


def reading_of(*texts):
    return page_of(*(line_of(text, y=80 + 20 * n) for n, text in enumerate(texts)))


@pytest.mark.parametrize("pdfa", [False, True])
def test_a_layer_that_is_mostly_right_keeps_its_own_words_and_gains_a_missing_line(pdfa):
    old, misread = layer_of(CORRECTED), ["Dear Anna Mayer", "the total is 98.00", CORRECTED[2]]
    pdf, warnings = written(old, reading_of(*misread), pdfa=pdfa)
    assert (text_in(pdf), warnings, pdf == old) == (" ".join(CORRECTED), [], not pdfa)
    pdf, warnings = written(old, reading_of(*misread, "kind regards"), pdfa=pdfa)
    assert sorted(text_in(pdf).split()) == sorted(" ".join([*CORRECTED, "kind regards"]).split())


def test_a_layer_is_not_replaced_for_its_only_word_or_by_far_less_text():
    old = layer_of(["Meyer"])
    assert written(old, reading_of("Mayer")) == (old, [])
    pdf, warnings = written(layer_of(CORRECTED * 3), reading_of("Oeor Arma"))
    assert [text_in(pdf).count(text) for text in CORRECTED] == [3, 3, 3] and not warnings


@pytest.mark.parametrize("pdfa", [False, True])
@pytest.mark.parametrize("text", ["the total is 97.50", "the total", ""])
def test_a_callers_correction_replaces_that_line_of_the_old_layer_and_no_other(text, pdfa):
    page = reading_of("Dear Anna Mayer", "the total is 98.00", CORRECTED[2])
    page.lines[1].text = text
    (page,) = stored_pages(page.model_dump_json().encode(), 1)
    pdf, _ = written(layer_of(CORRECTED), page, pdfa=pdfa)
    assert text_in(pdf).split() == f"{CORRECTED[0]} {text} {CORRECTED[2]}".split()


@pytest.mark.parametrize(
    ("read", "is_added"),
    [
        ([("Q", 1)], False),
        ([("□", 0.9)] * 9, False),
        ([("f y in", 0.99)], False),
        ([("OYO", 0.82)], False),
        ([("Calendlly", 0.97)], False),  # the logo of a name that the page has
        ([("APPROVED", 0.99)], True),
        ([("1,234.01", 0.99)], True),  # nearly the same amount is another amount
        ([("a pasted note in poor handwriting of words", 0.8)], True),
    ],
)
def test_a_born_digital_pdf_changes_for_writing_in_a_picture_and_not_for_an_icon(read, is_added):
    old = pdfs.pdf(pdfs.text("Calendly 1,234.00"), "")
    own = line_of("Calendly 1,234.00", source="pdf")
    lines = [line_of(text, y=300 + 20 * n, confidence=x) for n, (text, x) in enumerate(read)]
    pdf, _ = written(old, page_of(own, *lines))
    assert read[0][0] in text_in(pdf) if is_added else pdf == old
    if not is_added and read[0][0] != "Calendlly":
        assert written(old, [page_of(own), page_of(*lines, number=2)])[0] == old


def test_a_scan_gains_even_one_character_and_a_misreading_of_painted_text_changes_nothing():
    assert text_in(written(pdfs.pdf(""), page_of(line_of("7")))[0]) == "7"
    old = pdfs.pdf(pdfs.text("Dear Anna Meyer"))
    assert written(old, page_of(line_of("Dear Anna Mayer"))) == (old, [])


def test_painted_text_beside_a_wrong_layer_stays_and_is_not_doubled():
    old = pdfs.pdf(pdfs.text("Total 99.00", state="3 Tr") + pdfs.text("Page 7", y=100))
    pdf, _ = written(old, page_of(line_of("Gross 98.00"), line_of("Page 7", y=680)))
    assert sorted(text_in(pdf).split()) == ["7", "98.00", "Gross", "Page"]
    assert (look_of(pdf) == look_of(old)).all()


def test_a_layer_in_a_script_that_we_cannot_read_is_left():
    warning = PageWarning(code="unsupported_language", detail="")
    old = OLD_LAYERS["invisible"]
    assert written(old, page_of(line_of("scraps of it"), warnings=[warning])) == (old, [])


WRONGLY_MAPPED = pdfs.pdf(pdfs.text("Payment 1,234.00 received", font="T"), change=pdfs.with_map(dict(zip("Payment123", "Xqzwvkj789", strict=True))))  # fmt: skip


def test_words_in_a_wrongly_mapped_font_become_searchable_and_a_good_pdf_is_unchanged(server):
    found = text_in(server.post(WRONGLY_MAPPED, format="pdf").content).split()
    assert {"Payment", "1,234.00", "received"} <= set(found)
    good = pdfs.pdf(pdfs.text("Payment received"))
    assert server.post(good, format="pdf").content == good


def test_a_phrase_in_a_wrongly_mapped_font_becomes_searchable(server_v6):
    """pdfium sorts a line's old and new words by place, so this depends on the model's boxes."""
    pdf = server_v6.post(WRONGLY_MAPPED, format="pdf").content
    assert "Payment 1,234.00 received" in text_in(pdf)


def test_a_wrong_layer_over_a_real_scan_is_replaced(server):
    reply = server.post(shared("data/reported/bad_layer.pdf").read_bytes(), format="pdf")
    assert text_in(reply.content).startswith("4596 winter station market 4278 summer")
    assert reply.headers["X-OCR-Warnings"] == "text_layer_replaced"


def test_damaged_tags_or_fonts_do_not_keep_a_page_from_gaining_text():
    def damage(pdf):
        tree = pikepdf.Dictionary(Nums=["no number", 1, 2])
        pdf.Root.StructTreeRoot = pdf.make_indirect(pikepdf.Dictionary(ParentTree=tree))
        pdf.pages[0].StructParents, pdf.pages[0].Resources.Font = 0, 5

    assert text_in(written(pdfs.pdf("", change=damage), page_of(line_of("word")))[0]) == "word"


@pytest.mark.parametrize("pdfa", [False, True])
def test_a_skewed_layer_that_is_written_again_keeps_its_order(pdfa):
    lines = [line_of(text, 72, 80 + 16 * n, degrees=4) for n, text in enumerate(sentences(6, 8))]
    old, _ = written(pdfs.pdf(""), page_of(*lines))
    lines[2].text, lines[2].extras = "typed by hand", {"edited": True}
    assert text_in(written(old, page_of(*lines), pdfa=pdfa)[0]) == " ".join(x.text for x in lines)


SIGNED = pdfs.pdf(pdfs.text("Total 99.00"), change=pdfs.sign)


@pytest.mark.parametrize(
    ("more", "facts", "options"),
    [
        ([line_of("a stamp", y=400)], {}, {}),
        ([], {}, {"pdfa": True}),
        ([], {"angle": 180}, {"upright": True}),
        ([], {"redactions": [line_of("Total").box]}, {}),
    ],
)
def test_a_signed_pdf_that_would_change_is_refused_or_loses_its_signature(more, facts, options):
    own = line_of("Total 99.00", source="pdf")
    assert written(SIGNED, page_of(own, line_of("Q", y=400)), break_signature=True) == (SIGNED, [])
    with pytest.raises(SignedDocument, match="break_signature=true"):
        written(SIGNED, page_of(own, *more, **facts), **options)
    pdf, warnings = written(SIGNED, page_of(own, *more, **facts), break_signature=True, **options)
    assert "signature_broken" in warnings and b"/ByteRange" in SIGNED
    assert not any(key in pdf for key in (b"/ByteRange", b"/Sig", b"/Perms", b"/Widget"))
    look = look_of(pdf)[::-1, ::-1] if "upright" in options else look_of(pdf)
    assert look[725:740, 55:145].max() == 0  # what the signature showed


def test_a_signed_scan_through_the_service_and_the_command(server, tmp_path, monkeypatch):
    signed = changed(document(["a signed scan"]), pdfs.sign)
    before = server.metric("pages_total")
    assert server.post(signed, format="pdf", pdfa=True).json()["code"] == "signed_document"
    assert server.metric("pages_total") == before
    assert server.post(signed, format="pdf").status_code == 422
    assert "signed scan" in text_in(server.post(signed, format="pdf", break_signature=True).content)
    with Client(server.url) as client:
        result = client.read(signed)
        with pytest.raises(SignedDocument):
            client.export(result, "pdf", file=signed)
        assert "signed scan" in text_in(bytes(client.export(result, "pdf", file=signed, break_signature=True)))  # fmt: skip
    (tmp_path / "a.pdf").write_bytes(signed)
    monkeypatch.chdir(tmp_path)
    command = "read", "a.pdf", "--out=out", "--format=pdf", "--url", server.url
    refused = run_ocrtet(*command)
    assert refused.exit_code == 1 and "--break-signature" in refused.stderr
    assert run_ocrtet(*command, "--break-signature").exit_code == 0
    assert "signed scan" in text_in((tmp_path / "out/a.pdf.pdf").read_bytes())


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


def segment(kind, content):
    return bytes([0xFF, kind]) + (len(content) + 2).to_bytes(2, "big") + content


@pytest.mark.parametrize("how", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"keep_rgb": True}])  # fmt: skip
def test_a_jpeg_loses_its_metadata_and_keeps_its_coded_pixels(how):
    exif = Image.Exif()
    exif[0x0112] = 6  # the orientation, which must still be heeded
    exif.get_ifd(0x8825)[0x12] = "private place"
    bare, thumbnail = encoded(PHOTO, "JPEG", **how), encoded(SCAN.resize((9, 7)), "JPEG", comment="private")  # fmt: skip
    jpeg = encoded(PHOTO, "JPEG", exif=exif, xmp=b"private XMP", comment="private note", **how)
    last_scan = jpeg.rindex(b"\xff\xda")
    inserted = segment(0xED, b"Photoshop 3.0\0private IPTC") + segment(0xE0, b"JFXX\0\x10" + thumbnail)  # fmt: skip
    jpeg = jpeg[:last_scan] + inserted + jpeg[last_scan:] + thumbnail + b"private video"
    pdf, _ = written(jpeg, page_of(size=SCAN.size[::-1]))
    assert stored_images(pdf) == [bare] and b"private" not in pdf
    assert np.abs(look_of(pdf) - PHOTO.rotate(-90, expand=True)).mean() < 4


def test_a_jpeg_2000_loses_its_metadata():
    image = encoded(PHOTO, "JPEG2000", quality_layers=[30], comment="private note")
    pdf, _ = written(image + b"\0\0\0\x13xml private XMP", page_of(size=SCAN.size))
    assert b"private" in image and b"private" not in pdf and image[-1000:] in pdf
    assert np.abs(look_of(pdf) - Image.open(io.BytesIO(image))).mean() < 1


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
def test_on_a_skewed_scan_phrases_are_found_across_line_ends_and_highlighted_in_place(degrees):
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


@pytest.fixture(scope="module")
def as_pdfa():
    """For each kind of file: its look, the warnings that it should get, its PDF/A and those it got."""
    results = {}
    locked = changed(document(["a scan"]), encryption=pikepdf.Encryption(user="pw"))
    turned = pdfs.pdf(
        pdfs.text("Total 98.00"), change=lambda pdf: pdf.pages[0].rotate(90, relative=False)
    )
    sources = {name: (data, []) for name, data in IMAGES.items()} | {
        "scan": (encoded(SCAN, "PDF", title="Счёт"), []),
        "old layer": (OLD_LAYERS["invisible"], ["text_layer_replaced"]),
        "locked": (locked, ["parts_left_out"]),
        "born digital": (pdfs.pdf(pdfs.text("Total 98.00")), ["page_redrawn"]),
        "turned": (turned, ["page_redrawn"]),
    }
    for name, (data, expected) in sources.items():
        is_pdf, password = data.startswith(b"%PDF"), "pw" if name == "locked" else None
        look = look_of(data, password) if is_pdf else np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))  # fmt: skip
        page = page_of(line_of("Total 98.00 图书"), size=look.shape[1::-1])
        results[name] = look, expected, *written(data, page, password, pdfa=True)
    return results


def with_a_stamp(as_pdfa):
    page = page_of(line_of("a stamp", y=400), size=(792, 612))
    return written(as_pdfa["turned"][2], page, pdfa=True)


def test_pdfa_looks_the_same_and_can_gain_more_text(as_pdfa):
    for name, (look, expected, pdf, warnings) in as_pdfa.items():
        assert (text_in(pdf), warnings) == ("Total 98.00 图书", expected), name
        assert np.abs(look_of(pdf)[: len(look), : look.shape[1]] - look).mean() < 1, name
    again, warnings = with_a_stamp(as_pdfa)
    assert not warnings and "Total" in text_in(again)


@pytest.mark.slow
def test_pdfa_passes_verapdf(as_pdfa, tmp_path):
    files = {name: result[2] for name, result in as_pdfa.items()}
    files["again"] = with_a_stamp(as_pdfa)[0]
    control = written(IMAGES["png"], page_of(size=SCAN.size))[0]
    met, report = standards_met(files | {"control": control}, tmp_path)
    assert met == {name: {"2b"} for name in files} | {"control": set()}, report


def test_pdfa_does_not_drop_the_text_of_a_page_that_was_not_read():
    with pytest.raises(BadInput, match="Page 2 has text"):
        written(pdfs.pdf(pdfs.text("one"), pdfs.text("two")), page_of(line_of("one")), pdfa=True)
