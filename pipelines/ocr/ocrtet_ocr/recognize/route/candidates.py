"""Compare what two recognisers read on the same line."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ocrtet_ocr.language.homoglyphs import looks_latin
from ocrtet_ocr.language.scripts import COMMON, script_of
from ocrtet_ocr.readings import Character
from ocrtet_ocr.recognize.ink import Coverage
from ocrtet_ocr.recognize.state import LineState, PageState

_CONFIDENT = 0.85  # for one character
_SHORTEST_WORD = 3  # letters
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
    def coverage(self) -> Coverage:
        return self.page.coverage(self.line)

    @cached_property
    def distinctive(self) -> list[Character]:
        """The confident characters that only a recogniser for their script could have read."""
        return [
            c
            for c in self.line.reading.characters
            if c.confidence >= _CONFIDENT and self._is_native(c.text) and not looks_latin(c.text)
        ]

    @cached_property
    def score(self) -> float:
        reading = self.line.reading
        if not reading.characters:
            return 0
        if self.distinctive:
            bonus = _DISTINCTIVE_BONUS
        elif any(map(self._is_native, reading.text)):
            bonus = _HOMOGLYPH_BONUS
        else:
            bonus = _LATIN_BONUS * (self.is_multilingual and any(map(str.isalpha, reading.text)))
        return (self.coverage.between(0, 1) + reading.confidence) / 2 + bonus

    def beats(self, current: Candidate) -> bool:
        if self.is_multilingual and current.is_multilingual and self.spells_more_than(current):
            return self.score > current.score - _DISTINCTIVE_BONUS
        if self.is_multilingual != current.is_multilingual:
            single, multilingual = (current, self) if self.is_multilingual else (self, current)
            if single._has_a_word_missed_by(multilingual):  # the fallback can read the rest later
                return self is single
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
