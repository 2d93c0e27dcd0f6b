"""Check the readings of the first recogniser, such as PP-OCRv4's, with the second one.

The first is quicker. But it is confident of its wrong digits and signs, and of a plain letter where
its alphabet lacks the accented one. So only ordinary English words that it read with high
confidence go unchecked.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from rapidfuzz.distance import Levenshtein

from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.accents import accent_places
from ocrtet_ocr.recognize.ink import UNREAD_INK
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LOW_CONFIDENCE, PageState

_WORD = re.compile(r"([A-Za-z]+)[.,:;?!]?")
# The confidence from which the first reading is kept.
_KEPT_CAPITALISED = 0.95
_KEPT_IDEOGRAPH = 0.95
_NO_NAME = 5  # a capitalised word this common in English is taken to be no name
_CONTEXT_COST = 4  # characters that each span adds to the work


def check_quick_readings(page: PageState) -> PageState:
    """From here on, the second recogniser does all the reading."""
    if not page.uses_quick_reader:
        return page
    quick_letters = page.active_reader.letters
    lines = [replace(line, quick_reading=line.reading) for line in page.lines]
    page = replace(page, lines=lines, uses_quick_reader=False)
    page = _reread(page, (span for x in Span.whole_lines(page) for span in _select(page, x)))
    # Letters that the first recogniser lacks show a language that it cannot spell, such as French
    # or Japanese. It has then read others of them as similar letters, in words that seem ordinary.
    found = (c for x in page.lines for c in x.reading.characters if c.confidence >= HIGH_CONFIDENCE)
    lacking = [c.text for c in found if c.text.isalpha() and c.text not in quick_letters]
    kinds = {kind for kind, count in Counter(map(is_cjk, lacking)).items() if count > 1}

    def is_unchecked(word: Span) -> bool:
        return is_cjk(word.text[0]) in kinds and not any(c.checked for c in word.characters)

    return _reread(page, (s for x in Span.whole_lines(page) for s in _spans(x, is_unchecked)))


def _reread(page: PageState, spans: Iterable[Span]) -> PageState:
    return reread_spans(page, {x: [x.with_context().variant(page)] for x in spans}, _merge)


def _select(page: PageState, whole: Span) -> list[Span]:
    line = whole.line
    if line.reading.confidence < LOW_CONFIDENCE:
        return [whole]
    accents = cache(lambda: accent_places(page, line))

    def needs_a_check(word: Span) -> bool:
        if not _is_ordinary(word) or _may_be_split(word):
            return True
        return word.text.isascii() and any(word.start <= x <= word.end for x in accents())

    spans = _spans(whole, needs_a_check)
    is_read_whole = spans == [whole] or page.coverage(line).least_covered(1)[2] >= UNREAD_INK
    return [whole] if is_read_whole else spans


def _spans(whole: Span, test: Callable[[Span], bool]) -> list[Span]:
    """The words that pass the test, or the whole line if that is less work."""
    spans = whole.words_where(test)
    is_most = spans and sum(len(span.text) + _CONTEXT_COST for span in spans) >= len(whole.text)
    return [whole] if is_most else spans


def _is_ordinary(word: Span) -> bool:
    if is_cjk(word.text[0]):
        return word.lowest_confidence >= _KEPT_IDEOGRAPH
    found = _WORD.fullmatch(word.text)
    if not (found and commonness(found[1]) and (len(found[1]) > 1 or word.text == "a")):
        return False
    if word.text.islower():
        return word.lowest_confidence >= HIGH_CONFIDENCE
    # The word list has names too, and Muller among them.
    return commonness(found[1]) >= _NO_NAME and word.lowest_confidence >= _KEPT_CAPITALISED


def _may_be_split(word: Span) -> bool:
    """Whether it makes a common word with a neighbour, as `be fore` does."""
    return word.text.isalpha() and any(commonness(a + b) >= _NO_NAME for a, b in word.pairs)


def _merge(span: Span, readings: list[Reading]) -> list[Character]:
    """The second reading. A character is confirmed where both read it and its neighbours alike."""
    main = span.part_of(readings[0])
    characters = [c._replace(checked=True) for c in main.characters]
    for block in Levenshtein.opcodes(main.text, span.text):
        if block.tag == "equal":
            first = block.src_start + (block.src_start + block.dest_start > 0)
            ends_both = (block.src_end, block.dest_end) == (len(main.text), len(span.text))
            for index in range(first, block.src_end - (not ends_both)):
                characters[index] = characters[index]._replace(confirmed=True)
    return characters
