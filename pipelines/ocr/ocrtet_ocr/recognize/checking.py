"""Passes for a model that has a quick recogniser beside its own, as ppocr-v6-fast has.

The quick one reads every line. It is sure of its wrong digits and signs, and has a smaller
alphabet, so only plain words that it read surely stay as it read them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.coverage import coverage_of
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.orientation import SURE
from ocrtet_ocr.recognize.probing import UNREAD as UNREAD_INK
from ocrtet_ocr.recognize.rereading import UNREAD
from ocrtet_ocr.recognize.sample import choose_turn_and_width
from ocrtet_ocr.recognize.stretches import Stretch, read_stretches, with_stretches
from ocrtet_ocr.views import PLAIN

_WORD = re.compile(r"([A-Za-z]+)[.,:;?!]?")
_SURE_WORD = 0.9
_SURE_NAME = 0.99
_SURE_IDEOGRAPH = 0.95
_EXPLAINED = 0.75  # the share of a line's ink


def drop_quick_recognizer(draft: Draft, read: Read) -> Draft:
    """Start again without it, if it made little of the sample: the page may be in kana."""
    sample = [replace(x, turn=draft.turn) for x in draft.lines if draft.turn in x.readings]
    if not draft.quick_letters:
        return draft
    if 2 * sum(coverage_of(draft, line).share < _EXPLAINED for line in sample) <= len(sample):
        return draft
    lines = [Line(line.quad) for line in draft.lines]
    fresh = Draft(
        draft.pixels, draft.options, draft.profile, lines, draft.alphabet, draft.characters
    )
    return choose_turn_and_width(fresh, read)


def check_quick_readings(draft: Draft, read: Read) -> Draft:
    """The model's own recogniser reads what needs care, and everything from here on."""
    letters, draft = draft.quick_letters, replace(draft, quick_letters=frozenset())
    if not letters:
        return draft
    wanted = [x for n, line in enumerate(draft.lines) for x in _needing_care(draft, n, line)]
    draft = _read_again(draft, wanted, read)
    # A page in traditional Chinese or Japanese has more such characters, read as lookalikes.
    found = (c for line in draft.lines for c in line.reading.characters if c.confidence >= SURE)
    if sum(is_cjk(c.text) and c.text.isalpha() and c.text not in letters for c in found) < 2:
        return draft
    lines = [(n, x) for n, x in enumerate(draft.lines) if any(map(is_cjk, x.reading.text))]
    return _read_again(draft, [Stretch.whole(*line) for line in lines], read)


def _needing_care(draft: Draft, index: int, line: Line) -> list[Stretch]:
    whole = Stretch.whole(index, line)
    if line.reading.confidence < UNREAD:
        return [whole]
    parts = list(whole.words_where(lambda word: not _is_plain(word)))
    if sum(x.last - x.first + 4 for x in parts) >= whole.last:
        return [whole]
    return [whole] if coverage_of(draft, line).worst_stretch(1)[2] >= UNREAD_INK else parts


def _is_plain(word: Stretch) -> bool:
    text, least = word.reading.text, word.least_confidence
    if is_cjk(text[0]):
        return least >= _SURE_IDEOGRAPH
    found = _WORD.fullmatch(text)
    if not (found and commonness(found[1]) and (len(found[1]) > 1 or text == "a")):
        return False
    return least >= (_SURE_WORD if text.islower() else _SURE_NAME)


def _read_again(draft: Draft, stretches: Sequence[Stretch], read: Read) -> Draft:
    readings = read_stretches(draft, [(stretch, PLAIN) for stretch in stretches], read)
    pairs = zip(stretches, readings, strict=True)
    return with_stretches(draft, {x: _marked(new.within(*x.span()), x.reading) for x, new in pairs})


def _marked(characters: list[Character], quick: Reading) -> list[Character]:
    """A character is confirmed where both recognisers read it and its neighbours alike."""
    for block in Levenshtein.opcodes(Reading(characters).text, quick.text):
        if block.tag == "equal":
            first = block.src_start + (block.src_start + block.dest_start > 0)
            ends_both = (block.src_end, block.dest_end) == (len(characters), len(quick.text))
            for index in range(first, block.src_end - (not ends_both)):
                characters[index] = characters[index]._replace(confirmed=True)
    return characters
