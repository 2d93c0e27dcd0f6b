"""Get a script's own letters and digits from a recogniser that gave Latin ones in their place.

The recognisers for single scripts know Latin too. They read Рама as Pama, and the Thai ๕๐ as 50.
Such a word is read again with the Latin characters ruled out.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace

from rapidfuzz.distance import Indel

from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.homoglyphs import could_be_foreign, has_lookalike, words_in
from ocrtet_ocr.language.scripts import script_of
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LOW_CONFIDENCE, PageState

_COMMON_WORD = 3
_AS_GOOD = 0.03  # a difference in confidence
_SAME_DIGITS = 0.7  # the similarity of two readings of a number
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_SIGNS_OF_A_CODE = re.compile(r"[\d@_/\\]")


def read_lookalike_words(page: PageState) -> PageState:
    """Shown alone, a Latin word reads with high confidence. One that only looks Latin does not."""
    if not page.has_homoglyphs:
        return page
    native = _without(page, [x for x in page.reader.alphabet if script_of(x[0]) == "Latn"])
    words = [
        span
        for whole in Span.whole_lines(page)
        for word in words_in(whole.text)
        if _may_be_native(span := whole.over(*word.span()))
    ]

    def merge(word: Span, readings: list[Reading]) -> list[Character] | None:
        again, alone = readings
        confidence = min(Reading(word.characters).confidence, alone.confidence)
        if word.text.isascii() and alone.text.isascii() and confidence >= HIGH_CONFIDENCE:
            return None
        pairs = zip(word.text, again.text, strict=False)
        is_alike = all(old.lower() == new.lower() or has_lookalike(new) for old, new in pairs)
        is_whole = len(again.text) == len(word.text) and again.text.isalpha()
        is_better = again.confidence >= max(LOW_CONFIDENCE, confidence - _AS_GOOD)
        return list(again.characters) if is_whole and is_alike and is_better else None

    return reread_spans(page, {x: [x.variant(native), x.variant(page)] for x in words}, merge)


def read_native_digits(page: PageState) -> PageState:
    """The model's own recogniser knows only 0 to 9, so it shows which digits are printed."""
    if not page.fallback or page.profile.skips_latin:
        return page
    alphabet, scripts = page.reader.alphabet, page.profile.scripts
    digits = {str(int(x)): x for x in alphabet if x.isdecimal() and script_of(x[0]) in scripts}
    if len(digits) < 10:
        return page
    native = _without(page, list(digits))
    fallback = replace(page.fallback, uses_quick_reader=False)
    wanted = {
        (span := whole.over(*number.span())): [
            span.with_context().variant(native),
            span.variant(fallback, width_scale=1),
        ]
        for whole in Span.whole_lines(page)
        for number in _NUMBER.finditer(whole.text)
        if re.search("[0-9]", number[0])
    }

    def merge(number: Span, readings: list[Reading]) -> list[Character] | None:
        again, theirs = number.part_of(readings[0]), re.sub(r"\D", "", readings[1].text)
        values = _in_ascii_digits(number.text)
        if readings[1].text == values and readings[1].confidence >= HIGH_CONFIDENCE:
            return None if number.text.isascii() else list(readings[1].characters)
        if number.text.isascii():
            is_seen = Indel.normalized_similarity(re.sub(r"\D", "", values), theirs) >= _SAME_DIGITS
            if is_seen or (readings[1].confidence >= HIGH_CONFIDENCE and theirs):
                return None
        if _in_ascii_digits(again.text) == values:
            return list(again.characters)
        if number.text.isascii() and Reading(number.characters).confidence < LOW_CONFIDENCE:
            return None
        # It knows the digits' values, and will not write them in their own forms.
        return [
            c._replace(text=digits[c.text], corrected=True)
            if c.text in digits and page.allows(digits[c.text])
            else c
            for c in number.characters
        ]

    return reread_spans(page, wanted, merge)


def _may_be_native(word: Span) -> bool:
    text, line = word.text, word.line.reading.text
    latin = sum(script_of(letter) == "Latn" for letter in text)
    token = line[: word.first].rpartition(" ")[2] + line[word.first :].partition(" ")[0]
    if len(text) < 3 or _SIGNS_OF_A_CODE.search(token):
        return False
    if not latin:  # any doubt is then between its letters and their Latin twins
        is_doubtful = Reading(word.characters).confidence < HIGH_CONFIDENCE
        return is_doubtful and all(map(has_lookalike, text))
    return latin < len(text) or (could_be_foreign(text) and commonness(text) < _COMMON_WORD)


def _without(page: PageState, characters: list[str]) -> PageState:
    ruled_out = set(characters)
    allowed = page.characters or page.reader.alphabet
    return replace(page, characters="".join(x for x in allowed if x not in ruled_out))


def _in_ascii_digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(x, x)) for x in text)
