"""Let an English word list settle a letter that the recogniser really doubts.

This is no spelling checker. It touches only a lower-case word among other English words, so never
a name, a code, an address or an accented word, and only with letters that the network itself
gave a real chance, or read there in another view.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np

from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import WORD
from ocrtet_ocr.readings import Character, Reading

_PLAIN_WORD = re.compile(r"""(?<!\S)["'(]?([a-z]{3,24})[)"']?[.,;:!?]?(?!\S)""")
_PUNCTUATION = "\"'().,;:!?"
_CONFIDENT = 0.85
_MOST_CHANGES = 2
_ENGLISH = 0.75  # the fraction of a page's confidently read words that the list must know
_FEWEST_WORDS = 4


def is_english(readings: Iterable[Reading]) -> bool:
    """Short words say little, since the list has nearly all of them. A CJK character counts."""
    words = [
        word
        for reading in readings
        for found in WORD.finditer(reading.text)
        if (word := found[0].strip(_PUNCTUATION)).isalpha()
        and (len(word) > 3 or not word.isascii())
        and min(c.confidence for c in reading.characters[found.start() : found.end()]) >= _CONFIDENT
    ]
    listed = sum(commonness(word) > 0 for word in words)
    return listed >= max(_FEWEST_WORDS, _ENGLISH * len(words))


def respelled(reading: Reading, allowed: str | None = None) -> Reading:
    """A word that changes keeps its low confidence."""
    text, characters = reading.text, list(reading.characters)
    for word in reversed(list(_PLAIN_WORD.finditer(text))):
        neighbours = [*text[: word.start()].split()[-1:], *text[word.end() :].split()[:1]]
        if not commonness(word[1]) and any(commonness(x.strip(_PUNCTUATION)) for x in neighbours):
            place = slice(*word.span(1))
            settled = _best_spelling(characters[place])
            if allowed is None or all(character.text in allowed for character in settled):
                characters[place] = settled
    return Reading(characters, reading.length)


def _best_spelling(word: Sequence[Character]) -> Sequence[Character]:
    """The commonest listed word that the fewest changes make of it, if there is one."""
    for changes in range(1, _MOST_CHANGES + 1):
        spellings = sorted({x for x in _spellings(word, changes) if len(x) > 2 and x.islower()})
        if commonness(best := max(spellings, key=commonness, default="")):
            edges = np.linspace(word[0].start, word[-1].end, len(best) + 1).tolist()
            confidence = fmean(character.confidence for character in word)
            return [
                Character(letter, confidence, start, end)
                for letter, (start, end) in zip(best, pairwise(edges), strict=True)
            ]
    return word


def _spellings(word: Sequence[Character], changes: int) -> Iterator[str]:
    """With this many of its characters replaced by their alternatives."""
    text = "".join(character.text for character in word)
    if not changes:
        yield text
    for index, character in enumerate(word if changes else ()):
        for other, replaces in character.alternatives:
            if index + replaces <= len(word):
                rests = _spellings(word[index + replaces :], changes - 1)
                yield from (text[:index] + other + rest for rest in rests)
