"""The order of several sheets in one photo."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import quarter_turns, rotation

_INSET = 0.15  # of a sheet's size, since the rectangles around tilted sheets overlap


def sheets_in_order(quads: Mapping[int, Array], from_right: bool) -> list[int]:
    """Row by row, as the page's text runs. `quads` are the lines of each sheet, by its number.

    Number 0, the text that lies on no sheet, comes last.
    """
    if len(quads) < 2:
        return list(quads)
    # The sheets say which way is up, unless they disagree.
    turns = {quarter_turns(own.sum(axis=0)) for number, own in quads.items() if number}
    boxes, upright = {}, rotation(turns.pop() * np.pi / 2 if len(turns) == 1 else 0)
    for number in quads.keys() - {0}:
        points = quads[number].reshape(-1, 2) @ upright
        points = points * (-1 if from_right else 1, 1)
        low, high = points.min(axis=0), points.max(axis=0)
        boxes[number] = np.array([low + _INSET * (high - low), high - _INSET * (high - low)])
    return [*_cut(sorted(boxes), boxes), *(quads.keys() & {0})]


def _cut(numbers: list[int], boxes: Mapping[int, Array]) -> list[int]:
    """Part them at the first gap that runs across, or else at the first that runs down."""
    for axis in (1, 0):
        numbers = sorted(numbers, key=lambda number: boxes[number][0, axis])
        reached = np.maximum.accumulate([boxes[number][1, axis] for number in numbers])
        for count in range(1, len(numbers)):
            if boxes[numbers[count]][0, axis] > reached[count - 1]:
                return _cut(numbers[:count], boxes) + _cut(numbers[count:], boxes)
    return numbers
