"""How wide to draw a line for the recogniser, whose time is in proportion to that width.

CTC needs about two columns for each character, and drops letters below that. Chinese and wide
type have far more at their natural width, and small crowded print has fewer.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

import numpy as np

from ocrtet import Array
from ocrtet_ocr.ctc import Character, Reading
from ocrtet_ocr.effort import Effort
from ocrtet_ocr.geometry import heights, lengths, thicknesses
from ocrtet_ocr.scripts import is_cjk

FIRST_SQUEEZE = 0.85
"""Until a sample has shown what the page's type is like."""

_NARROWEST, _WIDEST = 0.55, 1.4
_MUCH_TEXT = 150  # the length of all lines, in their heights
_CROWDED = 0.85
_ROOMY = 1.25


def page_squeeze(sample: Sequence[Reading], natural_widths: Sequence[int], effort: Effort) -> float:
    wanted = [
        _room_for(reading, effort) / width
        for reading, width in zip(sample, natural_widths, strict=True)
    ]
    return min(max(median(wanted), _NARROWEST), _WIDEST)


def second_squeeze(
    reading: Reading, natural: int, drawn: int, quick: bool, effort: Effort
) -> float | None:
    """The width for a second reading, if the first was crowded or unsure and wider may help."""
    room = _room_for(reading, effort)
    shaky = quick and any(map(_is_shaky, reading.characters))
    sure = reading.confidence >= effort.doubt and not shaky
    if drawn >= _CROWDED * room and sure:
        return None
    wider = min(max(_ROOMY * room, natural), _WIDEST * natural)
    return wider / natural if wider > 1.1 * drawn or quick else None


def _is_shaky(character: Character) -> bool:
    """Whether one character alone is reason to look again. Accents go first at the quick height."""
    accented = character.text.isalpha() and not (character.text.isascii() or is_cjk(character.text))
    return character.confidence < (0.9 if accented else 0.6)


def _room_for(reading: Reading, effort: Effort) -> float:
    return sum(
        effort.ideograph_width if is_cjk(character.text) else effort.letter_width
        for character in reading.characters
    )


def is_worth_hurrying(quads: Array) -> bool:
    """Whether a page has enough text to repay the sample that tries the quick height."""
    return bool(
        np.sum(np.maximum(lengths(quads), heights(quads)) / np.maximum(thicknesses(quads), 1))
        > _MUCH_TEXT
    )
