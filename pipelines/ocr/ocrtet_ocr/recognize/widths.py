"""The width scale: how much a line is narrowed or stretched before the recogniser reads it.

The recogniser's time is in proportion to that width. CTC needs about two columns for each
character, and drops letters below that. Chinese and wide type have far more at their natural
width, and small crowded print has fewer.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.draft import Draft

_NARROWEST, _WIDEST = 0.55, 1.4
# As shares of the width that a line's characters need.
_CROWDED = 0.85
_SPACIOUS = 1.25


def page_width_scale(sample: Sequence[Reading], natural: Sequence[int], draft: Draft) -> float:
    """`natural` has each sampled line's width in pixels at a scale of 1."""
    wanted = [_needed_width(x, draft) / width for x, width in zip(sample, natural, strict=True)]
    return min(max(median(wanted), _NARROWEST), _WIDEST)


def second_width_scale(reading: Reading, natural: int, draft: Draft) -> float | None:
    """The scale for a second reading, if the first was crowded or unsure and wider may help."""
    needed, used = _needed_width(reading, draft), reading.length * COLUMN_WIDTH
    low = draft.height < LINE_HEIGHT
    doubtful = low and any(map(_is_doubtful, reading.characters))
    if used >= _CROWDED * needed and reading.confidence >= draft.effort.doubt and not doubtful:
        return None
    wider = min(max(_SPACIOUS * needed, natural), _WIDEST * natural)
    return wider / natural if wider > 1.1 * used or low else None


def _is_doubtful(character: Character) -> bool:
    """Whether one character alone calls for a second reading. A low height loses accents first."""
    accented = character.text.isalpha() and not (character.text.isascii() or is_cjk(character.text))
    return character.confidence < (0.9 if accented else 0.6)


def _needed_width(reading: Reading, draft: Draft) -> float:
    letter = draft.profile.letter_width + draft.effort.extra_letter_width
    ideograph = draft.profile.ideograph_width + draft.effort.extra_ideograph_width
    return sum(ideograph if is_cjk(c.text) else letter for c in reading.characters)
