"""Bills in other scripts, set by a browser and read through the service with no language named."""

import io
import re
import subprocess

import pypdfium2
import pytest
from lxml import etree
from rapidfuzz.distance import Levenshtein

from drawn.languages import WORDINGS, bill, paragraphs, picture_of, sheet
from support.drawing import CHINESE, png, sentences
from support.places import ocrtet, shared
from support.scoring import language_scores

pytestmark = pytest.mark.slow
READABLE = ["ru", "el", "ar", "hi", "th", "de"]


def page_of(server, image, **query):
    reply = server.post(image, **query)
    assert reply.status_code == 200, reply.text
    return reply.json()["pages"][0]


def likeness(page, drawn):
    printed = " ".join([*drawn.sentences, *(cell for row in drawn.table for cell in row)])
    return Levenshtein.normalized_similarity(" ".join(page["text"].split()), printed)


@pytest.mark.parametrize("tag", READABLE)
def test_a_bill_with_every_number_exact(polyglot, printer, tag):
    drawn = bill(tag, 1)
    page = page_of(polyglot, picture_of(printer(drawn.html)))
    assert [x for x in drawn.fields if x not in re.split(r"[\s%]+", page["text"])] == []
    assert likeness(page, drawn) > 0.97 and page["warnings"] == []
    assert page["lines"][0]["script"] == WORDINGS[tag].script


@pytest.mark.parametrize(
    ("tag", "degrees"), list(zip(READABLE, [180, 90, 180, 270, 90, 180], strict=True))
)
def test_a_turned_page(polyglot, printer, tag, degrees):
    drawn = bill(tag, 2)
    page = page_of(polyglot, picture_of(printer(drawn.html), degrees=degrees))
    assert page["angle"] == degrees and likeness(page, drawn) > 0.93


def test_a_page_of_many_scripts(polyglot, printer):
    lines = {
        "Please pay the invoice before the end of the month": "Latn",
        "Просим оплатить счет до конца месяца": "Cyrl",
        "يرجى دفع الفاتورة قبل نهاية الشهر": "Arab",
        "请在月底之前支付这张发票": "Hans",
        "Παρακαλούμε πληρώστε το τιμολόγιο": "Grek",
        "कृपया महीने के अंत से पहले भुगतान करें": "Deva",
        "Поставщик товара 北京机械公司 из Пекина": "Cyrl",
    }
    page = page_of(polyglot, picture_of(printer(sheet(paragraphs(lines)))))
    assert {line["text"]: line["script"] for line in page["lines"]} == lines


def test_english_and_chinese_read_as_they_do_with_nothing_else_loaded(polyglot, server):
    for image in (png(*sentences(8)), png(*CHINESE)):
        assert page_of(polyglot, image) == page_of(server, image)


def test_arabic_runs_from_the_right_in_every_format(polyglot, printer):
    drawn = bill("ar", 3)
    image = picture_of(printer(drawn.html))
    first = page_of(polyglot, image)["lines"][0]
    assert [word["text"] for word in first["words"]] == drawn.sentences[0].split()
    lefts = [word["box"][0][0] for word in first["words"]]
    assert lefts == sorted(lefts, reverse=True)
    hocr, alto = (
        etree.fromstring(polyglot.post(image, format=x).content) for x in ("hocr", "alto")
    )
    assert (
        hocr.xpath("//*[@class='ocr_line']/@dir")[0] == alto.xpath("//@BASEDIRECTION")[0] == "rtl"
    )
    assert 'dir="rtl"' in polyglot.post(image, format="html").text
    assert (
        polyglot.post(image, format="csv").text.splitlines()[0].endswith(",".join(drawn.table[0]))
    )


@pytest.mark.parametrize(
    ("tag", "phrase"), [("ar", "عبد الرحمن"), ("hi", "सुनीता कुमारी"), ("th", "สมชาย"), ("ru", "Северный ветер")]
)  # fmt: skip
def test_a_searchable_pdf_is_searched(polyglot, printer, tag, phrase):
    drawn = bill(tag, 0)
    pdf = polyglot.post(picture_of(printer(drawn.html)), format="pdf").content
    text = pypdfium2.PdfDocument(io.BytesIO(pdf))[0].get_textpage()
    poppler = subprocess.run(
        ["pdftotext", "-", "-"], input=pdf, capture_output=True
    ).stdout.decode()
    for wanted in (*phrase.split(), drawn.fields[0]):
        assert text.search(wanted).get_next() and wanted in poppler
    assert phrase in poppler


def test_persian_has_its_own_letters_and_its_digits_are_warned_of(polyglot, printer):
    drawn = bill("fa", 1)
    page = page_of(polyglot, picture_of(printer(drawn.html)))
    assert drawn.sentences[3] in page["text"]
    assert "doubtful_digits" in [warning["code"] for warning in page["warnings"]]


def test_a_named_language_skips_the_search(polyglot, printer):
    image = picture_of(printer(bill("ru").html))
    assert page_of(polyglot, image, language="Russian")["model"] == "ppocr-v5-cyrillic"
    (warning, *_) = page_of(polyglot, image, language="en")["warnings"]
    assert warning["code"] == "unsupported_language" and "language=auto" in warning["detail"]
    assert (
        "without the recogniser for Korean" in polyglot.log
    )  # it has no test copy, and there is no hub


def test_the_command_loads_the_language_that_it_is_given(polyglot, printer):
    folder = polyglot.process.cmdline()[-1]
    image = picture_of(printer(sheet(paragraphs(["Просим оплатить счет до конца месяца"]))))
    done = ocrtet("read", "-", "--language=ru", "--weights-dir", folder, input=image, text=False)
    assert done.stdout.decode().strip() == "Просим оплатить счет до конца месяца"


def test_the_shared_pages(polyglot, tmp_path):
    least = dict.fromkeys(["ja", "fr", "pl", "cs", "tr", "uk", "bg"], 99) | {
        "th": 98,
        "hi": 96,
        "fa": 88,
    }
    for tag in (*least, "he", "ko", "ta", "vi"):
        (tmp_path / tag).mkdir()
        for file in shared(f"data/languages/drawn_{tag}").iterdir():
            (tmp_path / tag / file.name).symlink_to(file)
    for tag, (accuracy, codes) in language_scores(tmp_path, polyglot).items():
        assert accuracy >= least[tag] if tag in least else "unsupported_language" in codes, tag
