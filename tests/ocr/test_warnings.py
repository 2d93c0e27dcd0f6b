"""What is left out is said, to every kind of caller, and a clean page gets no warning."""

import io
import json
import re
import zlib

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageDraw, ImageFont

from ocrtet_client import Client, PageWarning
from ocrtet_client.exports import WarningTally, export_of
from ocrtet_client.formats import FORMATS
from ocrtet_ocr.language.latin import is_cyrillic_in_disguise, unspelled_language
from ocrtet_ocr.pipeline import read_page
from support.drawing import CHINESE, changed, document, draw, encoded, sentences
from support.in_process import run_ocrtet
from support.places import need_fonts

RUSSIAN = ["Просим оплатить счёт до конца месяца", "Поставщик отгружает товар покупателю"] * 2
ARABIC = ["يرجى دفع الفاتورة قبل نهاية الشهر", "يسلم المورد البضاعة إلى المشتري"] * 2
GERMAN = [
    "Bitte überweisen Sie den Betrag für die Lieferung",
    "auf das Konto der Firma Müller und Söhne",
]
JPEG = encoded(draw(sentences(3)), "JPEG")


def written(lines):
    face, image = (
        ImageFont.truetype(need_fonts(), 28),
        Image.new("RGB", (900, 50 * len(lines) + 40), "white"),
    )
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 20 + 50 * row), line, "black", face)
    return image


def codes(page):
    return [warning["code"] for warning in page["warnings"]]


@pytest.mark.parametrize("lines", [RUSSIAN, ARABIC], ids=["Russian", "Arabic"])
def test_a_script_that_the_model_lacks(read, lines):
    (warning,) = read(written(lines))["warnings"]
    assert warning["code"] == "unsupported_language" and "--languages" in warning["detail"]
    assert warning["box"][0][1] < 40 and warning["box"][2][1] > 190


def test_one_such_line_among_english_ones(read):
    (warning,) = read(written([*sentences(5), RUSSIAN[0]]))["warnings"]
    assert warning["code"] == "unreadable_text" and 250 < warning["box"][0][1] < 290


def test_german_needs_no_flag(server):
    page = server.post(encoded(written(GERMAN))).json()["pages"][0]
    assert (page["text"], page["warnings"]) == ("\n".join(GERMAN), [])


@pytest.fixture
def v4_alone(default_model):
    """The detector, and the first recogniser with no second."""
    return default_model[0], default_model[1].quick


def test_german_points_v4_to_v6(v4_alone):
    (warning, *_) = read_page(encoded(written(GERMAN)), *v4_alone).warnings
    assert warning.code == "unsupported_language" and "--languages de" in warning.detail


def test_lost_accents_are_seen_in_the_ink_of_a_language_with_no_word_list(v4_alone):
    finnish = ["Kesäloma päättyy Hämeenlinna", "Sähkö vähennys määrä", "Eräpäivä Jyväskylä"]
    plain = [line.replace("ä", "a").replace("ö", "o") for line in finnish]
    accented, unaccented = (read_page(encoded(written(x)), *v4_alone) for x in (finnish, plain))
    pairs = zip(accented.text.split(), " ".join(finnish).split(), strict=True)
    lost = ["unreadable_text" for read, printed in pairs if read != printed]
    assert lost and [x.code for x in accented.warnings] == ["unsupported_language", *lost]
    assert not unaccented.warnings


@pytest.mark.parametrize("word", ["Müller", "Ärger", "Peña", "François", "Straße", "Казань"])
def test_v4_alone_warns_of_one_word_that_it_cannot_spell(v4_alone, word):
    image = written([*sentences(2), f"Signed by {word} on Monday"])
    (warning,) = read_page(encoded(image), *v4_alone).warnings
    (left, top), _, (right, bottom), _ = warning.box
    assert left < 200 < right and top < 135 < bottom and "--languages" in warning.detail
    assert word == "Казань" or right - left < 160


def test_english_is_taken_for_no_other_language():
    text = "The die is cast, said Mr. Los Angeles; a con man on the sur face, de facto, per se."
    assert unspelled_language([text], "abc") is None
    assert unspelled_language(GERMAN, "abc") == "German" and not unspelled_language(GERMAN, "äöüß")


def test_cyrillic_is_told_from_a_programs_names():
    assert is_cyrillic_in_disguise(["CueT Ha oIIaTy", "CeBepHbI BeTep, MocKBa", "Lenovo CyMMa"])
    assert not is_cyrillic_in_disguise(
        ["getValue(maxWidth, isOpen)", "McDonald buys an iPhone on eBay"]
    )


def test_an_unlisted_language_is_noticed_by_not_being_english():
    swedish = ["alla manniskor fodda fria lika varde rattigheter utrustade fornuft samvete"] * 2
    assert "other than English" in unspelled_language(swedish, "abc")
    assert not unspelled_language(swedish, "äåçéñ") and not unspelled_language(sentences(9), "abc")


def test_lines_under_min_confidence_are_counted_with_their_boxes(read):
    image = draw(sentences(3))
    boxes, page = [line["box"] for line in read(image)["lines"]], read(image, min_confidence=1)
    assert (page["lines"], codes(page)) == ([], ["unreadable_text"] * 3)
    assert sorted(x["box"] for x in page["warnings"]) == sorted(boxes)
    assert "min_confidence" in page["warnings"][0]["detail"] and "2345" not in str(page["warnings"])


def test_clean_pages_get_none(read):
    ruled = draw(["Total 12.50", "-" * 30, "* * * * * * * * *", "Sign here " + "_" * 20, "=" * 24])
    ImageDraw.Draw(ruled).rectangle(
        (10, 10, ruled.width - 10, ruled.height - 10), outline=0, width=2
    )
    for image in (ruled, draw(CHINESE), Image.new("L", (300, 200), 255)):
        assert read(image)["warnings"] == []


def test_they_reach_every_format_the_client_the_command_and_a_metric(server):
    def counted():
        found = re.search(
            r'warnings_total{code="damaged_image"} (\d+)', server.client.get("/metrics").text
        )
        return int(found[1]) if found else 0

    before, damaged = counted(), JPEG[:-2]
    for format in FORMATS:
        reply = server.post(damaged, format=format)
        if format == "ndjson":
            assert codes(json.loads(reply.text)) == ["damaged_image"]
        else:
            assert reply.headers["x-ocr-warnings"].removesuffix(", no_tables") == "damaged_image"
    assert counted() - before == len(FORMATS)
    assert "x-ocr-warnings" not in server.post(JPEG, format="text").headers
    with Client(server.url) as client:
        assert client.read(damaged, preview=100).pages[0].warnings[0].code == "damaged_image"
        (summary,) = client.export(damaged, "alto").warnings
    assert (summary.code, summary.pages) == ("damaged_image", [1])
    for format in ("text", "ndjson"):
        done = run_ocrtet("read", "-", "--url", server.url, "--format", format, input=damaged)
        assert done.exit_code == 0 and "2345" in done.stdout
        assert "damaged_image on page 1: The image is damaged" in done.stderr


@pytest.mark.parametrize("damage", ["jpeg cut short", "jpeg overwritten", "flate cut short"])
def test_a_damaged_scan_inside_a_pdf(server, damage):
    def spoil(pdf):
        (image,) = pdf.pages[1].get_images().values()
        data = image.read_raw_bytes()
        if damage.startswith("flate"):
            pixels = zlib.compress(np.asarray(Image.open(io.BytesIO(data))).tobytes())
            image.write(pixels[: len(pixels) // 3], filter=pikepdf.Name.FlateDecode)
        else:
            image.write(
                data[:900] if "cut" in damage else bytes(900), filter=pikepdf.Name.DCTDecode
            )

    first, second = server.post(changed(document(["first page", "second page"]), spoil)).json()[
        "pages"
    ]
    assert (first["warnings"], codes(second)) == ([], ["damaged_image"])
    assert second["warnings"][0]["box"] == [[0, 0], [639, 0], [639, 159], [0, 159]]


def test_a_steps_own_warnings_cannot_break_the_headers():
    tally = WarningTally()
    tally.add(1, [PageWarning(code=f"a\r\n中{n}", detail="b\r\n文" * 500) for n in range(99)])
    headers = tally.headers()
    assert all(x.isascii() and x.isprintable() and len(x) <= 3000 for x in headers.values())
    assert export_of(b"", headers).warnings[0].code == "a\r\n中0"
