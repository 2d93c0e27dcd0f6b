"""Propose areas that may be tables: from frames, from horizontal rules and from aligned words."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ocrtet_document.grouping import clusters, runs
from ocrtet_structure.boxes import HeightIndex, Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.patterns import CAPTION, MARKER, NOTE, TYPED_RULE, is_caption_or_note
from ocrtet_structure.tables.phrases import TextRow, text_rows
from ocrtet_structure.text import TextLine, Word


class FreeWords:
    """The page's words that no table has taken yet."""

    def __init__(self, lines: Sequence[TextLine], vertical: HeightIndex) -> None:
        self._words = sorted((word for line in lines for word in line.words), key=lambda x: x.y)
        self._heights, self._vertical = [word.y for word in self._words], vertical
        self.taken = {line.index for line in lines if TYPED_RULE.fullmatch(line.text)}
        """The indices of lines that are not free. A rule typed with dashes is in no cell."""

    def within(self, area: Rect) -> list[Word]:
        near = self._words[bisect(self._heights, area.top) : bisect(self._heights, area.bottom)]
        return [x for x in near if area.left <= x.x <= area.right and x.line not in self.taken]

    def rows(self, area: Rect) -> list[TextRow]:
        return text_rows(self.within(area), self._vertical)


def framed_areas(page: PageFeatures) -> list[Rect]:
    """Groups of rules that meet one another, with at least one vertical rule inside."""
    size, vertical = page.font_size, page.graphics.vertical
    reach = 0.6 * size
    groups = {rule: [rule] for rule in (*page.graphics.horizontal, *vertical)}
    for rule in page.graphics.horizontal:
        for other in page.graphics.vertical_index.between(rule.y - reach, rule.y + reach):
            meets = (
                rule.left - reach < other.x <= rule.right + reach
                and other.top - reach < rule.y < other.bottom + reach
            )
            if meets and groups[rule] is not groups[other]:
                small, large = sorted((groups[rule], groups[other]), key=len)
                large += small
                groups |= dict.fromkeys(small, large)
    areas, verticals = [], set(vertical)
    for group in {id(group): group for group in groups.values() if len(group) > 2}.values():
        area = around(group)
        left, right = area.left + 1.5 * size, area.right - 1.5 * size
        if any(rule in verticals and left < rule.x < right for rule in group):
            areas.append(area)
    return sorted(areas, key=lambda area: -area.area)


def rule_stacks(page: PageFeatures) -> list[list[Rect]]:
    """Groups of horizontal rules with the same ends, each from the top. The widest is first."""
    size = page.font_size
    rules = [x for x in joined_rules(page.graphics.horizontal, size) if x.width > 6 * size]
    stacks = [
        sorted(stack, key=lambda rule: rule.y)
        for alike in clusters(rules, lambda rule: rule.left, size)
        for stack in clusters(alike, lambda rule: rule.right, size)
        if len(stack) > 1
    ]
    return sorted(stacks, key=lambda stack: -stack[0].width)


def banded_areas(page: PageFeatures, words: FreeWords) -> Iterator[Rect]:
    """Runs of horizontal rules of one length, with rows of cells between them."""
    size = page.font_size
    for stack in rule_stacks(page):
        run: list[Rect] = []
        without_cells = 0
        for above, below in pairwise(stack):
            both = around([above, below]).padded(0.3 * size, 0)
            band = Rect(both.left, above.y, both.right, below.y)
            rows = words.rows(band)
            if _is_tabular(rows, band, size):
                run.append(band)
                without_cells = 0
            elif run and _may_be_inside(rows, band, size) and without_cells < 3:
                without_cells += bool(rows)
            elif run:
                yield around(run)
                run = []
        if run:
            yield around(run)


def joined_rules(horizontal: Sequence[Rect], size: float) -> list[Rect]:
    """Join rules that have only small gaps between them, as when each column has its own."""
    return [
        around(pieces)
        for row in clusters(horizontal, lambda rule: rule.y, 0.2 * size)
        for pieces in runs(
            sorted(row, key=lambda rule: rule.left),
            lambda run, rule: rule.left - around(run).right < size,
        )
    ]


def _is_tabular(rows: list[TextRow], band: Rect, size: float) -> bool:
    if not rows or any(is_caption_or_note(row.text) for row in rows):
        return False
    split = sum(map(has_several_phrases, rows))
    prose = sum(_is_prose(row, band) for row in rows)
    gaps = [b.top - a.bottom for a, b in pairwise(rows)]
    gaps += [rows[0].top - band.top, band.bottom - rows[-1].bottom]
    offset = any(a.shared_width(b) < -size for a, b in pairwise(rows))
    has_columns = 4 * split >= len(rows) or (offset and len(rows) < 9)
    return has_columns and 5 * prose <= split and max(gaps) < 6 * size


def _may_be_inside(rows: list[TextRow], band: Rect, size: float) -> bool:
    """Whether the band could be the gap in a double rule, or the title of a group of rows."""
    if any(is_caption_or_note(row.text) or _is_prose(row, band) for row in rows):
        return False
    return len(rows) <= 3 and band.height < (1.4 + 1.5 * len(rows)) * size


def _is_prose(row: TextRow, band: Rect) -> bool:
    return any(x.width > 0.8 * band.width and len(x.words) > 6 for x in row.phrases)


def has_several_phrases(row: TextRow) -> bool:
    """The marker of a list item does not count as one."""
    return len(row.phrases) - bool(MARKER.fullmatch(row.phrases[0].text)) > 1


def aligned_areas(page: PageFeatures, words: FreeWords) -> Iterator[Rect]:
    """Runs of rows whose gaps line up. Reading order keeps a column of prose beside them out."""
    size = page.font_size
    run: list[TextRow] = []
    for row in [*_rows_in_reading_order(page, words), None]:
        if row and run and _extends(run, row, size):
            run.append(row)
            continue
        while run and not has_several_phrases(run[-1]) and not _ends_in_wrapped_cell(run, size):
            run.pop()
        # A page header or a label may stand well above the table, and not belong to it.
        while len(run) > 2 and (
            not has_several_phrases(run[0])
            or run[1].y - run[0].y > max(2.6 * size, 2 * (run[2].y - run[1].y))
        ):
            run.pop(0)
        if sum(map(has_several_phrases, run)) >= 2:
            yield around(run).padded(0.3 * size, 0.2 * size)
        run = [row] if row and has_several_phrases(row) and not CAPTION.match(row.text) else []


def _rows_in_reading_order(page: PageFeatures, words: FreeWords) -> list[TextRow]:
    free = (line for line in page.lines if line.is_horizontal and line.index not in words.taken)
    columns = runs(free, lambda column, line: line.y >= column[-1].y - 2.5 * page.font_size)
    by_column = ([word for line in column for word in line.words] for column in columns)
    return [row for column in by_column for row in text_rows(column, page.graphics.vertical_index)]


def _ends_in_wrapped_cell(run: list[TextRow], size: float) -> bool:
    """Whether the last row is only the second line of a cell above it."""
    before, last = run[-2:]
    is_close = last.y - before.y < 1.45 * size and not NOTE.match(last.text)
    return is_close and (last.left > run[0].phrases[0].right or last.text[:1].islower())


def _extends(run: list[TextRow], row: TextRow, size: float) -> bool:
    gap = row.top - run[-1].bottom
    if not -size < gap < 3.2 * size or is_caption_or_note(row.text):
        return False
    split = [other for other in run[-12:] if has_several_phrases(other)][-3:]
    if not split:
        return False
    has_values = all(other.phrases[-1].is_value for other in split) and len(run) > 4
    is_apart = gap > 1.6 * size and row.left > split[-1].phrases[1].left
    if has_values and is_apart and not row.phrases[-1].is_value:
        return False  # the header of another table
    widest = max(split, key=lambda other: len(other.phrases))
    gaps = [(a.right, b.left) for a, b in pairwise(widest.phrases)]
    covered = sum(
        any(x.left < left and x.right > right for x in row.phrases) for left, right in gaps
    )
    if has_several_phrases(row):
        return 2 * covered <= len(gaps) or (len(row.phrases) > 2 and len(run) < 3)
    lone = next((n for n, other in enumerate(reversed(run)) if has_several_phrases(other)), 0)
    return lone < 6 and (not covered or (len(gaps) > 2 and row.width < 0.5 * widest.width))
