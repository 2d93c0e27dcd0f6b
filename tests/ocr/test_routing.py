"""Which recognisers a page asks for, and what comes of it, with no language named."""

from functools import cache, partial

import pytest
from PIL import Image, ImageDraw, ImageFont

from ocrtet import StepContext
from ocrtet_client import Options, SetupError, Unavailable
from ocrtet_document.text.languages import LANGUAGES
from ocrtet_ocr.language.latin import has_small_capitals
from ocrtet_ocr.networks.profiles import profile_for_script
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize import Reader
from ocrtet_ocr.recognize.engine.on_demand import OnDemandReader
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import recognizer_for
from ocrtet_server.weights.prepare import prepared
from support.drawing import CHINESE, draw, encoded
from support.places import language_weights, need_fonts

ENGLISH = ["Please pay the invoice before Monday", "Total amount due 1,284.50"]
TAGS = ["ar", "hi", "el", "ko", "ru", "th"]


def written(*lines, font="DejaVuSans.ttf"):
    face = ImageFont.truetype(next(need_fonts().parents[1].rglob(font)), 28)
    image = Image.new("RGB", (700, 50 * len(lines) + 40), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 20 + 50 * row), line, "black", face)
    return image


def missing(tag):
    raise SetupError(f"The hub has no file for {tag}.")


def read_with(model, image, open=missing, **options):
    """The page, and the languages whose recognisers it asked for, in order."""
    asked = []
    others = [
        OnDemandReader(
            tag,
            profile_for_script(LANGUAGES[tag].script),
            partial(lambda tag: asked.append(tag) or open(tag), tag),
        )
        for tag in TAGS
    ]
    return read_page(encoded(image), *model, Options(**options), others), asked


@pytest.fixture(scope="module")
def real(weights, tmp_path_factory):
    config = WeightsConfig(weights_dir=language_weights(tmp_path_factory.mktemp("scripts")))

    @cache
    def open(tag):
        name = missing(tag) if tag == "ko" else recognizer_for(LANGUAGES[tag])
        return Reader.open(StepContext({f"{name}_weights": str(prepared(name, config))}), name)

    return open


def test_latin_and_chinese_ask_for_no_other_recogniser(default_model):
    image = written(ENGLISH[0], "Jürgen Müller zahlt 10,00 € für Äpfel", "McKay sells on eBay", "*" * 30, "Card ########4577", ENGLISH[1])  # fmt: skip
    image.paste(image.crop((0, 265, 700, 315)).rotate(180), (0, 265))
    for page in (image, draw(CHINESE[:2])):
        assert read_with(default_model, page)[1] == []


@pytest.mark.parametrize(
    ("tag", "line"),
    [("ru", "Signed by Иван Петров"), ("el", "Θεσσαλονίκη"), ("ar", "يرجى دفع الفاتورة")],
    ids=["ru", "el", "ar"],
)
def test_the_likeliest_is_asked_for_first_and_its_absence_is_explained(default_model, tag, line):
    page, asked = read_with(default_model, written(*ENGLISH, ENGLISH[0], line))
    (warning,) = [x for x in page.warnings if f"The hub has no file for {tag}." in x.detail]
    assert asked[0] == tag and len(asked) == len(set(asked)) and warning.box[0][1] > 150
    assert warning.code == "unsupported_language"


def test_a_named_language_that_cannot_be_had_is_refused(default_model):
    with pytest.raises(Unavailable, match="no file for ru"):
        read_with(default_model, written("Москва"), language="ru")


def test_small_capitals_show_cyrillic_and_names_do_not():
    assert all(map(has_small_capitals, ["MocKBa", "PaMa", "Ka3aHb", "Mopo30B"]))
    assert not any(map(has_small_capitals, ["McKay", "eBay", "NoteBook", "Moreno", "kWh"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    ["Казань", "Customer: Елена Кузнецова", "Марк Захаров", "Москва", "Signed by Сумма on Monday"],
)
def test_one_russian_name_on_an_english_page(default_model, real, line):
    page, asked = read_with(default_model, written(*ENGLISH, line), real)
    assert [x.text for x in page.lines] == [*ENGLISH, line]
    assert asked[0] == "ru" and set(asked) <= {"ru", "el"} and not page.warnings


@pytest.mark.slow
def test_a_lone_word_keeps_its_script(default_model, real):
    lines = ["Просим оплатить счет до конца месяца", "Рама", "Вата", "Puma", "Canon"]
    page, asked = read_with(default_model, written(*lines), real)
    assert ([x.text for x in page.lines], asked) == (lines, ["ru"])


@pytest.mark.slow
def test_thai_digits_and_european_ones_stay_as_printed(default_model, real):
    lines = ["กรุณาชำระเงินภายในสิ้นเดือน", "วันที่ ๑๒ มีนาคม ๒๕๖๘", "รวมเป็นเงิน ๕๐ บาท", "ราคา"]
    image = written(*lines, font="NotoSerifThai-Regular.ttf")
    image.paste(written("1,250.90").crop((25, 10, 200, 60)), (100, 165))
    page, _ = read_with(default_model, image, real)
    assert page.text.split() == " ".join([*lines, "1,250.90"]).split()
