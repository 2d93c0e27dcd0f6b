"""Split a sequence into groups of neighbours, such as words into lines or lines into rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def runs(items: Iterable[_T], continues: Callable[[list[_T], _T], bool]) -> list[list[_T]]:
    """Each item joins the last group if `continues(group, item)`, and otherwise starts a group."""
    groups: list[list[_T]] = []
    for item in items:
        if groups and continues(groups[-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def clusters(items: Iterable[_T], place: Callable[[_T], float], gap: float) -> list[list[_T]]:
    """Sorted by `place`, and split wherever two neighbours are more than `gap` apart."""
    return runs(sorted(items, key=place), lambda group, x: place(x) - place(group[-1]) <= gap)
