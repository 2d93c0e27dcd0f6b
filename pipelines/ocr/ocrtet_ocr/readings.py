"""What the recogniser made of one line: its raw columns, and the characters decoded from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from ocrtet import Array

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
"""The network's three outputs, and the width in columns of the blank paper centred there."""


class Character(NamedTuple):
    text: str
    confidence: float
    start: float
    """With `end`, in fractions of the line's length."""
    end: float


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    characters: Sequence[Character] = ()
    columns: Array = field(default_factory=lambda: np.empty(0, COLUMN))
    """What it was decoded from."""
    length: float = 0
    """The line's, in columns."""

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @property
    def confidence(self) -> float:
        inked = [c.confidence for c in self.characters if c.text != " "]
        return fmean(inked) if inked else 0.0

    @property
    def evidence(self) -> float:
        """How much was read, and how surely: a few confident characters count for little."""
        return sum(max(0.0, c.confidence - 0.5) for c in self.characters if c.text != " ")


class Peak(NamedTuple):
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
