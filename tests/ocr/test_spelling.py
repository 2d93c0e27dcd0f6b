"""The word list, on columns whose doubts are known."""

import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocrtet_ocr.language.spelling import is_english, respelled
from ocrtet_ocr.readings import COLUMN, LETTERS
from ocrtet_ocr.recognize.correct.marking import with_changes_marked
from ocrtet_ocr.recognize.engine.ctc import decode

ALPHABET = LETTERS + "0123456789é.()@_/中文"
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
        ("the recipieint", {11: ("", 0.3)}, "the recipient"),
        ("our (dcpartmcnt).", {6: ("e", 0.3), 12: ("e", 0.3)}, "our (department)."),
    ],
)
def test_a_real_doubt_is_settled_and_marked(text, doubts, meant):
    settled = with_changes_marked(as_read := reading(text, doubts), respelled(as_read))
    marked = {settled.text[:n].count(" ") for n, c in enumerate(settled.characters) if c.corrected}
    assert (settled.text, marked) == (meant, {1})


@pytest.mark.parametrize(
    ("text", "doubts"),
    [
        ("is hcreby sent", {4: ("e", 0.1)}),  # the network is fairly sure
        ("the farm is", {5: ("o", 0.45)}),  # already a word
        ("from Smyth and", {7: ("i", 0.45)}),
        ("from SMYTH and", {7: ("I", 0.45)}),
        ("the café is", {7: ("e", 0.45)}),
        ("see ITEM5 and wil1 go", {8: ("S", 0.45), 17: ("l", 0.45)}),
        ("to smytb@smytb.org or", {7: ("h", 0.45), 13: ("h", 0.45)}),
        ("see rcport.pdf and my_filc", {5: ("e", 0.45), 25: ("e", 0.45)}),
        ("12 hcreby 34", {4: ("e", 0.45)}),  # not in prose
        ("Wamer tumer moming bit.ly/35o7 305o", {}),
    ],
)
def test_what_may_be_right_stays(text, doubts):
    assert respelled(reading(text, doubts)).text == text


def test_only_allowed_characters_come_in():
    assert (
        respelled(reading("is hcrcby", {4: ("e", 0.3), 6: ("e", 0.3)}), "ishcrby").text
        == "is hcrcby"
    )


# Listed words with one letter changed, which is what tempts a word list, and anything else.
NEAR_WORDS = st.builds(
    lambda word, place, new: word[:place] + new + word[place + 1 :],
    st.sampled_from(["morning", "moming", "turner", "tumer", "hereby", "Warner", "3507", "the"]),
    st.integers(0, 7),
    st.sampled_from(["", "m", "o", *ALPHABET]),
)
TEXTS = st.lists(NEAR_WORDS | st.text(ALPHABET, min_size=1), min_size=1, max_size=6).map(" ".join)


def doubts_of(shares):
    return st.dictionaries(st.integers(0, 40), st.tuples(st.sampled_from(LATIN[:-1]), shares))


@settings(max_examples=300)
@given(TEXTS, doubts_of(st.floats(0, 0.1)))
def test_sure_text_never_changes(text, doubts):
    sure = reading(text, doubts)
    assert respelled(sure).characters == sure.characters


@settings(max_examples=300)
@given(TEXTS, doubts_of(st.floats(0.15, 0.49)))
def test_only_plain_words_change_and_each_is_marked_and_keeps_its_place(text, doubts):
    before = reading(text, doubts)
    after = with_changes_marked(before, respelled(before))
    for old, new in zip(before.text.split(), re.finditer(r"\S+", after.text), strict=True):
        assert (old != new[0]) == any(c.corrected for c in after.characters[slice(*new.span())])
        assert old == new[0] or re.fullmatch(r"\(?[a-z]+\)?\.?", old)
    edges = [x for c in after.characters for x in (c.start, c.end)]
    assert all(a <= b + 1e-9 for a, b in pairwise([0, *edges, 1]))


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Please return thc signed agreement to Okonkwo before Friday", True),
        ("Bitte senden Sie den unterschriebenen Vertrag an uns", False),
        ("Die Information ist in der Hand", False),
        ("中文中文中文中文中文 please return this signed", False),
        ("中文", False),
        ("Total due", False),
    ],
)
def test_which_pages_are_english(text, english):
    assert is_english([reading(text)]) == english
