"""Check the readings of a quick recogniser, such as ppocr-v6-fast's, with the model's main one.

The quick recogniser is confident of its wrong digits and signs, and has a smaller alphabet. So only
ordinary words that it read with high confidence go unchecked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import UNREAD_INK
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LOW_CONFIDENCE, PageState

_WORD = re.compile(r"([A-Za-z]+)[.,:;?!]?")
# The confidence from which the quick reading is kept.
_KEPT_NAME = 0.99
_KEPT_IDEOGRAPH = 0.95
_CONTEXT_COST = 4  # characters that each span adds to the work


def check_quick_readings(page: PageState) -> PageState:
    """From here on, the main recogniser does all the reading."""
    if not page.uses_quick_reader:
        return page
    quick_letters, page = page.active_reader.letters, replace(page, uses_quick_reader=False)
    page = _reread(page, (span for x in Span.whole_lines(page) for span in _select(page, x)))
    # If the main recogniser found ideographs that the quick one lacks, the page is in traditional
    # Chinese or Japanese. The quick one has then read others of them as similar ones.
    found = (c for x in page.lines for c in x.reading.characters if c.confidence >= HIGH_CONFIDENCE)
    if sum(is_cjk(c.text) and c.text.isalpha() and c.text not in quick_letters for c in found) < 2:
        return page
    return _reread(page, (x for x in Span.whole_lines(page) if any(map(is_cjk, x.text))))


def _reread(page: PageState, spans: Iterable[Span]) -> PageState:
    return reread_spans(page, {x: [x.with_context().variant(page)] for x in spans}, _merge)


def _select(page: PageState, whole: Span) -> list[Span]:
    if whole.line.reading.confidence < LOW_CONFIDENCE:
        return [whole]
    spans = whole.words_where(lambda word: not _is_ordinary(word))
    if sum(len(span.text) + _CONTEXT_COST for span in spans) >= len(whole.text):
        return [whole]
    return [whole] if page.coverage(whole.line).least_covered(1)[2] >= UNREAD_INK else spans


def _is_ordinary(word: Span) -> bool:
    if is_cjk(word.text[0]):
        return word.lowest_confidence >= _KEPT_IDEOGRAPH
    found = _WORD.fullmatch(word.text)
    if not (found and commonness(found[1]) and (len(found[1]) > 1 or word.text == "a")):
        return False
    return word.lowest_confidence >= (HIGH_CONFIDENCE if word.text.islower() else _KEPT_NAME)


def _merge(span: Span, readings: list[Reading]) -> list[Character]:
    """The main reading. A character is confirmed where both read it and its neighbours alike."""
    main = span.part_of(readings[0])
    characters = list(main.characters)
    for block in Levenshtein.opcodes(main.text, span.text):
        if block.tag == "equal":
            first = block.src_start + (block.src_start + block.dest_start > 0)
            ends_both = (block.src_end, block.dest_end) == (len(main.text), len(span.text))
            for index in range(first, block.src_end - (not ends_both)):
                characters[index] = characters[index]._replace(confirmed=True)
    return characters
