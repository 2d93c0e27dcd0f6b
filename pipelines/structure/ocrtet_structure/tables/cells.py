"""A table's cells, from its dividers. Every word lands in exactly one."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from ocrtet_structure.boxes import Rect, around, clusters
from ocrtet_structure.tables.columns import Divider, columns_of
from ocrtet_structure.tables.phrases import Phrase, TextRow
from ocrtet_structure.text import Word

_Place = tuple[int, int]


@dataclass(eq=False, slots=True)
class TableCell(Rect):
    rows: range
    columns: range
    header: bool
    words: list[Word]


class Grid:
    def __init__(
        self,
        area: Rect,
        text: Sequence[TextRow],
        rows: list[Divider],
        columns: list[Divider],
        header: int,
        size: float,
    ) -> None:
        self._rows, self._columns, self._header, self._size = rows, columns, header, size
        self._ys = [area.top, *(divider.place for divider in rows), area.bottom]
        self._xs = [area.left, *(divider.place for divider in columns), area.right]
        self._phrases: dict[_Place, list[Phrase]] = defaultdict(list)
        self._spans: dict[_Place, tuple[range, range]] = {}
        heights, places = self._ys[1:-1], self._xs[1:-1]
        reaches = []
        for row in text:
            number = bisect(heights, row.y)
            phrases = [part for phrase in row.phrases for part in phrase.parted_at(places)]
            for phrase in phrases:
                first, last = columns_of(phrase, places, size)
                # A long label may overhang the gap beside it without being in the next column.
                if first < last and any(
                    columns_of(x, places, size)[0] == last for x in phrases if x is not phrase
                ):
                    last -= 1
                if first < last and any(
                    columns_of(x, places, size)[1] == first for x in phrases if x is not phrase
                ):
                    first += 1
                self._phrases[number, first].append(phrase)
                reaches.append((number, first, last))
        self._cores = self._column_cores(reaches)
        for number, first, last in reaches:
            if (
                first < last
                and self._phrases[number, first][-1].right > self._cores[last].left - size
            ):
                self._join((number, first), (number, last), unless_values=True)

    def cells(self) -> list[TableCell]:
        for first, second in list(self._open_sides()):
            self._join(first, second, unless_values=True)
        self._widen_headings()
        for first, second in list(self._open_tops()):
            self._join(first, second, unless_values=True)
        places = product(range(len(self._ys) - 1), range(len(self._xs) - 1))
        is_form, cells = self._is_form(), []
        for row, column in places:
            rows, columns = self._span((row, column))
            # Only a form's rules show that an empty cell is a large one.
            is_whole = (is_form and rows[0] >= self._header) or self._has_text(rows, columns)
            if not is_whole:
                rows, columns = range(row, row + 1), range(column, column + 1)
            if (row, column) == (rows[0], columns[0]):
                edges = (
                    self._xs[columns.start],
                    self._ys[rows.start],
                    self._xs[columns.stop],
                    self._ys[rows.stop],
                )
                words = _in_reading_order(self._within(rows, columns))
                cells.append(TableCell(*edges, rows, columns, row < self._header, words))
        return _without_idle_rows(cells)

    def _span(self, place: _Place) -> tuple[range, range]:
        row, column = place
        return self._spans.get(place) or (range(row, row + 1), range(column, column + 1))

    def _within(self, rows: range, columns: range) -> list[Phrase]:
        return [x for place in product(rows, columns) for x in self._phrases.get(place, ())]

    def _has_text(self, rows: range, columns: range) -> bool:
        return any(place in self._phrases for place in product(rows, columns))

    def _join(self, first: _Place, second: _Place, unless_values: bool = False) -> None:
        """Into the smallest rectangle that holds both cells and cuts no other."""
        spans, span = {self._span(first), self._span(second)}, None
        while len(spans) > 1:
            rows, columns = (
                range(min(x[n].start for x in spans), max(x[n].stop for x in spans)) for n in (0, 1)
            )
            if span == (rows, columns):
                break
            span, spans = (rows, columns), {self._span(place) for place in product(rows, columns)}
        if not span:
            return
        filled = [found for part in spans if (found := self._within(*part))]
        if unless_values and sum(all(x.is_value for x in found) for found in filled) > 1:
            return  # two amounts in one cell would be a wrong answer
        self._spans |= dict.fromkeys(product(*span), span)

    def _column_cores(self, reaches: list[tuple[int, int, int]]) -> list[Rect]:
        """Where each column's own text lies."""
        own: dict[int, list[Phrase]] = defaultdict(list)
        for number, first, _ in {x for x in reaches if x[1] == x[2]}:
            own[first] += [
                x
                for x in self._phrases[number, first]
                if x.right < self._xs[first + 1] + self._size
            ]
        return [
            around(own[n]) if own[n] else Rect(self._xs[n], 0, self._xs[n + 1], 0)
            for n in range(len(self._xs) - 1)
        ]

    def _open_sides(self) -> Iterator[tuple[_Place, _Place]]:
        """Neighbours in a row with no rule between them, where other rows have one."""
        for column, divider in enumerate(self._columns):
            if not divider.rules:
                continue
            ruled = [self._is_walled(divider, row) for row in range(len(self._ys) - 1)]
            if (
                sum(ruled[self._header :]) < 0.3 * len(ruled[self._header :])
                and not self._is_form()
            ):
                ruled[self._header :] = [True] * len(ruled[self._header :])
            for row in (row for row, is_ruled in enumerate(ruled) if not is_ruled):
                left, right = (self._phrases.get((row, column + n)) for n in (0, 1))
                is_short = left and right and len(left[-1].text) == len(right[0].text) == 1
                # Stripes of shading have edges in every other row only.
                is_striped = not any(self._is_walled(x, row) for x in self._columns) and (
                    sum((row, n) in self._phrases for n in range(len(self._xs) - 1)) > 1
                )
                if is_short or not ((left and right) or is_striped):
                    yield (row, column), (row, column + 1)

    def _is_form(self) -> bool:
        return all(divider.rules for divider in (*self._rows, *self._columns))

    def _is_walled(self, divider: Divider, row: int) -> bool:
        band = Rect(0, self._ys[row], 0, self._ys[row + 1])
        return sum(max(0, rule.shared_height(band)) for rule in divider.rules) > 0.4 * band.height

    def _is_floored(self, divider: Divider, column: int) -> bool:
        core = self._cores[column]
        return sum(max(0, rule.shared_width(core)) for rule in divider.rules) > 0.4 * core.width

    def _open_tops(self) -> Iterator[tuple[_Place, _Place]]:
        """Neighbours in a column with no rule between them, where other columns have one."""
        count, is_grid = len(self._xs) - 1, any(divider.rules for divider in self._columns)
        for row, divider in enumerate(self._rows):
            in_header = row + 1 < self._header
            floored = [self._is_floored(divider, column) for column in range(count)]
            for column in (column for column in range(count) if not floored[column]):
                above, below = (self._within(*self._span((row + n, column))) for n in (0, 1))
                same_width = self._span((row, column))[1] == self._span((row + 1, column))[1]
                if in_header:
                    is_open = same_width and (any(floored) or not (above and below))
                elif is_grid:
                    is_open = any(floored)
                else:
                    is_open = (
                        all(floored[column + 1 :]) and column + 2 < count and not (above and below)
                    )
                if is_open:
                    yield (row, column), (row + 1, column)

    def _widen_headings(self) -> None:
        """One over several columns covers those that its rule does, or that it is centred on."""
        count = len(self._xs) - 1
        for row in range(self._header - 1):
            if any(self._is_walled(divider, row) for divider in self._columns):
                continue
            starts = [n for n in range(count) if (row, n) in self._phrases]
            headings = {
                n: around(self._phrases[row, n])
                for n in starts
                if n or len(self._span((row, n))[1]) > 1
            }
            for column, heading in headings.items():
                own = self._span((row, column))[1]
                first, last = own[0], own[-1]
                while first > 1 and not self._within(*self._span((row, first - 1))):
                    first -= 1
                while last + 1 < count and not self._within(*self._span((row, last + 1))):
                    last += 1
                choices = list(product(range(first, own[0] + 1), range(own[-1], last + 1)))
                wanted = self._underlined(
                    row, heading, list(headings.values())
                ) or self._even_share(column, list(headings))
                best = (
                    wanted
                    if wanted in choices
                    else min(choices, key=partial(self._off_centre, heading))
                )
                self._join((row, best[0]), (row, best[1]))

    def _underlined(self, row: int, heading: Rect, headings: list[Rect]) -> tuple[int, int] | None:
        """The first and last column over a rule that this heading has to itself."""
        for rule in self._rows[row].rules:
            if [x for x in headings if rule.left < x.x < rule.right] == [heading]:
                covered = [
                    n for n, core in enumerate(self._cores) if n and rule.left < core.x < rule.right
                ]
                return (covered[0], covered[-1]) if covered else None
        return None

    def _even_share(self, column: int, headings: list[int]) -> tuple[int, int] | None:
        """Its columns, if each of several headings falls in an equal share of them."""
        width, rest = divmod(len(self._cores) - 1, len(headings))
        if (
            rest
            or len(headings) < 2
            or [(n - 1) // width for n in headings] != list(range(len(headings)))
        ):
            return None
        first = 1 + headings.index(column) * width
        return first, first + width - 1

    def _off_centre(self, heading: Rect, columns: tuple[int, int]) -> float:
        first, last = columns
        middle = (self._cores[first].left + self._cores[last].right) / 2
        return abs(middle - heading.x) - 0.4 * self._size * (last - first)


def _in_reading_order(phrases: list[Phrase]) -> list[Word]:
    """Line by line. The page's own order may have taken the table's rows for others."""
    rows = clusters(
        phrases, lambda phrase: phrase.y, 0.45 * min((x.height for x in phrases), default=0)
    )
    words = [word for row in rows for x in sorted(row, key=lambda x: x.left) for word in x.words]
    ranks = {line: rank for rank, line in enumerate(dict.fromkeys(word.line for word in words))}
    return sorted(words, key=lambda word: (ranks[word.line], word.place))


def _without_idle_rows(cells: list[TableCell]) -> list[TableCell]:
    """A row that holds only the lower parts of tall cells, and no text of its own, is no row."""
    started = {
        cell.rows.start for cell in cells if cell.words or len(cell.rows) * len(cell.columns) > 1
    }
    idle = sorted({row for cell in cells for row in cell.rows[1:]} - started)
    kept = [cell for cell in cells if cell.rows.start not in idle]
    for cell in kept if idle else []:
        cell.rows = range(
            *(row - bisect(idle, row - 1) for row in (cell.rows.start, cell.rows.stop))
        )
    return kept
