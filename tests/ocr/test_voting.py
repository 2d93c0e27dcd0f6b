"""Several readings of a line to one."""

from hypothesis import given
from hypothesis import strategies as st

from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.reread.voting import vote


def reading(text, confidence=0.9):
    return Reading(
        [Character(x, confidence, n / len(text), (n + 1) / len(text)) for n, x in enumerate(text)]
    )


def winner(*texts):
    return Reading(vote(list(map(reading, texts))))


def test_each_place_goes_to_its_own_majority():
    assert winner("-55.09", "-255.09", "-255,09").text == "-255.09"
    assert winner("Lyft", "Lytt", "Lyt", "Lyft").text == "Lyft"
    assert winner("", "12", "12").text == "12"


def test_a_confident_reading_outweighs_two_doubtful_ones():
    assert Reading(vote([reading("8", 0.4), reading("3", 0.99), reading("8", 0.4)])).text == "3"


def test_a_disputed_character_loses_confidence_and_keeps_the_loser_as_an_alternative():
    first, disputed = winner("1,", "1,", "1.").characters
    assert disputed.confidence < 0.8 < first.confidence
    assert {alternative.text for alternative in disputed.alternatives} == {"."}


TEXTS = st.text("ab1, ", max_size=12)


@given(TEXTS, st.lists(TEXTS, max_size=4))
def test_nothing_is_invented(first, others):
    assert set(winner(first, *others).text) <= set(first + "".join(others))


@given(TEXTS, TEXTS)
def test_a_clear_majority_wins_whole_wherever_it_stands(usual, odd):
    assert winner(odd, *[usual] * 4).text == winner(usual, odd, *[usual] * 3).text == usual
