"""A recogniser's reading of a line, as its claim to be the one that reads it."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from ocrtet.system.watchdog import report_progress
from ocrtet_ocr.language.homoglyphs import looks_latin
from ocrtet_ocr.language.scripts import COMMON, script_of
from ocrtet_ocr.readings import Character
from ocrtet_ocr.recognize.coverage import Coverage, coverage_of
from ocrtet_ocr.recognize.draft import Draft, Line, Pass, Read
from ocrtet_ocr.recognize.reader import Reader

_SURE = 0.85
_WORD = 3  # letters
# Added to a claim's strength, which runs from 0 to 1.
_OWN_LETTERS = 0.08
_LOOKALIKES = 0.03
_LATIN_LETTERS = 0.02
_HOLDER = 0.01


@dataclass(eq=False)
class Share:
    """One recogniser's part in reading a page."""

    reader: Reader
    read: Read
    draft: Draft

    def apply(self, passes: Iterable[Pass]) -> None:
        for improve in passes:
            self.draft = improve(self.draft, self.read)
            report_progress()

    def claims(self) -> list[Claim]:
        return [Claim(self, line) for line in self.draft.lines]

    @property
    def is_general(self) -> bool:
        """Whether it is made for Latin text, and not for one other script."""
        return "Latn" in (self.reader.profile.scripts or ["Latn"])

    def owns(self, character: str) -> bool:
        """Whether the character is of a script that it is made for, other than Latin."""
        script, scripts = script_of(character), self.reader.profile.scripts
        if script == "Hani":
            return self.is_general
        return script not in ("Latn", COMMON) and (not scripts or script in scripts)


@dataclass(frozen=True, eq=False)
class Claim:
    share: Share
    line: Line

    @cached_property
    def coverage(self) -> Coverage:
        return coverage_of(self.share.draft, self.line)

    @cached_property
    def own(self) -> list[Character]:
        """The sure characters that only a recogniser for their script could have read."""
        return [
            c
            for c in self.line.reading.characters
            if c.confidence >= _SURE and self.share.owns(c.text) and not looks_latin(c.text)
        ]

    @cached_property
    def strength(self) -> float:
        reading = self.line.reading
        if not reading.characters:
            return 0
        if self.own:
            bonus = _OWN_LETTERS
        elif any(map(self.share.owns, reading.text)):
            bonus = _LOOKALIKES
        else:
            bonus = _LATIN_LETTERS * (self.share.is_general and any(map(str.isalpha, reading.text)))
        return (self.coverage.share_within(0, 1) + reading.confidence) / 2 + bonus

    def beats(self, holder: Claim) -> bool:
        if self.share.is_general and holder.share.is_general and self.adds_to(holder):
            return self.strength > holder.strength - _OWN_LETTERS
        if self.share.is_general != holder.share.is_general:
            special, general = (holder, self) if self.share.is_general else (self, holder)
            if special.reads_more_than(general):  # it can borrow the rest of the line
                return self is special
        return self.strength > holder.strength + _HOLDER

    def reads_more_than(self, other: Claim) -> bool:
        """Whether it has a word of its own script where the other is in doubt."""
        sure = other.coverage.sure
        places = (min(int(c.middle * len(sure)), len(sure) - 1) for c in self.own)
        return sum(sure[place] < _SURE for place in places) >= _WORD

    def adds_to(self, holder: Claim) -> bool:
        """Whether it surely read an accent, or a letter or currency that the holder cannot."""
        return any(
            c.text not in holder.share.reader.letters
            or (script_of(c.text) == "Latn" and c.text not in holder.line.reading.text)
            for c in self.line.reading.characters
            if c.confidence >= _SURE
            and not c.text.isascii()
            and (c.text.isalpha() or unicodedata.category(c.text) == "Sc")
        )


def read_by(share: Share, lines: Iterable[Line]) -> list[Claim]:
    """Each line afresh, in the direction that it has."""
    draft = replace(share.draft, lines=[Line(line.quad, line.turn) for line in lines])
    draft = draft.read_turns([(n, line.turn) for n, line in enumerate(draft.lines)], share.read)
    return [Claim(share, line) for line in draft.lines]
