"""Geometry of the boxes in a result: four corners, clockwise from the text's own top left."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ocrtet_client import Box
from ocrtet_client.results import box_of

_SAME_ROW = 0.45  # of a box's height: how far above or below it a neighbour's centre may be


class Bounds(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def box(self) -> Box:
        return box_of(*self)


def bounds(boxes: Iterable[Iterable[Sequence[int]]]) -> Bounds:
    """The smallest upright rectangle around the boxes, or around any lists of points."""
    xs, ys = zip(*(point for box in boxes for point in box), strict=True)
    return Bounds(min(xs), min(ys), max(xs), max(ys))


def centre(box: Box) -> tuple[float, float]:
    return sum(x for x, _ in box) / 4, sum(y for _, y in box) / 4


def on_one_row(first: Box, second: Box) -> bool:
    """Whether they stand side by side, in whichever direction the first one's text runs."""
    (x0, y0), (x1, y1) = first[0], first[3]
    down, (x, y) = (x1 - x0, y1 - y0), (centre(second)[n] - centre(first)[n] for n in (0, 1))
    return abs(x * down[0] + y * down[1]) <= _SAME_ROW * (down[0] ** 2 + down[1] ** 2)


def slice_box(box: Box, start: float, end: float) -> Box:
    """The part between two fractions of its length."""

    def between(a: tuple[int, int], b: tuple[int, int], fraction: float) -> tuple[int, int]:
        return round(a[0] + fraction * (b[0] - a[0])), round(a[1] + fraction * (b[1] - a[1]))

    a, b, c, d = box
    return between(a, b, start), between(a, b, end), between(d, c, end), between(d, c, start)


def spanning(first: Box, last: Box) -> Box:
    """From the left side of one word's box to the right side of another's."""
    return first[0], last[1], last[2], first[3]
