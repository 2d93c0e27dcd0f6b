"""Choose among several readings of a table's grid. They err in different places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from math import inf
from statistics import fmean

from ocrtet_structure.graphics import Graphics
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.tables.phrases import Phrase, text_rows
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
    scores = [
        fmean(shares) - _FAULT_WEIGHT * _contradicted(reading, graphics) if reading else -inf
        for reading, shares in zip(made, agreements, strict=True)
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


def _contradicted(cells: Reading, graphics: Graphics) -> float:
    """The fraction of the words that are in cells which the page shows to be more than one."""
    wrong = (cell for cell in cells if len(cell.words) > 1 and _is_several(cell, graphics))
    return sum(len(cell.words) for cell in wrong) / sum(len(cell.words) for cell in cells)


def _is_several(cell: TableCell, graphics: Graphics) -> bool:
    """Whether it holds only amounts, or a ruling line runs between its words."""
    rows = text_rows(cell.words, graphics.vertical_index)
    phrases: Sequence[Phrase] = [phrase for row in rows for phrase in row.phrases]
    if len(phrases) > 1 and all(x.is_value and x.text[0] not in "([" for x in phrases):
        return True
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
