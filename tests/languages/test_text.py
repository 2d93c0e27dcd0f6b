"""Tags, reading order and letters of one shape: plain functions on text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_client import InvalidOptions
from ocrtet_document.text.bidi import mirrored, reordered
from ocrtet_document.text.languages import LANGUAGES
from ocrtet_ocr.language.homoglyphs import in_one_script
from ocrtet_ocr.language.scripts import scripts_of_lines
from ocrtet_ocr.language.tags import find_language, languages_in
from ocrtet_ocr.language.variants import in_usual_forms

ARABIC_WORDS = st.text("ابتجدرسعفكلمنهو", min_size=1, max_size=6)
RUNS = st.sampled_from(
    ["1,250.00", "12/03/2025", "15%", "Lenovo", "a@b.com", "ISO 9001", "٣٤٥", "-7.44"]
)
ANYTHING = st.text("ابتabcд12٣ .,()[]-%$«»", max_size=30)


def logical(seen, **more):
    return "".join(text for _, text in reordered(seen, **more))


@given(st.lists(st.tuples(ARABIC_WORDS, RUNS), min_size=1, max_size=4), ARABIC_WORDS)
def test_numbers_and_latin_words_keep_their_own_direction(pairs, last):
    parts = [part for pair in pairs for part in pair] + [last]
    seen = " ".join([x if n % 2 else x[::-1] for n, x in enumerate(parts)][::-1])
    assert logical(seen, on_right_to_left_page=True) == " ".join(parts)


@given(ANYTHING, st.booleans())
def test_every_glyph_is_kept_once(seen, from_right):
    order = reordered(seen, from_right)
    assert sorted(index for index, _ in order) == list(range(len(seen)))
    assert all(text in (seen[index], mirrored(seen[index])) for index, text in order)


def test_brackets_open_where_the_reader_comes_to_them():
    assert logical("(" + "بدون الشحن"[::-1] + ") " + "الخصم"[::-1]) == "الخصم (بدون الشحن)"
    assert (
        logical(f"The word {'سلام'[::-1]} means (roughly) peace")
        == "The word سلام means (roughly) peace"
    )


@pytest.mark.parametrize(
    ("spelling", "tag"),
    [("RU", "ru"), ("rus", "ru"), ("Russian", "ru"), ("ch", "zh"), ("japan", "ja"), ("pt_BR", "pt"), ("zh-TW", "zh-Hant"), ("sr-Latn-RS", "sr-Latn"), (" de ", "de")],
)  # fmt: skip
def test_spellings(spelling, tag):
    assert find_language(spelling) is LANGUAGES[tag]


def test_an_unknown_language_gets_the_list():
    assert find_language("az-Arab") is None and languages_in("Auto") == []
    with pytest.raises(InvalidOptions, match=r"'klingon'.*ru \(Russian\)"):
        languages_in("de,klingon")


@pytest.mark.parametrize(
    ("read", "meant"),
    [("Мoсквa", "Москва"), ("Lеnоvо и c ним", "Lenovo и с ним"), ("Caxap", "Сахар"), ("copy", "copy"), ("век XX", "век XX"), ("код AB12", "код AB12")],
)  # fmt: skip
def test_a_word_is_in_one_script(read, meant):
    assert in_one_script(read, "Cyrl") == meant


@given(st.text("aеoоpрcсжzλοTТ1 .@", max_size=20), st.sampled_from(["Cyrl", "Grek"]))
def test_respelling_keeps_every_place(text, usual):
    respelled = in_one_script(text, usual)
    assert [x.isalpha() or x for x in respelled] == [x.isalpha() or x for x in text]


def test_a_pages_language_settles_the_forms_of_its_letters():
    assert in_usual_forms(["پيش كل ٣"], "Arab", []) == ["پیش کل ۳"]
    assert in_usual_forms(["ةیمكلا ۳"], "Arab", []) == ["ةيمكلا ٣"]
    assert in_usual_forms(["پيش كل"], "Arab", ["ug"]) == ["پيش كل"]
    assert in_usual_forms(["दु:ख है |", "नाम: a | b"], "Deva", []) == ["दुःख है ।", "नाम: a | b"]


def test_scripts():
    lines = ["Счёт Lenovo от мая", "Total", "12.50", "東京", "これは"]
    assert scripts_of_lines(lines) == ["Cyrl", "Latn", "Zyyy", "Jpan", "Jpan"]
    assert scripts_of_lines(["我们这里"]) + scripts_of_lines(["我們這裡"]) == ["Hans", "Hant"]
