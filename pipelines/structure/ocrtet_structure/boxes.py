"""Upright rectangles on the levelled page."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

_T = TypeVar("_T")


@dataclass(eq=False, slots=True)
class Rect:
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

    def holds(self, other: Rect) -> bool:
        """Whether the other's centre is inside."""
        return self.top <= other.y <= self.bottom and self.left <= other.x <= self.right

    def shared_width(self, other: Rect) -> float:
        """Negative for a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: Rect) -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def share_in(self, other: Rect) -> float:
        """How much of this one lies in the other."""
        shared = max(0, self.shared_width(other)) * max(0, self.shared_height(other))
        return shared / max(self.area, 1e-6)

    def grown(self, across: float, down: float) -> Rect:
        return Rect(self.left - across, self.top - down, self.right + across, self.bottom + down)


def edges_of(rects: Iterable[Rect]) -> tuple[float, float, float, float]:
    lefts, tops, rights, bottoms = zip(
        *((r.left, r.top, r.right, r.bottom) for r in rects), strict=True
    )
    return min(lefts), min(tops), max(rights), max(bottoms)


def around(rects: Iterable[Rect]) -> Rect:
    return Rect(*edges_of(rects))


def clusters(items: Iterable[_T], place: Callable[[_T], float], gap: float) -> list[list[_T]]:
    """In order of place, parted wherever two neighbours are further apart than `gap`."""
    groups: list[list[_T]] = []
    for item in sorted(items, key=place):
        if groups and place(item) - place(groups[-1][-1]) <= gap:
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups
