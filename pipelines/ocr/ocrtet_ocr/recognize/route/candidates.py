"""Compare what two recognisers read on the same line."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from ocrtet.system.caching import cached_property
from ocrtet_ocr.geometry import rotated, slice_quad
from ocrtet_ocr.language.homoglyphs import could_be_foreign, has_lookalike, looks_latin, words_in
from ocrtet_ocr.language.scripts import COMMON, script_of
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import UNREAD_INK, Coverage
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState

_CONFIDENT = 0.85  # for one character
_SHORTEST_WORD = 3  # letters
_SHARED = 1.6  # times the confidence of a letter that shares its probability with a lookalike
# Added to a candidate's score, which otherwise runs from 0 to 1.
_DISTINCTIVE_BONUS = 0.08
_HOMOGLYPH_BONUS = 0.03
_LATIN_BONUS = 0.02
_CURRENT_BONUS = 0.01


@dataclass(frozen=True, eq=False)
class Candidate:
    """A line as the recogniser of `page` read it."""

    page: PageState
    line: LineState

    @property
    def is_multilingual(self) -> bool:
        return self.page.reader.is_multilingual

    @cached_property
    def reading(self) -> Reading:
        """The line's, as it is compared.

        A recogniser for Cyrillic or Greek knows Latin too, and divides a letter's probability
        between the two. That is no doubt about what is printed, so it is made up for here.
        """
        reading = self.line.reading
        if not self.page.has_homoglyphs:
            return reading
        characters = list(reading.characters)
        for word in words_in(reading.text):
            if any(map(self._is_native, word[0])) and could_be_foreign(word[0]):
                characters[slice(*word.span())] = [
                    c._replace(confidence=min(1, _SHARED * c.confidence))
                    if c.confidence > 1 / 3 and has_lookalike(c.text)
                    else c
                    for c in characters[slice(*word.span())]
                ]
        return Reading(characters, reading.length)

    @cached_property
    def coverage(self) -> Coverage:
        return self.page.ink(self.line).coverage(self.reading)

    @property
    def is_read_in_full(self) -> bool:
        is_confident = self.reading.confidence >= HIGH_CONFIDENCE
        return is_confident and self.coverage.least_covered(2)[2] < UNREAD_INK

    @cached_property
    def distinctive(self) -> list[Character]:
        """The confident characters that only a recogniser for their script could have read."""
        return [
            c
            for c in self.reading.characters
            if c.confidence >= _CONFIDENT and self._is_native(c.text) and not looks_latin(c.text)
        ]

    @cached_property
    def score(self) -> float:
        reading = self.reading
        if not reading.characters:
            return 0
        if self.distinctive:
            bonus = _DISTINCTIVE_BONUS
        elif any(map(self._is_native, reading.text)):
            bonus = _HOMOGLYPH_BONUS
        else:
            bonus = _LATIN_BONUS * (self.is_multilingual and any(map(str.isalpha, reading.text)))
        return (self.coverage.between(0, 1) + reading.confidence) / 2 + bonus

    def part(self, start: float, end: float) -> Candidate:
        """A part of the line as a line of its own, with what was read there."""
        line, scale = self.line, 1 / (end - start)
        quad = slice_quad(rotated(line.quad, line.orientation), start, end)
        moved = line.reading.moved(-start * scale, (1 - start) * scale)
        part = LineState(rotated(quad, -line.orientation), line.orientation)
        return Candidate(self.page, part.with_reading(Reading(moved.within(0, 1))))

    def beats(self, current: Candidate) -> bool:
        if self.is_multilingual and current.is_multilingual and self.spells_more_than(current):
            return self.score > current.score - _DISTINCTIVE_BONUS
        if self.is_multilingual != current.is_multilingual:
            single, multilingual = (current, self) if self.is_multilingual else (self, current)
            if single._has_a_word_missed_by(multilingual):  # the fallback can read the rest later
                return self is single
            if multilingual.is_read_in_full and not any(
                map(single._is_native, single.reading.text)
            ):
                return self is multilingual
        return self.score > current.score + _CURRENT_BONUS

    def spells_more_than(self, current: Candidate) -> bool:
        """Whether it has a confident accent, or a letter or currency that the other one lacks."""
        return any(
            c.text not in current.page.reader.letters
            or (script_of(c.text) == "Latn" and c.text not in current.line.reading.text)
            for c in self.line.reading.characters
            if c.confidence >= _CONFIDENT
            and not c.text.isascii()
            and (c.text.isalpha() or unicodedata.category(c.text) == "Sc")
        )

    def _has_a_word_missed_by(self, other: Candidate) -> bool:
        theirs = other.coverage.confidence
        places = (min(int(c.middle * len(theirs)), len(theirs) - 1) for c in self.distinctive)
        return sum(theirs[place] < _CONFIDENT for place in places) >= _SHORTEST_WORD

    def _is_native(self, character: str) -> bool:
        """Whether it is of a script that the recogniser is made for, other than Latin."""
        script, scripts = script_of(character), self.page.profile.scripts
        if script == "Hani":
            return self.is_multilingual
        return script not in ("Latn", COMMON) and (not scripts or script in scripts)


def read_candidates(page: PageState, lines: Iterable[LineState]) -> list[Candidate]:
    """Read each line afresh with the page's recogniser."""
    fresh = (LineState(line.quad, line.orientation) for line in lines)
    return [Candidate(page, line) for line in page.read_lines(fresh)]
