"""Divide a table into columns, at vertical rules and at gaps that run down through its rows."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median

import numpy as np

from ocrtet import Array
from ocrtet.system.caching import cached_property
from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import Rect
from ocrtet_structure.patterns import MARKER, is_number
from ocrtet_structure.tables.phrases import Phrase, TextRow

_CROSSING = 0.4  # how many rows may cross a gap, as a fraction of those in the emptier column


@dataclass(slots=True)
class Divider:
    """What lies between two columns or two rows."""

    place: float
    rules: list[Rect] = field(default_factory=list)

    def absorb(self, other: Divider, length: Callable[[Rect], float]) -> None:
        """Merge a divider that has no text between it and this. The longer one gives the place."""
        if sum(map(length, other.rules)) > sum(map(length, self.rules)):
            self.place = other.place
        self.rules += other.rules


@dataclass(frozen=True, eq=False)
class PlacedRow:
    """A row of text, with its phrases placed in the table's columns."""

    text: TextRow
    cells: dict[int, Phrase]
    """The first phrase that starts in each column."""
    band: int
    """How many horizontal rules lie above it."""

    @cached_property
    def values(self) -> set[int]:
        """The columns in which it has a number."""
        return {column for column, phrase in self.cells.items() if phrase.is_value}

    @property
    def starts_in_lower_case(self) -> bool:
        return any(phrase.text[:1].islower() for phrase in self.cells.values())

    def continues_in(self, following: PlacedRow) -> bool:
        """Whether it begins a cell whose text wraps into the following row."""
        shared = self.cells.keys() & following.cells.keys()
        wraps = any(following.cells[column].text[:1].islower() for column in shared)
        return wraps and not self.starts_in_lower_case


def column_dividers(
    rows: Sequence[TextRow], vertical: Sequence[Rect], area: Rect, size: float
) -> list[Divider]:
    phrases = [phrase for row in rows for phrase in row.phrases]
    ruled = _ruled(phrases, vertical, area, size)
    height = rows[-1].bottom - rows[0].top
    long = [x for x in ruled if sum(rule.height for rule in x.rules) > 0.5 * height]
    edges = [-np.inf, *(divider.place for divider in ruled), np.inf]
    dividers = list(ruled)
    for left, right in pairwise(edges):
        inside = [[x for x in row.phrases if left < x.x <= right] for row in rows]
        inside = [row for row in inside if row]
        gaps = _gaps(inside) if inside else []
        dividers += [Divider(x) for x in gaps if not long or _separates_cells(inside, x, size)]
    return _without_needless(sorted(dividers, key=lambda divider: divider.place), rows, size)


def columns_of(phrase: Rect, places: Sequence[float], size: float) -> tuple[int, int]:
    """The first and the last column that the phrase reaches into."""
    slack = min(0.4 * size, phrase.width / 2)
    return bisect(places, phrase.left + slack), bisect(places, phrase.right - slack)


def split_at_columns(
    rows: Sequence[TextRow], places: Sequence[float], size: float
) -> list[TextRow]:
    """Split phrases that span several columns, if their words line up with those columns."""
    edges: list[list[Phrase]] = [[] for _ in range(len(places) + 1)]
    for phrase in (phrase for row in rows for phrase in row.phrases):
        first, last = columns_of(phrase, places, size)
        if first == last:
            edges[first].append(phrase)
    usual = [
        (median(x.left for x in found), median(x.right for x in found)) if found else (np.inf,) * 2
        for found in edges
    ]

    def parts(phrase: Phrase) -> list[Phrase]:
        first, last = columns_of(phrase, places, size)
        words, cuts = phrase.words, [0]
        for column in range(first + 1, last + 1):
            (left, right), (next_left, _) = usual[column - 1 : column + 1]
            for n, (a, b) in list(enumerate(pairwise(words), 1))[cuts[-1] :]:
                is_across = a.x < places[column - 1] < b.x
                is_clear = last - first > 1 or is_number(b.text) or b.left - a.right > 0.45 * size
                off_left = max(abs(b.left - next_left), abs(words[cuts[-1]].left - left))
                off_right = max(abs(a.right - right), abs(phrase.right - usual[last][1]))
                are_numbers = is_number(a.text) and is_number(b.text)
                from_left = is_clear and off_left < 0.35 * size
                if from_left or (is_across and (off_right < 0.35 * size or are_numbers)):
                    cuts.append(n)
                    break
        if first == last or len(cuts) <= last - first:
            return [phrase]
        return [Phrase.of(words[a:b]) for a, b in pairwise([*cuts, len(words)])]

    return [replace(row, phrases=[part for x in row.phrases for part in parts(x)]) for row in rows]


def _ruled(
    phrases: list[Phrase], vertical: Sequence[Rect], area: Rect, size: float
) -> list[Divider]:
    inside = (rule for rule in vertical if area.left + size < rule.x < area.right - size)
    inner = [rule for rule in inside if rule.shared_height(area) > 0.8 * size]
    dividers: list[Divider] = []
    centres = sorted(phrase.x for phrase in phrases)
    for rules in clusters(inner, lambda rule: rule.x, 0.35 * size):
        place = max(rules, key=lambda rule: rule.height).x
        last = dividers[-1].place if dividers else area.left
        # Double rules, and shading that stops short of a rule, leave slivers with no text.
        if place - last >= 2 * size or bisect(centres, place) != bisect(centres, last):
            dividers.append(Divider(place, rules))
        elif dividers:
            dividers[-1].absorb(Divider(place, rules), lambda rule: rule.height)
    return dividers


def _gaps(rows: list[list[Phrase]]) -> list[float]:
    phrases = [phrase for row in rows for phrase in row]
    places = np.unique([(phrase.left, phrase.right) for phrase in phrases])
    steps = np.zeros(len(places), int)
    np.add.at(steps, np.searchsorted(places, [x.left for x in phrases]), 1)
    np.add.at(steps, np.searchsorted(places, [x.right for x in phrases]), -1)
    cover = steps.cumsum()[:-1]  # how many phrases cover each interval
    gaps, pending = [], [(0, len(cover))]
    while pending:
        first, end = pending.pop()
        valley = _deepest_valley(cover[first:end], np.diff(places[first : end + 1]))
        if valley is not None:
            gaps.append(float(places[first + valley : first + valley + 2].mean()))
            pending += [(first, first + valley), (first + valley + 1, end)]
    return sorted(gaps)


def _deepest_valley(cover: Array, widths: Array) -> int | None:
    if len(cover) < 3:
        return None
    sides = np.minimum(np.maximum.accumulate(cover), np.maximum.accumulate(cover[::-1])[::-1])
    deep = np.flatnonzero(
        (cover <= _CROSSING * sides) & (sides > 0) | (cover == 1) & (sides == 2) & (widths > 20)
    )
    return int(deep[np.lexsort((-widths[deep], cover[deep]))[0]]) if len(deep) else None


def _separates_cells(rows: list[list[Phrase]], place: float, size: float) -> bool:
    """In a ruled table, a gap counts only if numbers or left-aligned texts follow it."""
    pairs = [(a, b) for row in rows for a, b in pairwise(row) if a.x < place < b.x]
    if sum(b.is_value for _, b in pairs) >= max(2, 0.5 * len(rows)):
        return True
    is_crossed = any(x.left < place < x.right for row in rows for x in row)
    if is_crossed or len(pairs) < max(4, 0.4 * len(rows)):
        return False
    edge = median(b.left for _, b in pairs)
    return all(
        abs(b.left - edge) < 0.4 * size < size < b.left - a.right and not MARKER.fullmatch(a.text)
        for a, b in pairs
    )


def _without_needless(
    dividers: list[Divider], rows: Sequence[TextRow], size: float
) -> list[Divider]:
    """Drop dividers that only set an offset heading or an indented label apart."""
    while True:
        places = [divider.place for divider in dividers]
        used: list[set[int]] = [set() for _ in range(len(places) + 1)]
        for number, row in enumerate(rows):
            for phrase in row.phrases:
                first, last = columns_of(phrase, places, size)
                if first == last:
                    used[first].add(number)
        needless = []
        for n, divider in enumerate(dividers):
            left, right = used[n], used[n + 1]
            if not divider.rules and not left & right:
                few, many = (left, right) if len(left) <= len(right) else (right, left)
                if n == 0 or len(few) <= 1 or max(few) < min(many):
                    needless.append((len(few), _gap_width(rows, divider.place), n))
        if not needless:
            return dividers
        del dividers[min(needless)[2]]


def _gap_width(rows: Sequence[TextRow], place: float) -> float:
    phrases = [phrase for row in rows for phrase in row.phrases]
    left = max((x.right for x in phrases if x.right <= place), default=place)
    return min((x.left for x in phrases if x.left >= place), default=place) - left
