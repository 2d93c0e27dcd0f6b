"""Read numbers and doubtful words again in other views, and let the readings vote.

A number gets a second reading unless it is nearly certain, or two recognisers agree on it. Other
words get one only at the lower confidences at which a vote corrects more than it spoils. Further
views are read only where the two readings disagree or doubt remains.
"""

from __future__ import annotations

from string import ascii_lowercase, punctuation

from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.scripts import script_of
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.reread.spans import Span, Variant, read_variants, reread_spans
from ocrtet_ocr.recognize.reread.voting import vote, votes_lacking
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, PageState
from ocrtet_ocr.recognize.widths import is_crowded

_CONFIRMED_UNLISTED = 0.85  # the least at which two readings settle a number or an unlisted word
_LONE_LETTERS = frozenset(ascii_lowercase) - {"a"}


def vote_on_doubtful_words(page: PageState) -> PageState:
    second_view, *further_views = page.preset.views
    selected = [span for whole in Span.whole_lines(page) for span in _select(page, whole)]
    checks = read_variants(
        page, {x: [x.with_context().variant(page, second_view)] for x in selected}
    )
    seconds = {
        word: second
        for span, (second,) in with_progress(checks.items())
        for word in _unconfirmed(page, span, second)
    }

    def all_readings(span: Span, further: list[Reading]) -> list[Reading]:
        return [Reading(span.characters), *map(span.part_of, [seconds[span], *further])]

    def more(span: Span, further: list[Reading]) -> list[Variant]:
        count = votes_lacking(all_readings(span, further), 2 + len(further_views))
        return [span.with_context().variant(page, x) for x in further_views[len(further) :][:count]]

    def merge(span: Span, further: list[Reading]) -> list[Character]:
        readings = all_readings(span, further)
        return vote([*readings, *_quick_reading(page, span, readings)])

    return reread_spans(page, dict.fromkeys(seconds, ()), merge, more)


def _quick_reading(page: PageState, span: Span, readings: list[Reading]) -> list[Reading]:
    """The other network has a vote too, if its alphabet has all that the views read."""
    quick, reading = page.reader.quick, span.line.quick_reading
    if not (quick and reading and quick.letters >= set("".join(x.text for x in readings)) - {" "}):
        return []
    return [span.part_of(reading)]


def _select(page: PageState, whole: Span) -> list[Span]:
    if whole.line.reading.confidence < LOW_CONFIDENCE:
        return [whole]
    preset, crowded = page.preset, is_crowded(page, whole.line)

    def needs_second_reading(word: Span) -> bool:
        confidence = word.lowest_confidence
        if _has_a_stray_letter(word):
            return True
        if confidence >= _settling(page, word) and all(c.confirmed for c in word.characters):
            return False
        if _is_number(word.text) or (crowded and not any(map(str.isalpha, word.text))):
            is_disputed = any(c.checked and not c.confirmed for c in word.characters)
            return is_disputed or confidence < preset.reread_numbers_below
        needs_care = crowded or _is_unlisted(word.text)
        return confidence < (preset.reread_unlisted_below if needs_care else preset.reread_below)

    return whole.words_where(needs_second_reading)


def _unconfirmed(page: PageState, span: Span, second: Reading) -> list[Span]:
    """The words that the second reading disputes, or agrees with too weakly."""
    if span.line.reading.confidence < LOW_CONFIDENCE:
        return [span]

    def is_unconfirmed(word: Span) -> bool:
        again = word.part_of(second)
        if again.text != word.text or _lacks_a_space(word, second):
            return True
        both = word.lowest_confidence + min(c.confidence for c in again.characters)
        return both / 2 < _settling(page, word)

    return span.words_where(is_unconfirmed)


def _settling(page: PageState, word: Span) -> float:
    """The confidence at which two readings that agree make further ones needless."""
    is_unlisted = _is_number(word.text) or _is_unlisted(word.text)
    return max(page.preset.confirmed, _CONFIRMED_UNLISTED * is_unlisted)


def _is_number(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_unlisted(word: str) -> bool:
    """Here the word list only says where to look again. It never changes a reading."""
    letters = word.strip(punctuation)
    is_word = len(letters) > 3 and letters.isalpha() and script_of(letters[0]) == "Latn"
    return is_word and not commonness(letters)


def _has_a_stray_letter(word: Span) -> bool:
    """Whether it is one part of a word like `leave s`, of which every reader can be confident."""
    return any(
        commonness(a + b) for a, b in word.pairs if _LONE_LETTERS & {a, b} and len(a + b) > 3
    )


def _lacks_a_space(word: Span, second: Reading) -> bool:
    """Whether the second reading runs the word into a neighbour."""
    characters = word.line.reading.characters
    beside = [characters[n] for n in (word.first - 1, word.last) if 0 <= n < len(characters)]
    reach = word.characters[0].end - word.characters[0].start
    return any(
        " " not in Reading(second.within(space.start - reach, space.end + reach)).text
        for space in beside
        if space.text == " "
    )
