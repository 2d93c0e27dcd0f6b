"""What the recogniser made of one line: its raw columns, and the characters in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from ocrtet.system.caching import cached_property

BLANK = 0
LETTERS = ascii_letters
COLUMN = np.dtype(
    [
        ("best", np.int32),
        ("confidence", np.float32),
        ("latin", np.float32, len(LETTERS) + 2),
        ("gap", np.float32),
    ]
)
"""One step of the recogniser's output, and the width in columns of blank paper centred there."""


class Alternative(NamedTuple):
    text: str
    replaces: int = 1
    """How many characters it would stand for, from the one that has it."""


class Character(NamedTuple):
    text: str
    confidence: float
    start: float
    """With `end`, in fractions of the line's length."""
    end: float
    alternatives: frozenset[Alternative] = frozenset()
    """Other texts to which the network gave a real chance here."""
    corrected: bool = False
    """Whether a rule put it in place of what the recognisers read."""
    checked: bool = False
    """Whether a second recogniser has read its place."""
    confirmed: bool = False
    """Whether two recognisers read it alike."""

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True, eq=False)
class Reading:
    characters: Sequence[Character] = ()
    length: float = 0
    """The line's, in the recogniser's columns."""

    @cached_property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @cached_property
    def confidence(self) -> float:
        inked = [c.confidence for c in self.characters if c.text != " "]
        return fmean(inked) if inked else 0.0

    @property
    def score(self) -> float:
        """Grows with the number of characters and their confidence, to compare two readings.

        Punctuation counts for nothing, since dots and dashes read as well upside down.
        """
        return sum(max(0.0, c.confidence - 0.5) for c in self.characters if c.text.isalnum())

    def with_characters(self, characters: Sequence[Character]) -> Reading:
        """The same line with other characters, in order along it and with no stray spaces."""
        tidy: list[Character] = []
        for c in characters:
            if c.text != " " or (tidy and tidy[-1].text != " "):
                start = min(max(c.start, tidy[-1].end if tidy else 0), 1)
                tidy.append(c._replace(start=start, end=min(max(c.end, start), 1)))
        return Reading(tidy[:-1] if tidy and tidy[-1].text == " " else tidy, self.length)

    def moved(self, start: float, end: float) -> Reading:
        """With its characters placed along a longer line, which it covers from `start` to `end`."""
        scale = end - start
        return Reading(
            [
                c._replace(start=start + c.start * scale, end=start + c.end * scale)
                for c in self.characters
            ]
        )

    def within(self, start: float, end: float) -> list[Character]:
        """The characters whose middles lie there, less any spaces at the ends."""
        inside = [
            n for n, c in enumerate(self.characters) if start <= c.middle <= end and c.text != " "
        ]
        return list(self.characters[inside[0] : inside[-1] + 1]) if inside else []


class Token(NamedTuple):
    """A run of columns, from `first` to `last`, whose likeliest class is one character."""

    text: str
    confidence: float
    first: int
    last: int

    @property
    def centre(self) -> float:
        return (self.first + self.last + 1) / 2


def mean_confidence(readings: Sequence[Reading]) -> float:
    weights = [max(1, len(reading.characters)) for reading in readings]
    return float(np.average([reading.confidence for reading in readings], weights=weights))
