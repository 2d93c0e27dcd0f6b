"""Tell a table from the charts, lists, formulas and columns of prose that line up like one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from ocrtet.system.caching import cached_property
from ocrtet_document.grouping import clusters
from ocrtet_document.text.mathematics import EQUATION_NUMBER
from ocrtet_structure.boxes import Rect
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.layout import best_score
from ocrtet_structure.patterns import MARKER, SECTION_NUMBER, YEAR, is_postal_address
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.tables.phrases import Phrase, TextRow, is_bold_header

TableSource = Literal["detector", "frame", "bands", "alignment", "network"]
"""What proposed an area: a sure box, a frame, horizontal rules, aligned words, or a weak box."""
BY_NETWORKS_ALONE = 0.95
"""The agreement that an area needs if the rules would not take it for a table."""


@dataclass(frozen=True)
class Candidate:
    cells: Sequence[TableCell]
    text: Sequence[TextRow]
    area: Rect
    page: PageFeatures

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
        """The number of rows that have text in two cells or more."""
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
    def pictures(self) -> float:
        """The fraction of its area that has the edges of pictures."""
        return self.page.graphics.picture_density(self.area)

    @cached_property
    def vertical(self) -> list[Rect]:
        area = self.area.padded(self.page.font_size, 0)
        return [rule for rule in self.page.graphics.vertical if area.contains(rule)]

    @cached_property
    def has_long_rules(self) -> bool:
        """Whether most horizontal rules are long. The tops of a chart's bars are not."""
        area = self.area.padded(self.page.font_size, self.page.font_size)
        widths = [rule.width for rule in self.page.graphics.horizontal if area.contains(rule)]
        return sum(x for x in widths if x > 0.3 * self.area.width) >= 0.6 * sum(widths)

    @cached_property
    def table_score(self) -> float:
        return self.page.layout_score(self.area, "table")

    @cached_property
    def detector_score(self) -> float:
        padded = (x for x in self.page.detected if self.area.fraction_in(x) > 0.5)
        return max((box.score for box in padded), default=0)

    @cached_property
    def figure_score(self) -> float:
        """The network also labels whole pages, and tables with nothing drawn, as figures."""
        has_tall_rules = any(rule.height > 2.5 * self.page.font_size for rule in self.vertical)
        if self.pictures < 0.002 and not has_tall_rules and self.full_rows > 2:
            return 0
        half_page = 0.5 * self.page.bounds.area
        boxes = [box for box in self.page.layout if box.area < half_page or self.pictures > 0.01]
        return best_score(boxes, self.area, "figure")


def agreement_needed(table: Candidate, source: TableSource, is_drawn: bool) -> float | None:
    """How far two readings of its cells must agree for it to be a table, or None if it is none.

    Readings of a real table agree, and those of a chart, a list or prose do not. The less else
    speaks for it, the more they must. `is_drawn` says that rules enclose every cell.
    """
    is_certain = table.detector_score > 0.98
    if table.pictures > 0.12:
        return None
    if len(table.filled) < 3 or not table.full_rows:  # the rules see no grid in it
        return BY_NETWORKS_ALONE if is_certain and len(table.phrases) > 3 else None
    if _is_chart(table) or (source != "frame" and not is_drawn and _is_addresses(table)):
        return None
    if (is_certain and source == "detector") or _passes_the_rules(table, source):
        if is_certain or min(table.detector_score, table.table_score) > 0.5:
            return 0 if is_drawn else 0.01
        return 0.5 if is_drawn else 0.75
    is_seen = (table.detector_score > 0.8 or table.table_score > 0.35) and table.pictures < 0.04
    has_values = sum(phrase.is_value for phrase in table.phrases) > 0.15 * len(table.phrases)
    headers = list(map(is_bold_header, table.text))
    has_header = headers[0] and 3 * sum(headers) < table.full_rows
    is_likely = has_header or (is_seen and (is_drawn or has_values))
    return BY_NETWORKS_ALONE if is_likely and not _is_something_else(table, source) else None


def _passes_the_rules(table: Candidate, source: TableSource) -> bool:
    if source == "detector":
        return not _is_something_else(table, source)
    if source == "frame":
        return _is_ruled_table(table)
    if table.full_rows < 2 or table.coverage < 0.4 or table.pictures > 0.04:
        return False
    if table.figure_score > table.table_score and (table.density < 0.8 or table.full_rows < 4):
        return False
    is_table = source == "bands" or _is_unruled_table(table)
    return is_table and not _is_something_else(table, source)


def _is_something_else(table: Candidate, source: TableSource) -> bool:
    is_list = source not in ("frame", "bands") and _is_list(table)
    return is_list or _has_bars(table) or _is_formula(table) or _is_prose(table, source)


def _is_ruled_table(table: Candidate) -> bool:
    area, size = table.area, table.page.font_size
    has_sides = all(
        any(abs(x.x - side) < size for x in table.vertical) for side in (area.left, area.right)
    )
    if not has_sides and max(len(cell.words) for cell in table.filled) > 120:
        return False  # columns of a page, with a line between them
    top = sum(cell.rows.start == 0 for cell in table.filled)
    labels = sum(cell.columns.start == 0 for cell in table.filled)
    has_header = top >= max(2, table.columns - 1)
    is_blank_form = table.has_long_rules and has_header and table.pictures < 0.015
    if is_blank_form and (labels >= table.rows - 1 > 1 or table.figure_score <= table.table_score):
        return True
    if table.figure_score > table.table_score or not table.has_long_rules:
        is_orderly = table.has_long_rules or table.table_score > 0
        is_full = table.density > 0.6 and len(table.filled) > 5
        return is_full and is_orderly and table.pictures < 0.04
    return table.coverage > 0.35 and table.full_rows >= 2


def _is_unruled_table(table: Candidate) -> bool:
    values = sum(x.is_value for row in table.text for x in row.phrases[1:]) / len(table.phrases)
    if table.table_score > 0.5:
        return table.full_rows >= 3 or values > 0.2
    if table.columns == 2:
        return table.full_rows >= 3 and values > 0.3
    is_short_but_clear = table.full_rows == table.rows and values > 0.25
    return table.coverage > 0.55 and (table.full_rows >= 3 or is_short_but_clear)


def _is_chart(table: Candidate) -> bool:
    """Whether it is a legend inside a figure, or has an axis of evenly falling numbers."""
    around = (box for box in table.page.layout if box.contains(table.area))
    figures = [box for box in around if box.label == "figure" and box.score > 0.7]
    is_inside = any(table.area.area < 0.3 * x.area < 0.15 * table.page.bounds.area for x in figures)
    if is_inside and len(table.filled) < 10 and table.table_score < 0.35:
        return True
    edge = min(row.phrases[0].right for row in table.text)
    labels = [re.sub("[,%$ ]", "", row.phrases[0].text) for row in table.text if row.left < edge]
    numbers = [
        float(x) for x in labels if re.fullmatch(r"-?[0-9]+\.?[0-9]*", x) and not YEAR.fullmatch(x)
    ]
    steps = Counter(round(a - b, 6) for a, b in pairwise(numbers) if a > b)
    return table.density < 0.6 and max(steps.values(), default=0) >= max(3, 0.6 * len(numbers))


def _is_addresses(table: Candidate) -> bool:
    """Such as those to bill and to ship to, side by side."""
    if table.columns > 3 or any(phrase.is_value for phrase in table.phrases):
        return False
    columns = clusters(table.phrases, lambda phrase: phrase.left, table.page.font_size)
    texts = ([x.text for x in sorted(column, key=lambda x: x.y)] for column in columns)
    return all(len(rows) > 3 and is_postal_address(rows[1:]) for rows in texts)


def _has_bars(table: Candidate) -> bool:
    tall = [
        x for x in table.vertical if 2.5 * table.page.font_size < x.height < 0.8 * table.area.height
    ]
    return len(tall) > 3 and not table.has_long_rules


def _is_formula(table: Candidate) -> bool:
    """Fractions and limits stand in rows too, but those are closer together."""
    text = table.text
    if any("=" in row.text and EQUATION_NUMBER.fullmatch(row.phrases[-1].text) for row in text):
        return True
    values = sum(phrase.is_value for phrase in table.phrases)
    if table.table_score > 0.5 or len(text) > 12 or 2 * values > len(table.phrases):
        return False
    with_sign = sum(bool(re.search("[=×∑∫]", row.text)) for row in text)
    crowded = sum(b.y - a.y < 0.95 * a.height for a, b in pairwise(text))
    is_hinted = with_sign or len(text) < 5 or table.page.layout_score(table.area, "equation")
    return with_sign > 0.4 * len(text) or bool(is_hinted and crowded >= 0.3 * len(text))


def _is_prose(table: Candidate, source: TableSource) -> bool:
    """Columns of running text, whose lines are long and alike."""
    wide = (phrase for phrase in table.phrases if phrase.width > 0.15 * table.area.width)
    long = [phrase for phrase in wide if len(phrase.words) >= 4 and not phrase.is_value]
    if len(long) < 0.7 * len(table.phrases):
        return False
    usual = median(x.width for x in long)
    alike = sum(abs(x.width - usual) < 0.12 * usual for x in long)
    return alike > 0.55 * len(table.phrases) or source == "alignment"


def _is_list(table: Candidate) -> bool:
    """Numbered items, or a table of contents."""
    split = [row.phrases for row in table.text if len(row.phrases) > 1]
    firsts = [phrases[0].text for phrases in split]
    marked = sum(
        bool(MARKER.fullmatch(x) or SECTION_NUMBER.fullmatch(x + " ") or x.isdecimal())
        for x in firsts
    )
    is_numbered = table.columns == 2 and 2 * marked > len(split)
    if is_numbered and not all(x[1].is_value for x in split[1:]):
        return True
    numbers = [int(x[-1].text) for x in split if re.fullmatch("[0-9]{1,3}", x[-1].text)]
    rising = sum(a <= b for a, b in pairwise(numbers))
    is_worded = table.columns <= 3 and not any(x[-2].is_value for x in split)
    has_page_numbers = len(numbers) > max(4, 0.8 * len(split))
    return is_worded and has_page_numbers and rising >= 0.9 * (len(numbers) - 1)
