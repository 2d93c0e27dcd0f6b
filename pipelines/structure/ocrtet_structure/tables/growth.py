"""Extend a table over the headers, totals and wrapped lines that its area has left out."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from math import inf

from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.graphics import Graphics
from ocrtet_structure.patterns import is_caption_or_note
from ocrtet_structure.tables.areas import FreeWords, has_several_phrases, joined_rules
from ocrtet_structure.tables.columns import columns_of
from ocrtet_structure.tables.phrases import TextRow, is_record

_MAX_LONE_ROWS = 5  # rows of text in a run that each have only one cell
_SAMPLE_ROWS = 30  # those that show where the columns are


def extended(
    area: Rect,
    rows: Sequence[TextRow],
    dividers: Sequence[float],
    size: float,
    page: PageFeatures,
    words: FreeWords,
    others: Sequence[Rect],
) -> Rect:
    """Extend it over the rows above and below that fit its columns, but not into `others`."""
    for upwards in (True, False):
        nearest = rows[:_SAMPLE_ROWS] if upwards else rows[-_SAMPLE_ROWS:]
        area = _Growth(area, nearest, dividers, size, page.graphics, upwards).over(words, others)
    return area


class _Growth:
    """Extends an area in one direction. Distances are measured outwards from it."""

    def __init__(
        self,
        area: Rect,
        rows: Sequence[TextRow],
        dividers: Sequence[float],
        size: float,
        graphics: Graphics,
        upwards: bool,
    ) -> None:
        self._area, self._dividers, self._size = area, dividers, size
        self._graphics, self._upwards = graphics, upwards
        self._phrases = [phrase for row in rows for phrase in row.phrases]
        self._has_records = upwards or 2 * sum(map(is_record, rows)) >= len(rows)
        self._lacks_header = upwards and is_record(rows[0])

    def over(self, words: FreeWords, others: Sequence[Rect]) -> Rect:
        lone: list[TextRow] = []  # they belong to it only if a full row or its rule follows
        was_closed = False
        while len(lone) <= _MAX_LONE_ROWS:
            reached = around([self._area, *lone])
            row = self._next_row(reached, words)
            if not row or is_caption_or_note(row.text) or any(x.contains(row) for x in others):
                break
            is_full = self._is_full(row)
            overhang = (
                self._area.left - row.left if is_full else row.width - row.shared_width(self._area)
            )
            if overhang > 4 * self._size:
                break
            is_closed = self._has_rule_beyond(reached, row)
            if is_closed and self._gap(reached, row) > 1.7 * self._size:
                break
            was_closed |= is_closed
            # Past the table's last rule only totals follow, and not the next table's header.
            may_be_header = (lone or not self._upwards) and not is_record(row)
            if was_closed and may_be_header and is_full and self._has_records:
                break
            if is_full or (not lone and self._continues(reached, row, is_closed)):
                self._area, lone = around([reached, row.padded(0, 0.05 * self._size)]), []
            elif self._crossings(row):
                break
            else:
                lone.append(row)
        return self._area

    def _next_row(self, reached: Rect, words: FreeWords) -> TextRow | None:
        reach, area = 2.6 * self._size, self._area
        top = reached.top - reach if self._upwards else reached.bottom
        # Whole phrases are needed, to tell a neighbouring column's text from the table's.
        for row in words.rows(Rect(-inf, top, inf, top + reach))[:: -1 if self._upwards else 1]:
            if own := [x for x in row.phrases if x.shared_width(area) > 0]:
                return TextRow(own[0].left, row.top, own[-1].right, row.bottom, own)
        return None

    def _gap(self, reached: Rect, row: Rect) -> float:
        return reached.top - row.bottom if self._upwards else row.top - reached.bottom

    def _crossings(self, row: TextRow) -> int:
        size = self._size
        return sum(
            any(x.left + size < place < x.right - size for place in self._dividers)
            for x in row.phrases
        )

    def _is_full(self, row: TextRow) -> bool:
        """Whether it has several cells, each in a column of its own."""
        columns = {bisect(self._dividers, x.x) for x in row.phrases}
        is_spread = has_several_phrases(row) and len(columns) == len(row.phrases)
        aligned = sum(map(self._is_aligned, row.phrases[1:]))
        return is_spread and not self._crossings(row) and 3 * aligned >= 2 * (len(columns) - 1)

    def _is_aligned(self, phrase: Rect) -> bool:
        """Whether it has the left edge, the centre or the right edge of one of the table's."""
        return any(
            min(abs(x.left - phrase.left), abs(x.x - phrase.x), abs(x.right - phrase.right))
            < 0.6 * self._size
            for x in self._phrases
        )

    def _continues(self, reached: Rect, row: TextRow, is_closed: bool) -> bool:
        """Whether it is a heading over some columns, or a further line of a cell."""
        gap = self._gap(reached, row) / self._size
        is_indented = row.left > self._dividers[0] - self._size
        first, _ = columns_of(row, self._dividers, self._size)
        if self._is_inside_rule(row) and gap < 1.2:
            return not self._crossings(row) or (self._upwards and is_indented)
        if (is_closed and not self._lacks_header) or gap > 1.7:
            return False
        if self._upwards:
            return is_indented and (len(row.phrases) > 1 or not self._crossings(row) or gap < 0.8)
        is_wrapped = gap < 0.45 and row.text[:1].islower()
        return not self._crossings(row) and (first > 0 or is_wrapped) and self._is_aligned(row)

    def _has_rule_beyond(self, reached: Rect, row: Rect) -> bool:
        """Whether a rule across the table lies between what has been reached and the row."""
        edge = reached.top if self._upwards else reached.bottom
        inner = edge + (0.4 if self._upwards else -0.4) * self._size
        return bool(self._rules_between(inner, row.y))

    def _is_inside_rule(self, row: Rect) -> bool:
        """Whether a rule as long as the table runs along the row's far side."""
        far = row.top - self._size if self._upwards else row.bottom + self._size
        rules = self._rules_between(row.y, far)
        return any(rule.width < self._area.width + 4 * self._size for rule in rules)

    def _rules_between(self, first: float, second: float) -> list[Rect]:
        top, bottom = sorted((first, second))
        near = self._graphics.horizontal_index.between(top, bottom)
        return [
            rule
            for rule in joined_rules([x for x in near if top < x.y < bottom], self._size)
            if rule.shared_width(self._area) > 0.9 * self._area.width
        ]
