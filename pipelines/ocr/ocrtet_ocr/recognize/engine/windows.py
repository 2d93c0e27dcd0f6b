"""A line of any length as windows of the recogniser's width gears, and back as one line."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrtet import Array
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import BLANK

_OVERLAP = 3 * LINE_HEIGHT
_LEEWAY = 0.93  # a line may lose this little more of its width to fit the gear below


@dataclass(frozen=True, slots=True)
class Window:
    """In pixels of the line at the recogniser's height. `gear - width` is padding."""

    start: int
    width: int
    gear: int


def plan_windows(natural: int, width_scale: float, gears: Sequence[int]) -> list[Window]:
    """Cover a line `natural` pixels long, resized to about `width_scale` of that.

    The last window ends where the resized line does.
    The plan depends on this line alone, and not on its neighbours in a batch.
    """
    widest = gears[-1]
    least, most = _LEEWAY * natural * width_scale, max(natural, math.ceil(natural * width_scale))
    windows: list[Window] = []
    start = 0
    while least - start > widest:
        windows.append(Window(start, widest, widest))
        start += widest - min(_OVERLAP, widest // 2 // COLUMN_WIDTH * COLUMN_WIDTH)
    gear = next(gear for gear in gears if gear >= least - start)
    # Where the gear has width to spare, the line is narrowed less rather than padded.
    return [*windows, Window(start, min(gear, most - start), gear)]


def join_windows(windows: Sequence[Window], columns: Sequence[Array]) -> Array:
    """Change from one window to the next where both see a gap, near the middle of the overlap."""
    line = columns[0]
    for window, following in zip(windows[1:], columns[1:], strict=True):
        offset = window.start // COLUMN_WIDTH
        ours, theirs = line["best"][offset:], following["best"][: len(line) - offset]
        both_blank = (ours == BLANK) & (theirs == BLANK)
        # The two may place a character a column apart, but then they disagree beside the gap.
        agreed = np.convolve(ours == theirs, np.ones(3), "same") == 3
        from_middle = np.abs(np.arange(len(ours)) / len(ours) - 0.5)
        seam = int(np.argmax(0.3 * both_blank + 0.3 * agreed - from_middle))
        line = np.concatenate([line[: offset + seam], following[seam:]])
    return line
