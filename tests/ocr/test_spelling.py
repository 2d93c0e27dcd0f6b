"""The word list, on columns whose doubts are known."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_ocr.language.spelling import is_english, is_settled, respelled
from ocrtet_ocr.readings import COLUMN, LETTERS
from ocrtet_ocr.recognize.ctc import decode

ALPHABET = LETTERS + "0123456789é."
LATIN = ["", *LETTERS, " "]


def reading(text, doubts=None):
    """Each character, then a blank. `doubts` gives a place its runner-up, and that one's share."""
    columns = np.zeros(2 * len(text), COLUMN)
    columns["confidence"] = columns["latin"][1::2, 0] = 1
    for place, (column, character) in enumerate(zip(columns[::2], text, strict=True)):
        rival, share = (doubts or {}).get(place, ("", 0))
        column["best"], column["confidence"] = (ALPHABET + " ").index(character) + 1, 1 - share
        column["latin"][LATIN.index(rival)] = share
        if character in LATIN:
            column["latin"][LATIN.index(character)] = 1 - share
    return decode(columns, ALPHABET, len(columns), 6)


@pytest.mark.parametrize(
    ("text", "doubts", "meant"),
    [
        ("is hcreby sent", {4: ("e", 0.2)}, "is hereby sent"),
        ("recipieint", {7: ("", 0.3)}, "recipient"),
        ("wil1 noté", {3: ("l", 0.3), 8: ("e", 0.3)}, "will note"),
        ("Dcpartmcnt.", {1: ("e", 0.3), 7: ("e", 0.3)}, "Department."),
        ("adjus tment", {5: ("", 0.4)}, "adjustment"),
        ("moming govemment 305o", {}, "morning government 3050"),
    ],
)
def test_a_doubt_is_settled_for_the_word(text, doubts, meant):
    assert respelled(reading(text, doubts)).text == meant


@pytest.mark.parametrize(
    ("text", "doubts"),
    [
        ("hcreby", {1: ("e", 0.003)}),  # a misprint, clearly printed
        ("farm", {1: ("o", 0.45)}),  # already a word
        ("SDN", {1: ("O", 0.05)}),  # an abbreviation
        ("modem 12oz", {}),
        ("7days", {0: ("", 0.4)}),
        ("5010", {0: ("S", 0.4), 1: ("O", 0.4), 2: ("L", 0.4), 3: ("O", 0.4)}),
        ("some times", {4: ("", 0.4)}),
    ],
)
def test_what_may_be_right_stays(text, doubts):
    assert respelled(reading(text, doubts)).text == text


def test_only_allowed_characters_come_in():
    assert respelled(reading("moming 35o"), "gimno350").text == "moming 350"


@given(st.text("aehnrstE1. ", min_size=1, max_size=30))
def test_sure_text_never_changes(text):
    assert respelled(reading(text)).text == reading(text).text


@given(
    st.text("aehnrst ", min_size=1, max_size=30),
    st.dictionaries(st.integers(0, 29), st.tuples(st.sampled_from(["", *"aeio"]), st.just(0.4))),
)
def test_characters_stay_in_order_along_the_line(text, doubts):
    edges = [x for c in respelled(reading(text, doubts)).characters for x in (c.start, c.end)]
    assert all(a <= b + 1e-9 for a, b in pairwise([0, *edges, 1]))


def test_other_languages_are_told_from_english():
    assert is_english([reading("Please return thc signed agreement to Okonkwo")])
    assert not is_english([reading("Bitte senden Sie den unterschriebenen Vertrag an uns")])


def test_the_list_cannot_vouch_for_a_number():
    assert is_settled(reading("pay hcreby 120", {5: ("e", 0.4)}))
    assert not is_settled(reading("pay hereby 120", {13: ("O", 0.4)}))
