"""The width scale: how much a line is narrowed or stretched before the recogniser reads it.

The recogniser's time is in proportion to that width. CTC needs about two columns for each
character, and drops letters below that. Chinese and wide type have far more at their natural
width, and small crowded print has fewer.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.draft import Draft, Line

_CROWDED = 0.85  # of the width that a line's characters need
_LEGIBLE = 0.8  # a less confident reading may have missed most of the characters


def page_width_scale(sample: Sequence[Reading], natural: Sequence[int], draft: Draft) -> float:
    """`natural` has each sampled line's width in pixels at a scale of 1."""
    wanted = [_needed_width(x, draft) / width for x, width in zip(sample, natural, strict=True)]
    narrowest, widest = draft.profile.width_scales
    return min(max(median(wanted), narrowest), widest)


def is_crowded(draft: Draft, line: Line) -> bool:
    """Whether it was read so narrow that letters may have been dropped."""
    used = line.reading.length * COLUMN_WIDTH
    widest = draft.profile.width_scales[1] * draft.strip(line, line.turn).natural_width
    return used < _CROWDED * min(_needed_width(line.reading, draft), widest)


def needed_width_scale(draft: Draft, line: Line, share: float) -> float:
    """The scale at which a line has this share of the width that its characters need."""
    needed = _needed_width(line.reading, draft) / draft.strip(line, line.turn).natural_width
    narrowest, widest = draft.profile.width_scales
    least = narrowest if line.reading.confidence >= _LEGIBLE else max(narrowest, 0.9)
    return min(share * max(needed, least), widest)


def _needed_width(reading: Reading, draft: Draft) -> float:
    profile = draft.profile
    widths = (profile.ideograph_width if is_cjk(x) else profile.letter_width for x in reading.text)
    # Where the box has blank stretches, the characters are closer than their count suggests.
    steps = sorted(b.middle - a.middle for a, b in pairwise(reading.characters))
    filled = len(steps) and min(1, (len(steps) + 1) * 1.1 * steps[len(steps) * 2 // 3])
    return draft.effort.width * sum(widths) / max(filled or 1, 0.5)
