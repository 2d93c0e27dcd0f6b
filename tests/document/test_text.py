"""The helpers that pipelines share with the exports."""

import subprocess
import sys

import pytest

from ocrtet_document.text.scripts import WORD, has_right_to_left, is_unspaced, runs_right_to_left
from ocrtet_document.text.words import update_words
from support.pdf_writing import line_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("合計１２３円", ["合", "計", "１２３", "円"]),
        ("ｺｰﾋｰ 2", ["ｺ", "ｰ", "ﾋ", "ｰ", "2"]),
        ("80㎡，ok", ["80㎡", "，", "ok"]),
        ("안녕 하세요", ["안녕", "하세요"]),
    ],
)
def test_each_cjk_character_is_a_word_and_a_full_width_number_stays_whole(text, words):
    assert WORD.findall(text) == words


def test_full_width_forms_are_set_without_spaces_and_hangul_is_not():
    assert [is_unspaced(x) for x in "茶ｺ１㈱안a1"] == [True] * 4 + [False] * 3


@pytest.mark.parametrize(
    ("text", "has_any", "has_most"),
    [("Total 12.50", False, False), ("١٢٣", False, False), ("The word שלום", True, False), ("שלום 12.50 km", True, True), ("ﺳﻼﻡ", True, True)],
)  # fmt: skip
def test_only_letters_decide_the_direction(text, has_any, has_most):
    assert (has_right_to_left(text), runs_right_to_left(text)) == (has_any, has_most)


@pytest.mark.parametrize("text", ["Mail ****", "Mail", "Mail to **** today", ""])
def test_words_follow_a_changed_text_and_keep_nothing_that_it_lost(text):
    line = line_of("Mail anna")
    assert not update_words(line, 0.5)
    line.text = text
    assert update_words(line, 0.5)
    expected = [(word, 1 if word == "Mail" else 0.5) for word in text.split()]
    assert [(word.text, word.confidence) for word in line.words] == expected


def test_what_pipelines_import_loads_no_pdf_library_and_no_server():
    code = """
import importlib, pkgutil, sys
from ocrtet_document import boxes, grouping, images, regions, text
for package in (images, text):
    for module in pkgutil.iter_modules(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
print(*{"pypdfium2", "pikepdf", "lxml", "tritonclient", "starlette"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
