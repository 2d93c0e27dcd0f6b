"""A PDF's embedded text is used only where it matches the rendered page."""

import string

import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pikepdf import Dictionary, Name

from ocrtet_client import InvalidOptions, Options
from ocrtet_document.pdf.embedded_text.right_to_left import Piece, in_reading_order
from ocrtet_document.text.embedded import PdfText, checksum_of
from ocrtet_ocr.preprocess import decode_page
from support.drawing import draw, png
from support.pdfs import pdf, text, with_map, with_picture

HEADING = text("Harbour Tea House", y=740)
WHITE_BOX = "q 1 g 60 690 300 30 re f Q\n"


@pytest.fixture
def read(server):
    def read(data, **query):
        reply = server.post(data, **query)
        assert reply.status_code == 200, reply.text
        return reply.json()["pages"][0]

    return read


def lines(page):
    return [(line["text"], line["source"]) for line in page["lines"]]


def test_visible_text_is_taken_exactly_with_its_boxes(read):
    data = pdf(text("¼ cup for Zoë, Il1 O0 — €1.234,50"))
    page = read(data, dpi=144)
    assert lines(page) == [("¼ cup for Zoë, Il1 O0 — €1.234,50", "pdf")] and not page["warnings"]
    (left, top), _, (_, bottom), _ = page["lines"][0]["words"][0]["box"]
    assert left == 144 and top < 2 * (792 - 700) - 16 and 2 * (792 - 700) < bottom < 196
    for query in ({"text_layer": "ignore"}, {"characters": string.ascii_letters}):
        assert {source for _, source in lines(read(data, min_confidence=0, **query))} == {"ocr"}


@pytest.mark.parametrize(
    "hidden",
    [
        text("Pay 9999 now", state="3 Tr"),
        text("Pay 9999 now", state="1 g"),
        text("Pay 9999 now") + WHITE_BOX,
        text("Pay 9999 now") + "q 0 g 60 690 300 30 re f Q",
        "q 0 g 60 690 300 30 re f Q " + text("Pay 9999 now"),
        text("Pay 9999 now", x=-400),
        "q 0 0 10 10 re W n " + text("Pay 9999 now") + "Q",
        text("Pay 9999 now", size=0.3),
        text("Pay 9999 now", y=738, size=40, state="1 g"),
    ],
    ids=["invisible", "white", "covered", "blacked out", "black on black", "off the page", "clipped", "minute", "white under text"],
)  # fmt: skip
def test_what_nobody_can_see_is_left_out(read, hidden):
    assert read(pdf(hidden + "\n" + HEADING))["text"] == "Harbour Tea House"


def test_a_corrected_amount_reads_as_it_shows(read):
    page = read(pdf(HEADING + text("Total 1,853.25") + WHITE_BOX + text("Total 7,246.75")))
    assert page["text"].split() == ["Harbour", "Tea", "House", "Total", "7,246.75"]


def test_a_blacked_out_word_goes_and_its_neighbours_stay(read):
    page = read(pdf(text("Paid to Okonkwo in March") + "q 0 g 111 696 53 15 re f Q"))
    assert page["text"].split() == ["Paid", "to", "in", "March"]


def test_text_printed_twice_for_bold_comes_once(read):
    assert lines(read(pdf(text("Final notice") + HEADING + text("Final notice", x=72.4))))[1:] == [
        ("Final notice", "pdf")
    ]


@pytest.mark.parametrize(
    "mapping",
    [
        {a: chr(ord(a) + 1) for a in string.ascii_lowercase[:-1]},
        {a: chr(0xE000 + ord(a)) for a in string.ascii_letters},
        {a: chr(0x0430 + n) for n, a in enumerate(string.ascii_lowercase)},
        {"7": "1"},
    ],
    ids=["shifted", "private", "another script", "one digit"],
)
def test_text_in_a_font_with_a_wrong_mapping_is_read_by_ocr(read, mapping):
    page = read(
        pdf(
            HEADING + text("the winter garden costs 4,758.25", font="T", size=14),
            change=with_map(mapping),
        )
    )
    assert page["text"].split()[3:] == ["the", "winter", "garden", "costs", "4,758.25"]
    assert lines(page)[0][1] == "pdf" and lines(page)[1][1] == "ocr"


def test_only_a_pasted_scan_is_read_by_ocr_and_its_old_text_layer_is_ignored(read):
    scan = draw(["copper window 4321"], canvas=(600, 100))
    content = (
        HEADING
        + "q 240 0 0 40 72 600 cm /P Do Q "
        + text("coper widow 4821", 84, 620, state="3 Tr")
    )
    assert lines(read(pdf(content, change=with_picture(scan)))) == [
        ("Harbour Tea House", "pdf"),
        ("copper window 4321", "ocr"),
    ]


def test_a_watermark_does_not_hide_the_scan_under_it(read):
    scan = draw(["copper window 4321", "basket meadow 8765"], canvas=(600, 160))
    content = text("COPY", 80, 590, 90, "B", "0.85 g") + "q /G gs 240 0 0 64 72 600 cm /P Do Q"

    def change(document):
        with_picture(scan)(document)
        document.pages[0].Resources.ExtGState = Dictionary(G=Dictionary(BM=Name.Multiply))

    found = lines(read(pdf(content, change=change)))
    assert sorted(found) == [
        ("COPY", "pdf"),
        ("basket meadow 8765", "ocr"),
        ("copper window 4321", "ocr"),
    ]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_rotated_and_cropped_page(read, turn):
    def change(document):
        document.pages[0].Rotate, document.pages[0].CropBox = turn, [40, 600, 400, 780]

    data = pdf(HEADING + text("Jasmine tea 4.50"), change=change)
    page, by_ocr = read(data), read(data, text_layer="ignore")
    assert lines(page) == [("Harbour Tea House", "pdf"), ("Jasmine tea 4.50", "pdf")]
    assert page["angle"] == by_ocr["angle"] == turn
    for ours, theirs in zip(page["lines"][1]["box"], by_ocr["lines"][1]["box"], strict=True):
        assert ours == pytest.approx(theirs, abs=12)


def test_a_filled_in_field(read):
    def change(document):
        page = document.pages[0]
        look = document.make_stream(
            text("Zoë Müller", 2, 6).encode("latin-1"),
            Subtype=Name.Form,
            BBox=[0, 0, 200, 20],
            Resources=page.Resources,
        )
        field = document.make_indirect(
            Dictionary(
                Type=Name.Annot,
                Subtype=Name.Widget,
                FT=Name.Tx,
                T="name",
                V="Zoë Müller",
                F=4,
                Rect=[130, 694, 330, 714],
                AP=Dictionary(N=look),
            )
        )
        page.Annots, document.Root.AcroForm = pikepdf.Array([field]), Dictionary(Fields=[field])

    assert lines(read(pdf(text("Name:"), change=change))) == [
        ("Name:", "pdf"),
        ("Zoë Müller", "pdf"),
    ]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>The office staff find it difficult</p>", None),
        ("<p>海港茶馆欢迎您，长门西见 with English</p>", None),
        ("<p dir=rtl>المبلغ الإجمالي 1,234.50 ريال (شامل الضريبة) لا يقبل</p>", None),
        ("<p dir=rtl>שלום עולם, מחיר 45% עבור Microsoft Word בלבד.</p>", None),
        ("<p>किताब स्थिति धर्म कार्मिक हिंदी क्षेत्र</p>", None),
        ("<p>தமிழ் கொடு মৌমাছি কোথায় ខ្មែរ កើត น้ำ ที่นี่</p>", None),
        ("<p dir=rtl>ההזמנה AB-2230 כוללת מחשב Nova Book ומדפסת.</p>", None),
        ("<p>Привет, как ваши дела сегодня</p>", None),
        ("<p style='writing-mode: vertical-rl'>春天的风吹过山谷，我们今天去图书馆看书。</p>", None),
        ("<p style='letter-spacing: 4px'>CHAPTER TWO</p>", None),
        ("<p>10<sup>3</sup> litres cost 1,234<sup>1</sup></p>", "10³ litres cost 1,234¹"),
    ],
)
def test_text_comes_as_a_person_reads_it(read, printer, markup, expected):
    page = read(
        printer(
            f"<meta charset=utf-8><body style=\"font: 16px 'DejaVu Sans', 'WenQuanYi Micro Hei'\">{markup}"
        )
    )
    assert lines(page) == [(expected or markup.partition(">")[2].removesuffix("</p>"), "pdf")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (text("CHAPTER TWO", state="3 Tc"), "CHAPTER TWO"),
        (text("10") + text("3", 85.4, 705, 8) + text("litres", 94), "10³ litres"),
    ],
    ids=["letter spacing", "superscript"],
)
def test_spaced_letters_make_one_word_and_raised_digits_stay_raised(read, content, expected):
    assert lines(read(pdf(content))) == [(expected, "pdf")]


def test_right_to_left_rows_start_at_the_right(read, printer):
    page = read(
        printer(
            "<meta charset=utf-8><table dir=rtl cellpadding=30 style='font-family: DejaVu Sans'><tr><td>ראשון<td>שני<td>שלישי</table>"
        )
    )
    assert page["text"] == "ראשון שני שלישי"


@given(
    st.lists(
        st.text("אבגד", min_size=2, max_size=5)
        | st.from_regex(r"[1-9][0-9]?(\.[0-9]{2})?%?", fullmatch=True, alphabet="0123456789.%"),
        min_size=1,
        max_size=8,
    )
)
def test_right_to_left_text_is_put_into_reading_order(words):
    words = ["שלום", *words]
    drawn = " ".join(word if word[0].isdigit() else word[::-1] for word in reversed(words))
    pieces = [Piece(character, n, n + 1, 0) for n, character in enumerate(drawn)]
    assert "".join(piece.text for piece in in_reading_order(pieces)) == " ".join(words)


def test_the_text_no_longer_counts_once_a_step_has_changed_the_pixels():
    pixels, _ = decode_page(png("some words"), Options())
    own, blacked_out = PdfText(checksum=checksum_of(pixels), lines=[]), pixels.copy()
    blacked_out[30:50, 30:60] = 0
    assert own.describes(pixels) and not own.describes(blacked_out)


def test_callers_cannot_pass_text_of_their_own(server):
    assert server.post(png("some words"), pdf_text="{}").json()["code"] == "invalid_options"
    with pytest.raises(InvalidOptions, match="gateway's"):
        decode_page(png("some words"), Options(pdf_text="nonsense"))
