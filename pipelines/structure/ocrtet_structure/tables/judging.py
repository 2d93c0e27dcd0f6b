"""Tell a table from the charts, lists and columns of prose that line up like one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Literal

from ocrtet_structure.boxes import Rect
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import MARKER, SECTION_NUMBER, YEAR
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.tables.phrases import TextRow
from ocrtet_structure.zones import support

Witness = Literal["frame", "bands", "alignment", "network"]


def is_table(
    cells: Sequence[TableCell],
    text: Sequence[TextRow],
    area: Rect,
    witness: Witness,
    page: Evidence,
) -> bool:
    rows, columns = max(x.rows.stop for x in cells), max(x.columns.stop for x in cells)
    filled = [cell for cell in cells if cell.words]
    per_row = [0] * rows
    for cell in filled:
        per_row[cell.rows.start] += 1
    full_rows = sum(count > 1 for count in per_row)
    phrases = [phrase for row in text for phrase in row.phrases]
    fill = sum(len(cell.rows) * len(cell.columns) for cell in filled) / (rows * columns)
    as_table, as_figure = support(page.zones, area, "table"), support(page.zones, area, "figure")
    busy = page.drawing.busy_share(area)
    if len(filled) < 3 or not full_rows or busy > 0.12 or _is_prose(text, area, witness):
        return False
    if any(
        x.label == "figure"
        and x.score > 0.7 > 2 * as_table
        and x.holds(area)
        and area.area < 0.3 * x.area
        for x in page.zones
    ):
        return False  # a legend, or a box in a diagram
    if (
        as_figure < 0.65
        and busy < 0.002
        and not any(area.holds(rule) for rule in page.drawing.upright)
    ):
        as_figure = 0  # nothing is drawn
    density = len(filled) / (rows * columns)
    if witness == "frame":
        is_regular = _is_regular(page, area)
        labelled = sum(cell.columns.start == 0 for cell in filled)
        is_blank_form = is_regular and per_row[0] >= max(2, columns - 1) and busy < 0.015
        if _has_axis(text) and density < 0.6:
            return False
        if is_blank_form and (labelled >= rows - 1 > 1 or as_figure <= as_table):
            return True
        if as_figure > as_table or not is_regular:
            return (
                density > 0.6 and len(filled) > 5 and busy < 0.04 and (is_regular or as_table > 0)
            )
        return fill > 0.35 and full_rows >= 2
    if (
        full_rows < 2
        or fill < 0.4
        or busy > 0.04
        or _has_bars(page, area)
        or _is_formula(text, area, page)
    ):
        return False
    if density < 0.6 and _has_axis(text):
        return False
    if as_figure > as_table and (density < 0.8 or full_rows < 4):
        return False
    if witness == "bands":
        return True
    if _is_list(text, columns):
        return False
    values = sum(phrase.is_value for row in text for phrase in row.phrases[1:]) / len(phrases)
    if as_table > 0.5:
        return full_rows >= 3 or values > 0.2
    if columns == 2:
        return full_rows >= 3 and values > 0.3
    return fill > 0.55 and (full_rows >= 3 or (values > 0.25 and full_rows == rows))


def _is_regular(page: Evidence, area: Rect) -> bool:
    """In a table a vertical rule ends on a horizontal one that runs far. A bar ends anywhere."""
    size = page.size
    level = [x for x in page.drawing.level if area.grown(size, size).holds(x)]
    long = sum(x.width for x in level if x.width > 0.3 * area.width)
    return long >= 0.6 * sum(x.width for x in level)


def _has_bars(page: Evidence, area: Rect) -> bool:
    tall = [
        x
        for x in page.drawing.upright
        if area.holds(x) and 2.5 * page.size < x.height < 0.8 * area.height
    ]
    return len(tall) > 3 and not _is_regular(page, area)


def _has_axis(text: Sequence[TextRow]) -> bool:
    """Numbers at the left that fall in equal steps."""
    edge = min(row.phrases[0].right for row in text)
    labels = [re.sub("[,%$ ]", "", row.phrases[0].text) for row in text if row.left < edge]
    numbers = [
        float(x) for x in labels if re.fullmatch(r"-?[0-9]+\.?[0-9]*", x) and not YEAR.fullmatch(x)
    ]
    steps = Counter(round(a - b, 6) for a, b in pairwise(numbers) if a > b)
    return max(steps.values(), default=0) >= max(3, 0.6 * len(numbers))


def _is_formula(text: Sequence[TextRow], area: Rect, page: Evidence) -> bool:
    """Fractions and limits stand in rows too, but closer ones."""
    if support(page.zones, area, "table") > 0.7 or len(text) > 12:
        return False
    phrases = [phrase for row in text for phrase in row.phrases]
    with_sign = sum(bool(re.search("[=×∑∫]", row.text)) for row in text)
    crowded = sum(b.y - a.y < 0.95 * a.height for a, b in pairwise(text))
    is_seen = support(page.zones, area, "equation") > 0
    if 2 * sum(phrase.is_value for phrase in phrases) > len(phrases):
        return False
    return with_sign > 0.4 * len(text) or is_seen or bool(with_sign and crowded >= 0.3 * len(text))


def _is_prose(text: Sequence[TextRow], area: Rect, witness: Witness) -> bool:
    """Columns of running text, whose lines are long and alike."""
    phrases = [phrase for row in text for phrase in row.phrases]
    long = [
        x for x in phrases if len(x.words) >= 4 and not x.is_value and x.width > 0.15 * area.width
    ]
    if len(long) < 0.7 * len(phrases) or witness == "frame":
        return False
    usual = median(x.width for x in long)
    alike = sum(abs(x.width - usual) < 0.12 * usual for x in long)
    return alike > 0.55 * len(phrases) or witness == "alignment"


def _is_list(text: Sequence[TextRow], columns: int) -> bool:
    """Numbered items, or a table of contents."""
    parted = [row for row in text if len(row.phrases) > 1]
    firsts = [row.phrases[0].text for row in parted]
    marked = sum(
        bool(MARKER.fullmatch(x) or SECTION_NUMBER.fullmatch(x + " ")) or x.isdecimal()
        for x in firsts
    )
    if (
        columns == 2
        and 2 * marked > len(parted)
        and not all(row.phrases[1].is_value for row in parted[1:])
    ):
        return True
    numbers = [int(x) for row in parted if (x := row.phrases[-1].text).isdecimal() and len(x) < 4]
    rising = sum(a <= b for a, b in pairwise(numbers))
    worded = all(not row.phrases[-2].is_value for row in parted)
    return (
        columns <= 3
        and worded
        and len(numbers) > max(4, 0.8 * len(parted))
        and rising >= 0.9 * (len(numbers) - 1)
    )
