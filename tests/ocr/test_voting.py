"""Several readings of a line to one."""

from hypothesis import given
from hypothesis import strategies as st

from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.voting import vote


def ballot(text, confidence=0.9):
    return [
        Character(x, confidence, n / len(text), (n + 1) / len(text)) for n, x in enumerate(text)
    ]


def elected(first, *others):
    return Reading(vote(ballot(first), list(map(ballot, others))))


def test_each_place_goes_to_its_own_majority():
    assert elected("-55.09", "-255.09", "-255,09").text == "-255.09"
    assert elected("Lyft", "Lytt", "Lyt", "Lyft").text == "Lyft"
    assert elected("", "12", "12").text == "12"


def test_a_sure_reading_outweighs_two_unsure_ones():
    assert Reading(vote(ballot("8", 0.4), [ballot("3", 0.99), ballot("8", 0.4)])).text == "3"


def test_a_disputed_character_is_less_sure_and_remembers_its_rival():
    first, disputed = elected("1,", "1,", "1.").characters
    assert disputed.confidence < 0.8 < first.confidence
    assert {alternative.text for alternative in disputed.alternatives} == {"."}


TEXTS = st.text("ab1, ", max_size=12)


@given(TEXTS, st.lists(TEXTS, max_size=4))
def test_nothing_is_invented(first, others):
    assert set(elected(first, *others).text) <= set(first + "".join(others))


@given(TEXTS, TEXTS)
def test_a_clear_majority_wins_whole_wherever_it_stands(usual, odd):
    assert elected(odd, *[usual] * 4).text == elected(usual, odd, *[usual] * 3).text == usual
