"""Areas that may be tables, by three witnesses: rules, aligned words, and the layout network."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ocrtet_structure.boxes import Rect, around, clusters
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import CAPTION, MARKER, NOTE, TYPED_RULE
from ocrtet_structure.tables.phrases import TextRow, text_rows
from ocrtet_structure.text import TextLine, Word


class Words:
    """Those that no table has taken yet."""

    def __init__(self, lines: Sequence[TextLine], upright: Sequence[Rect]) -> None:
        self._words = sorted((word for line in lines for word in line.words), key=lambda x: x.y)
        self._heights, self._upright = [word.y for word in self._words], upright
        self.taken = {line.index for line in lines if TYPED_RULE.fullmatch(line.text)}
        """The indices of lines. A rule that is typed with dashes is in no cell."""

    def within(self, area: Rect) -> list[Word]:
        near = self._words[bisect(self._heights, area.top) : bisect(self._heights, area.bottom)]
        return [x for x in near if area.left <= x.x <= area.right and x.line not in self.taken]

    def rows(self, area: Rect) -> list[TextRow]:
        return text_rows(self.within(area), self._upright)


def framed_areas(page: Evidence) -> list[Rect]:
    """Rules that meet one another, with at least one down the inside."""
    size, upright = page.size, page.drawing.upright
    places = [rule.x for rule in upright]
    groups = {rule: [rule] for rule in (*page.drawing.level, *upright)}
    for rule in page.drawing.level:
        for other in upright[
            bisect(places, rule.left - 0.6 * size) : bisect(places, rule.right + 0.6 * size)
        ]:
            if (
                other.top - 0.6 * size < rule.y < other.bottom + 0.6 * size
                and groups[rule] is not groups[other]
            ):
                small, large = sorted((groups[rule], groups[other]), key=len)
                large += small
                groups |= dict.fromkeys(small, large)
    areas, walls = [], set(upright)
    for group in {id(group): group for group in groups.values() if len(group) > 2}.values():
        area = around(group)
        inner = [
            x
            for x in group
            if x in walls and area.left + 1.5 * size < x.x < area.right - 1.5 * size
        ]
        if inner:
            areas.append(area)
    return sorted(areas, key=lambda area: -area.area)


def banded_areas(page: Evidence, words: Words) -> Iterator[Rect]:
    """Runs of horizontal rules of one length, with rows of cells between them."""
    size = page.size
    rules = [
        rule
        for row in clusters(page.drawing.level, lambda x: x.y, 0.2 * size)
        for rule in _with_bridged(row, size)
        if rule.width > 6 * size
    ]
    stacks = [
        sorted(stack, key=lambda rule: rule.y)
        for alike in clusters(rules, lambda rule: rule.left, size)
        for stack in clusters(alike, lambda rule: rule.right, size)
        if len(stack) > 1
    ]
    for stack in sorted(stacks, key=lambda stack: -stack[0].width):
        run: list[Rect] = []
        idle = 0
        for above, below in pairwise(stack):
            band = Rect(
                min(above.left, below.left) - 0.3 * size,
                above.y,
                max(above.right, below.right) + 0.3 * size,
                below.y,
            )
            rows = words.rows(band)
            if _is_tabular(rows, band, size):
                run.append(band)
                idle = 0
            elif run and _may_be_inside(rows, band, size) and idle < 3:
                idle += bool(rows)
            elif run:
                yield around(run)
                run = []
        if run:
            yield around(run)


def _with_bridged(row: list[Rect], size: float) -> list[Rect]:
    """A rule under each column, with small gaps between, is one rule too."""
    bridged: list[Rect] = []
    for rule in sorted(row, key=lambda rule: rule.left):
        if bridged and rule.left - bridged[-1].right < size:
            bridged[-1] = around([bridged[-1], rule])
        else:
            bridged.append(rule)
    return bridged


def _is_tabular(rows: list[TextRow], band: Rect, size: float) -> bool:
    if not rows or any(CAPTION.match(row.text) or NOTE.match(row.text) for row in rows):
        return False
    parted = sum(map(is_parted, rows))
    prose = sum(_is_prose(row, band) for row in rows)
    gaps = [
        rows[0].top - band.top,
        band.bottom - rows[-1].bottom,
        *(b.top - a.bottom for a, b in pairwise(rows)),
    ]
    offset = any(a.shared_width(b) < -size for a, b in pairwise(rows))
    return (
        (4 * parted >= len(rows) or (offset and len(rows) < 9))
        and 5 * prose <= parted
        and max(gaps) < 6 * size
    )


def _may_be_inside(rows: list[TextRow], band: Rect, size: float) -> bool:
    """A double rule, or the title of a group of rows."""
    if any(CAPTION.match(row.text) or NOTE.match(row.text) or _is_prose(row, band) for row in rows):
        return False
    return len(rows) <= 3 and band.height < (1.4 + 1.5 * len(rows)) * size


def _is_prose(row: TextRow, band: Rect) -> bool:
    return any(x.width > 0.8 * band.width and len(x.words) > 6 for x in row.phrases)


def is_parted(row: TextRow) -> bool:
    """Whether it has two phrases or more, beside the marker of a list."""
    return len(row.phrases) - bool(MARKER.fullmatch(row.phrases[0].text)) > 1


def aligned_areas(page: Evidence, words: Words) -> Iterator[Rect]:
    """Runs of rows whose gaps line up. Reading order keeps a column of prose beside them out."""
    run: list[TextRow] = []
    for row in [*_rows_in_reading_order(page, words), None]:
        if row and run and _extends(run, row, page.size):
            run.append(row)
            continue
        while run and not is_parted(run[-1]) and not _hangs_from(run, page.size):
            run.pop()
        # A running head or a label may stand well above the table, and not belong to it.
        while len(run) > 2 and (
            not is_parted(run[0])
            or run[1].y - run[0].y > max(2.6 * page.size, 2 * (run[2].y - run[1].y))
        ):
            run.pop(0)
        if sum(map(is_parted, run)) >= 2:
            yield around(run).grown(0.3 * page.size, 0.2 * page.size)
        run = [row] if row and is_parted(row) and not CAPTION.match(row.text) else []


def _rows_in_reading_order(page: Evidence, words: Words) -> list[TextRow]:
    columns: list[list[TextLine]] = []
    for line in page.lines:
        if line.level and line.index not in words.taken:
            if not columns or line.y < columns[-1][-1].y - 2.5 * page.size:
                columns.append([])
            columns[-1].append(line)
    return [
        row
        for lines in columns
        for row in text_rows([word for line in lines for word in line.words], page.drawing.upright)
    ]


def _hangs_from(run: list[TextRow], size: float) -> bool:
    """Whether the last row is the end of a wrapped cell."""
    before, last = run[-2:]
    is_close = last.y - before.y < 1.45 * size and not NOTE.match(last.text)
    return is_close and (last.left > run[0].phrases[0].right or last.text[:1].islower())


def _extends(run: list[TextRow], row: TextRow, size: float) -> bool:
    if (
        not -size < row.top - run[-1].bottom < 3.2 * size
        or CAPTION.match(row.text)
        or NOTE.match(row.text)
    ):
        return False
    parted = [other for other in run[-12:] if is_parted(other)][-3:]
    if not parted:
        return False
    is_figures = all(other.phrases[-1].is_value for other in parted) and len(run) > 4
    if (
        is_figures
        and row.top - run[-1].bottom > 1.6 * size
        and row.left > parted[-1].phrases[1].left
        and not row.phrases[-1].is_value
    ):
        return False  # the header of another table
    widest = max(parted, key=lambda other: len(other.phrases))
    gaps = [(a.right, b.left) for a, b in pairwise(widest.phrases)]
    covered = sum(
        any(x.left < left and x.right > right for x in row.phrases) for left, right in gaps
    )
    if is_parted(row):
        return 2 * covered <= len(gaps) or (len(row.phrases) > 2 and len(run) < 3)
    lone = next((n for n, other in enumerate(reversed(run)) if is_parted(other)), 0)
    return lone < 6 and (not covered or (len(gaps) > 2 and row.width < 0.5 * widest.width))
