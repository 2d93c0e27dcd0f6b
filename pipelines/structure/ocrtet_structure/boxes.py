"""Upright rectangles on the deskewed page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ocrtet import Array

_BAND = 128  # pixels


@dataclass(eq=False, slots=True)
class Rect:
    """`x` and `y` are its centre."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    def contains(self, other: Rect) -> bool:
        """Whether the other's centre is inside this one."""
        return self.top <= other.y <= self.bottom and self.left <= other.x <= self.right

    def shared_width(self, other: Rect) -> float:
        """How far the two overlap horizontally. It is negative for a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: Rect) -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def fraction_in(self, other: Rect) -> float:
        """The fraction of this one's area that lies in the other."""
        shared = max(0, self.shared_width(other)) * max(0, self.shared_height(other))
        return shared / max(self.area, 1e-6)

    def crop(self, image: Array) -> Array:
        """A view of the image's pixels inside this rectangle."""
        edges = self.left, self.top, self.right, self.bottom
        left, top, right, bottom = (max(0, round(edge)) for edge in edges)
        return image[top:bottom, left:right]

    def padded(self, across: float, down: float) -> Rect:
        return Rect(self.left - across, self.top - down, self.right + across, self.bottom + down)


class HeightIndex:
    """Finds the rectangles at some height of a page, without looking at all of them."""

    def __init__(self, rects: Sequence[Rect]) -> None:
        self._rects = rects
        self._by_band: dict[int, list[int]] = defaultdict(list)
        for number, rect in enumerate(rects):
            for band in _bands(rect.top, rect.bottom):
                self._by_band[band].append(number)

    def between(self, top: float, bottom: float) -> list[Rect]:
        """Those that reach between these heights, and perhaps a few more, in their given order."""
        numbers = {n for band in _bands(top, bottom) for n in self._by_band.get(band, ())}
        return [self._rects[number] for number in sorted(numbers)]


def _bands(top: float, bottom: float) -> range:
    return range(int(top // _BAND), int(bottom // _BAND) + 1)


def edges_of(rects: Iterable[Rect]) -> tuple[float, float, float, float]:
    edges = ((r.left, r.top, r.right, r.bottom) for r in rects)
    lefts, tops, rights, bottoms = zip(*edges, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def around(rects: Iterable[Rect]) -> Rect:
    return Rect(*edges_of(rects))
