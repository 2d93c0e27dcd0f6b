"""Choose among several readings of a table's grid. They err in different places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from math import inf
from statistics import fmean
from typing import NamedTuple

from ocrtet_structure.graphics import Graphics
from ocrtet_structure.patterns import YEAR
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.tables.phrases import TextRow, text_rows
from ocrtet_structure.text import Word

Reading = list[TableCell]
_FAULT_WEIGHT = 0.5
_TRUST = 0.05  # added to the first reading's mean agreement with the others


def best_reading(
    readings: Iterable[Reading], graphics: Graphics, trust_first: bool = False
) -> tuple[Reading, float | None]:
    """The one that agrees most with the others and with the page. The earlier one wins a tie.

    With it comes how well the closest other one agrees, from 0 to 1, or None if there is no other.
    A reading with no cells says that there is no table. `readings` are made as they are asked for,
    and none is asked for after one has confirmed the first.
    """
    made: list[Reading] = []
    claims: list[set[Hashable]] = []
    for reading in readings:
        own = _claims(reading)
        if claims and own == claims[0]:
            return made[0], 1
        made.append(reading)
        claims.append(own)
    if len(made) == 1:
        return made[0], None
    agreements = [
        [
            2 * len(own & other) / max(1, len(own) + len(other))
            for other in claims
            if other is not own
        ]
        for own in claims
    ]
    faults = [_faults(reading, graphics) for reading in made]
    # Two amounts in one cell would be a wrong answer, however many readings say so.
    most_stacked = faults[0].stacked_amounts if made[0] else inf
    scores = [
        fmean(shares) - _FAULT_WEIGHT * fault.fraction
        if reading and fault.stacked_amounts <= most_stacked
        else -inf
        for reading, shares, fault in zip(made, agreements, faults, strict=True)
    ]
    scores[0] += _TRUST * trust_first
    best = scores.index(max(scores))
    return made[best], max(agreements[best])


def _claims(cells: Reading) -> set[Hashable]:
    """Which words share a cell, how far it spans, and which cells follow it across and down."""
    filled = [cell for cell in cells if cell.words]
    claims: set[Hashable] = {(frozenset(x.words), len(x.rows), len(x.columns)) for x in filled}
    claims |= {frozenset(cell.words) for cell in filled}
    for axis in ("rows", "columns"):
        strips: dict[int, list[Word]] = defaultdict(list)
        for cell in filled:
            strips[getattr(cell, axis).start].append(cell.words[0])
        claims |= {(axis, *pair) for strip in strips.values() for pair in pairwise(strip)}
    return claims


class _Faults(NamedTuple):
    stacked_amounts: int
    """How many amounts are in a cell that has another already."""
    fraction: float
    """That of the words which are in such cells, or in cells that a ruling line divides."""


def _faults(cells: Reading, graphics: Graphics) -> _Faults:
    texts = {x: text_rows(x.words, graphics.vertical_index) for x in cells if len(x.words) > 1}
    stacked = {cell: count - 1 for cell, rows in texts.items() if (count := _amounts(rows)) > 1}
    divided = {cell for cell, rows in texts.items() if _is_divided(cell, rows, graphics)}
    wrong = sum(len(cell.words) for cell in {*stacked, *divided})
    return _Faults(sum(stacked.values()), wrong / max(1, sum(len(cell.words) for cell in cells)))


def _amounts(rows: Sequence[TextRow]) -> int:
    """A year in a heading or a deviation in brackets may stand under a number, so is none."""
    values = (x.text for row in rows for x in row.phrases if x.is_value)
    return sum(text[0] not in "([±" and not YEAR.fullmatch(text) for text in values)


def _is_divided(cell: TableCell, rows: Sequence[TextRow], graphics: Graphics) -> bool:
    is_divided_across = any(
        a.right < rule.x < b.left and rule.top < row.y < rule.bottom
        for row in rows
        for a, b in pairwise(row.phrases)
        for rule in graphics.vertical_index.between(row.y, row.y)
    )
    return is_divided_across or any(
        a.y < rule.y < b.y
        and rule.left < min(a.left, b.left) + 2
        and rule.width > 0.95 * cell.width
        for a, b in pairwise(rows)
        for rule in graphics.horizontal_index.between(a.y, b.y)
    )
