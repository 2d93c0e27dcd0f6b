"""Tell a table from the charts, lists, formulas and columns of prose that line up like one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Literal

from ocrtet_structure.boxes import Rect
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import MARKER, SECTION_NUMBER, YEAR
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.tables.phrases import Phrase, TextRow
from ocrtet_structure.zones import support

Witness = Literal["frame", "bands", "alignment", "network"]


@dataclass(frozen=True)
class Candidate:
    cells: Sequence[TableCell]
    text: Sequence[TextRow]
    area: Rect
    page: Evidence

    @cached_property
    def rows(self) -> int:
        return max(cell.rows.stop for cell in self.cells)

    @cached_property
    def columns(self) -> int:
        return max(cell.columns.stop for cell in self.cells)

    @cached_property
    def filled(self) -> list[TableCell]:
        return [cell for cell in self.cells if cell.words]

    @cached_property
    def full_rows(self) -> int:
        """Those with text in two cells or more."""
        return sum(count > 1 for count in Counter(x.rows.start for x in self.filled).values())

    @property
    def density(self) -> float:
        return len(self.filled) / (self.rows * self.columns)

    @property
    def coverage(self) -> float:
        """Like `density`, but a cell counts for every place that it spans."""
        return sum(len(x.rows) * len(x.columns) for x in self.filled) / (self.rows * self.columns)

    @cached_property
    def phrases(self) -> list[Phrase]:
        return [phrase for row in self.text for phrase in row.phrases]

    @cached_property
    def busy(self) -> float:
        return self.page.drawing.busy_share(self.area)

    @cached_property
    def upright(self) -> list[Rect]:
        return list(filter(self.area.grown(self.page.size, 0).holds, self.page.drawing.upright))

    @cached_property
    def is_regular(self) -> bool:
        """Most of a table's horizontal rules run far. The tops of a chart's bars do not."""
        level = list(
            filter(self.area.grown(self.page.size, self.page.size).holds, self.page.drawing.level)
        )
        long = sum(rule.width for rule in level if rule.width > 0.3 * self.area.width)
        return long >= 0.6 * sum(rule.width for rule in level)

    @cached_property
    def as_table(self) -> float:
        return support(self.page.zones, self.area, "table")

    @cached_property
    def as_figure(self) -> float:
        """The network also gives that name to whole pages, and to tables with nothing drawn."""
        has_walls = any(rule.height > 2.5 * self.page.size for rule in self.upright)
        if self.busy < 0.002 and not has_walls and self.full_rows > 2:
            return 0
        zones = [
            x for x in self.page.zones if x.area < 0.5 * self.page.page.area or self.busy > 0.01
        ]
        return support(zones, self.area, "figure")


def is_table(found: Candidate, witness: Witness) -> bool:
    if len(found.filled) < 3 or not found.full_rows or found.busy > 0.12 or _is_chart(found):
        return False
    if witness == "frame":
        return _is_ruled_table(found)
    if found.full_rows < 2 or found.coverage < 0.4 or found.busy > 0.04:
        return False
    if found.as_figure > found.as_table and (found.density < 0.8 or found.full_rows < 4):
        return False
    if _has_bars(found) or _is_formula(found) or _is_prose(found, witness):
        return False
    return witness == "bands" or (not _is_list(found) and _is_unruled_table(found))


def _is_ruled_table(found: Candidate) -> bool:
    area, size = found.area, found.page.size
    is_walled = all(
        any(abs(x.x - side) < size for x in found.upright) for side in (area.left, area.right)
    )
    if not is_walled and max(len(cell.words) for cell in found.filled) > 120:
        return False  # columns of a page, with a line between them
    top = sum(cell.rows.start == 0 for cell in found.filled)
    labels = sum(cell.columns.start == 0 for cell in found.filled)
    is_blank_form = found.is_regular and top >= max(2, found.columns - 1) and found.busy < 0.015
    if is_blank_form and (labels >= found.rows - 1 > 1 or found.as_figure <= found.as_table):
        return True
    if found.as_figure > found.as_table or not found.is_regular:
        is_orderly = found.is_regular or found.as_table > 0
        return found.density > 0.6 and len(found.filled) > 5 and found.busy < 0.04 and is_orderly
    return found.coverage > 0.35 and found.full_rows >= 2


def _is_unruled_table(found: Candidate) -> bool:
    values = sum(x.is_value for row in found.text for x in row.phrases[1:]) / len(found.phrases)
    if found.as_table > 0.5:
        return found.full_rows >= 3 or values > 0.2
    if found.columns == 2:
        return found.full_rows >= 3 and values > 0.3
    is_short_but_clear = found.full_rows == found.rows and values > 0.25
    return found.coverage > 0.55 and (found.full_rows >= 3 or is_short_but_clear)


def _is_chart(found: Candidate) -> bool:
    """A legend or a box inside a figure, or a grid with numbers at its left that fall in steps."""
    around = [
        x for x in found.page.zones if x.label == "figure" and x.score > 0.7 and x.holds(found.area)
    ]
    is_inside = any(found.area.area < 0.3 * x.area < 0.15 * found.page.page.area for x in around)
    if is_inside and len(found.filled) < 10 and found.as_table < 0.35:
        return True
    edge = min(row.phrases[0].right for row in found.text)
    labels = [re.sub("[,%$ ]", "", row.phrases[0].text) for row in found.text if row.left < edge]
    numbers = [
        float(x) for x in labels if re.fullmatch(r"-?[0-9]+\.?[0-9]*", x) and not YEAR.fullmatch(x)
    ]
    steps = Counter(round(a - b, 6) for a, b in pairwise(numbers) if a > b)
    return found.density < 0.6 and max(steps.values(), default=0) >= max(3, 0.6 * len(numbers))


def _has_bars(found: Candidate) -> bool:
    tall = [x for x in found.upright if 2.5 * found.page.size < x.height < 0.8 * found.area.height]
    return len(tall) > 3 and not found.is_regular


def _is_formula(found: Candidate) -> bool:
    """Fractions and limits stand in rows too, but closer ones."""
    text = found.text
    if (
        found.as_table > 0.5
        or len(text) > 12
        or 2 * sum(x.is_value for x in found.phrases) > len(found.phrases)
    ):
        return False
    with_sign = sum(bool(re.search("[=×∑∫]", row.text)) for row in text)
    crowded = sum(b.y - a.y < 0.95 * a.height for a, b in pairwise(text))
    is_hinted = with_sign or len(text) < 5 or support(found.page.zones, found.area, "equation")
    return with_sign > 0.4 * len(text) or bool(is_hinted and crowded >= 0.3 * len(text))


def _is_prose(found: Candidate, witness: Witness) -> bool:
    """Columns of running text, whose lines are long and alike."""
    long = [
        x
        for x in found.phrases
        if len(x.words) >= 4 and not x.is_value and x.width > 0.15 * found.area.width
    ]
    if len(long) < 0.7 * len(found.phrases):
        return False
    usual = median(x.width for x in long)
    alike = sum(abs(x.width - usual) < 0.12 * usual for x in long)
    return alike > 0.55 * len(found.phrases) or witness == "alignment"


def _is_list(found: Candidate) -> bool:
    """Numbered items, or a table of contents."""
    parted = [row.phrases for row in found.text if len(row.phrases) > 1]
    firsts = [phrases[0].text for phrases in parted]
    marked = sum(
        bool(MARKER.fullmatch(x) or SECTION_NUMBER.fullmatch(x + " ") or x.isdecimal())
        for x in firsts
    )
    if (
        found.columns == 2
        and 2 * marked > len(parted)
        and not all(x[1].is_value for x in parted[1:])
    ):
        return True
    numbers = [int(x[-1].text) for x in parted if re.fullmatch("[0-9]{1,3}", x[-1].text)]
    rising = sum(a <= b for a, b in pairwise(numbers))
    is_worded = found.columns <= 3 and not any(x[-2].is_value for x in parted)
    return (
        is_worded
        and len(numbers) > max(4, 0.8 * len(parted))
        and rising >= 0.9 * (len(numbers) - 1)
    )
