"""The width scale: how much a line is narrowed or stretched before the recogniser reads it.

The recogniser's time is in proportion to that width. CTC needs about two columns for each
character, and drops letters below that. Chinese and wide type have far more at their natural
width, and small crowded print has fewer.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, LineState, PageState

_CROWDED = 0.85  # of the width that a line's characters need


def page_width_scale(page: PageState, sample: Sequence[LineState]) -> float:
    narrowest, widest = page.profile.width_scales
    return min(max(median(_needed_scale(page, line) for line in sample), narrowest), widest)


def line_width_scale(page: PageState, line: LineState, factor: float) -> float:
    """The scale at which a line has `factor` times the width that its characters need."""
    narrowest, widest = page.profile.width_scales
    if line.reading.confidence < LOW_CONFIDENCE:  # it may have many more characters than were read
        narrowest = max(narrowest, 0.9)
    return min(factor * max(_needed_scale(page, line), narrowest), widest)


def is_crowded(page: PageState, line: LineState) -> bool:
    """Whether it was read so narrow that letters may have been dropped."""
    used = line.reading.length * COLUMN_WIDTH / page.crop(line).natural_width
    return used < _CROWDED * min(_needed_scale(page, line), page.profile.width_scales[1])


def _needed_scale(page: PageState, line: LineState) -> float:
    reading, profile = line.reading, page.profile
    widths = (profile.ideograph_width if is_cjk(x) else profile.letter_width for x in reading.text)
    # Where part of the box is blank, the characters are closer than their count suggests.
    steps = sorted(b.middle - a.middle for a, b in pairwise(reading.characters))
    filled = len(steps) and min(1, (len(steps) + 1) * 1.1 * steps[len(steps) * 2 // 3])
    needed = page.preset.width * sum(widths) / max(filled or 1, 0.5)
    return needed / page.crop(line).natural_width
