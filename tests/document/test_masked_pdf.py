"""Whatever a step masked is gone from a PDF's text, pixels and every other part."""

import json

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from ocrtet_client import BadInput, PageWarning
from ocrtet_client.exports import WarningTally
from ocrtet_document.export.registry import ExportOptions, export_stored
from ocrtet_document.images.blackout import blacked_out
from ocrtet_document.source import Source
from support import pdfs
from support.drawing import changed, document, draw, encoded
from support.pdf_writing import (
    everything_in,
    line_of,
    look_of,
    opened,
    page_of,
    stored_images,
    text_in,
    written,
)

SECRET = "anna@example.org"
LINE = line_of("Mail ****************")
BOX = LINE.words[1].box
FAILED = [PageWarning(code="page_failed", detail="")]


def hide_everywhere(pdf):
    first, second = pdf.pages
    pdf.docinfo.Author = SECRET
    with pdf.open_metadata() as metadata:
        metadata["dc:title"] = SECRET
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem(SECRET, 0))
    pdf.attachments["invoice.xml"] = pikepdf.AttachedFileSpec(pdf, SECRET.encode())
    field = pdf.make_indirect(Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="Mail", V=SECRET, F=2, Rect=[0, 0, 9, 9]))  # fmt: skip
    link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], A=Dictionary(S=Name.URI, URI=f"mailto:{SECRET}"))  # fmt: skip
    second.Annots, pdf.Root.AcroForm = [field, link], Dictionary(Fields=[field])
    pdf.Root.StructTreeRoot = pdf.make_indirect(
        Dictionary(K=Dictionary(S=Name.P, ActualText=SECRET))
    )
    pdf.Root.OCProperties = Dictionary(OCGs=[pdf.make_indirect(Dictionary(Name=SECRET))], D={})
    second.Resources.XObject = Dictionary(Unused=first.as_form_xobject())
    first.Thumb, first.PieceInfo = pdf.make_stream(SECRET.encode()), Dictionary(Private=SECRET)


HIDDEN = pdfs.text(SECRET, y=300, state="3 Tr") + pdfs.text(SECRET, y=-50) + pdfs.text(SECRET, y=200, state="1 g")  # fmt: skip
LETTER = pdfs.pdf(pdfs.text("Mail") + pdfs.text(SECRET, x=107) + HIDDEN, pdfs.text("Regards") + HIDDEN, change=hide_everywhere)  # fmt: skip
PAGES = [page_of(LINE, redactions=[BOX]), page_of(line_of("Regards"), number=2, redactions=[])]


@pytest.mark.parametrize("pdfa", [False, True])
def test_nothing_in_a_born_digital_pdf_carries_the_masked_text_on(pdfa):
    assert everything_in(LETTER).count(SECRET.encode()) > 15
    pdf, warnings = written(LETTER, PAGES, tally=(tally := WarningTally()), pdfa=pdfa)
    assert b"anna" not in everything_in(pdf) and b"Helvetica" not in everything_in(pdf)
    assert [text_in(pdf, n) for n in (0, 1)] == [LINE.text, "Regards"]
    look, before = look_of(pdf), look_of(LETTER)
    assert look[80:94, 107:219].max() == 0 and np.abs(look - before)[:, :100].mean() < 0.5
    assert look[80:94, 72:95].min() < 128
    assert warnings == ["page_redrawn", "parts_left_out"]
    lost = "attachments, bookmarks, form fields, layers, links, metadata and tags"
    assert lost in tally.by_code["parts_left_out"].detail


def marked(mode="RGB"):
    """A page whose only ink is under `BOX`. Masked, it looks the same whatever that ink was."""
    images = [draw([text], 12, (612, 792), at=(110, 80)) for text in (SECRET, "")]
    return [image.convert(mode, dither=None) for image in images]


def turned(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(image.rotate(90, expand=True), "JPEG", exif=exif, quality=100)


def turned_and_cropped(image):
    def change(pdf):
        page = pdf.pages[0]
        page.contents_add(b"1 0 0 1 30 20 cm\n", prepend=True)
        page.MediaBox, page.CropBox, page.Rotate = [0, 0, 900, 700], [30, 20, 822, 632], 90

    return changed(encoded(image.rotate(90, expand=True), "PDF"), change)


KINDS = {
    "png": ("RGB", encoded),
    "palette": ("P", encoded),
    "fax": ("1", lambda image: encoded(image, "TIFF", compression="group4")),
    "jpeg": ("RGB", lambda image: encoded(image, "JPEG", quality=100)),
    "cmyk jpeg": ("CMYK", lambda image: encoded(image, "JPEG", quality=100)),
    "turned jpeg": ("RGB", turned),
    "jpeg in tiff": ("RGB", lambda image: encoded(image, "TIFF", compression="jpeg", quality=100)),
    "jpeg 2000": ("L", lambda image: encoded(image, "JPEG2000")),
    "scanned pdf": ("RGB", lambda image: encoded(image, "PDF", quality=100)),
    "pdf of an uneven size": ("1", lambda image: changed(encoded(image, "PDF"), lambda pdf: pdf.pages[0].contents_add(b"0.997 0 0 0.998 0 0 cm\n", prepend=True))),
    "turned and cropped pdf": ("1", turned_and_cropped),
}  # fmt: skip


@pytest.mark.parametrize("pdfa", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_stored_pixels_are_black_and_not_just_covered(kind, pdfa):
    mode, encode = KINDS[kind]
    pixels = []
    for image in marked(mode):
        pdf, _ = written(encode(image), PAGES[0], pdfa=pdfa)
        assert look_of(pdf)[80:94, 107:219].max() < 30 and len(stored_images(pdf)) == 1
        with opened(pdf) as file:
            stored = pikepdf.PdfImage(file.pages[0].Resources.XObject.Scan).as_pil_image()
            pixels.append(np.asarray(stored.convert("L"), int))
            assert (stored.mode == "1") >= (mode == "1")
    assert np.abs(pixels[0] - pixels[1]).max() < 8  # JPEG's own noise around the ink


def test_a_scan_with_nothing_masked_keeps_its_jpeg_only_if_all_of_it_was_seen():
    def crop(pdf):
        pdf.pages[2].CropBox = [0, 0, 200, 115.2]

    scans = changed(document(["one", "two", "three, and this was cut off"]), crop)
    sizes = [(640, 160), (640, 160), (278, 160)]
    pages = [
        page_of(size=x, number=n + 1, redactions=[BOX] * (n == 0)) for n, x in enumerate(sizes)
    ]
    kept = stored_images(written(scans, pages)[0])
    assert [image in kept for image in stored_images(scans)] == [False, True, False]


@pytest.mark.parametrize("data", [LETTER, encoded(marked()[0])], ids=["pdf", "image"])
def test_words_that_the_result_still_has_under_a_redaction_are_left_out(data):
    pdf, _ = written(data, page_of(line_of(f"Mail {SECRET} today"), redactions=[BOX]))
    assert text_in(pdf) == "Mail today"
    line = line_of(f"Mail {SECRET}")
    line.text = LINE.text  # as a step leaves it that does not touch the words
    assert text_in(written(data, page_of(line, redactions=[BOX]))[0]) == LINE.text


@pytest.mark.parametrize("pdfa", [False, True])
@pytest.mark.parametrize("first", [[], [page_of(warnings=FAILED)]], ids=["not read", "failed"])
def test_a_page_that_no_masking_step_saw_is_left_out(first, pdfa):
    pdf, _ = written(LETTER, [*first, PAGES[1]], tally=(tally := WarningTally()), pdfa=pdfa)
    assert b"anna" not in everything_in(pdf) and len(stored_images(pdf)) == 1
    assert text_in(pdf) == "Regards" and tally.by_code["page_left_out"].pages == [1]


def test_a_failed_page_of_a_tiff_is_left_out_too():
    tiff, size = document([SECRET, "two"], "TIFF"), (640, 160)
    pages = [page_of(size=size, warnings=FAILED), page_of(size=size, number=2, redactions=[])]
    pdf, warnings = written(tiff, pages)
    assert (len(stored_images(pdf)), warnings) == (1, ["page_left_out"])
    pages[1].redactions = None
    assert len(stored_images(written(tiff, pages)[0])) == 2


def test_with_no_page_read_the_original_is_not_passed_on():
    with pytest.raises(BadInput, match="No page could be read"):
        written(LETTER, page_of(warnings=FAILED, redactions=[]))
    assert written(LETTER, page_of(warnings=FAILED))[0] == LETTER  # no step masks


def test_a_pdf_in_which_the_steps_masked_nothing_is_treated_as_usual():
    pages = [page_of(line_of(x), number=n + 1, redactions=[]) for n, x in enumerate(["one", "two"])]
    data = pdfs.pdf(pdfs.text("one"), pdfs.text("two"))
    assert written(data, pages) == (data, [])


@pytest.mark.parametrize(("user", "given", "revision"), [("密码", "密码", 6), ("pw", "owner", 4), ("", None, 6)])  # fmt: skip
def test_a_masked_copy_keeps_both_passwords_and_the_permissions(user, given, revision):
    lock = pikepdf.Encryption(user=user, owner="owner", R=revision, allow=pikepdf.Permissions(print_highres=False))  # fmt: skip
    pdf, _ = written(changed(LETTER, encryption=lock), PAGES, given)
    with opened(pdf, user) as as_user, opened(pdf, "owner") as as_owner:
        assert as_user.user_password_matched and as_owner.owner_password_matched
        assert as_user.is_encrypted and not as_user.allow.print_highres
    assert b"anna" not in everything_in(pdf, user) and look_of(pdf, user)[80:94, 107:219].max() == 0


def test_a_filled_field_is_masked_or_shown_and_the_user_unit_stays():
    def fill(pdf):
        fields = [pdf.make_indirect(Dictionary(Subtype=Name.Widget, FT=Name.Tx, T=x, V=x, DA="/F 12 Tf 0 g", F=4, Rect=[107, y, 219, y + 14])) for x, y in ((SECRET, 698), ("shown", 398))]  # fmt: skip
        pdf.pages[0].Annots, pdf.pages[0].UserUnit = fields, 2
        pdf.Root.AcroForm = Dictionary(
            Fields=fields, DR=pdf.pages[0].Resources, NeedAppearances=True
        )

    pdf, _ = written(pdfs.pdf("", change=fill), PAGES[0])
    look = look_of(pdf)
    assert b"anna" not in everything_in(pdf) and look[80:94, 107:219].max() == 0
    assert look[380:394, 107:150].min() < 128 and look[380:394, 170:219].min() == 255
    with opened(pdf) as file:
        assert file.pages[0].UserUnit == 2


def test_export_carries_the_redactions_of_a_stored_result(tmp_path):
    (result := tmp_path / "result").write_text(
        json.dumps({"pages": [x.model_dump() for x in PAGES]})
    )
    (file := tmp_path / "file").write_bytes(LETTER)
    pdf, _ = export_stored(result, Source(file, None, 10**7), ExportOptions(format="pdf"), 10)
    assert b"anna" not in everything_in(pdf) and text_in(pdf) == LINE.text


@pytest.mark.parametrize("side", [50, 612, 3000])
def test_a_slanted_box_is_covered_at_any_size_and_the_picture_is_not_changed(side):
    box = line_of("x" * 30, 200, 200, degrees=20).box
    picture = np.full((round(side * 792 / 612), side, 3), 255, np.uint8)
    pixels = blacked_out(picture, page_of(redactions=[box]))
    for x, y in np.int32(np.multiply([*box, np.mean(box, axis=0)], side / 612)):
        assert not pixels[y, x].any()
    assert pixels.mean() > 240 and picture.all()
