"""Build a table's cells from its dividers, merging those that span. Each word is in one cell."""

from __future__ import annotations

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import HeightIndex, Rect, around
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
        self._vertical_rules = {id(divider): HeightIndex(divider.rules) for divider in columns}
        self._is_form = all(divider.rules for divider in (*rows, *columns))
        self._phrases: dict[_Place, list[Phrase]] = defaultdict(list)
        self._spans: dict[_Place, tuple[range, range]] = {}
        heights, places = self._ys[1:-1], self._xs[1:-1]
        reaches = []
        for row in text:
            number = bisect(heights, row.y)
            phrases = [part for phrase in row.phrases for part in phrase.split_at(places)]
            spans = {phrase: columns_of(phrase, places, size) for phrase in phrases}
            for phrase, (first, last) in spans.items():
                # A long label may overhang the gap beside it without being in the next column.
                if first < last and any(spans[x][0] == last for x in spans if x is not phrase):
                    last -= 1
                if first < last and any(spans[x][1] == first for x in spans if x is not phrase):
                    first += 1
                self._phrases[number, first].append(phrase)
                reaches.append((number, first, last))
        self._extents = self._text_extents(reaches)
        for number, first, last in reaches:
            right = self._phrases[number, first][-1].right
            is_ruled_off = any(self._has_vertical_rule(x, number) for x in columns[first:last])
            if first < last and right > self._extents[last].left - size and not is_ruled_off:
                self._join((number, first), (number, last), unless_values=True)

    def cells(self) -> list[TableCell]:
        for first, second in list(self._open_sides()):
            self._join(first, second, unless_values=True)
        self._widen_headings()
        for first, second in list(self._open_tops()):
            self._join(first, second, unless_values=True)
        places = product(range(len(self._ys) - 1), range(len(self._xs) - 1))
        cells = []
        for row, column in places:
            rows, columns = self._span((row, column))
            # Empty cells stay merged only in a form, whose rules show their size.
            is_whole = (self._is_form and rows[0] >= self._header) or self._has_text(rows, columns)
            if not is_whole:
                rows, columns = range(row, row + 1), range(column, column + 1)
            if (row, column) == (rows[0], columns[0]):
                start = self._xs[column], self._ys[row]
                end = self._xs[columns.stop], self._ys[rows.stop]
                words = in_reading_order(self._within(rows, columns))
                cells.append(TableCell(*start, *end, rows, columns, row < self._header, words))
        return _without_covered_rows(cells)

    def _span(self, place: _Place) -> tuple[range, range]:
        row, column = place
        return self._spans.get(place) or (range(row, row + 1), range(column, column + 1))

    def _within(self, rows: range, columns: range) -> list[Phrase]:
        return [x for place in product(rows, columns) for x in self._phrases.get(place, ())]

    def _has_text(self, rows: range, columns: range) -> bool:
        return any(place in self._phrases for place in product(rows, columns))

    def _join(self, first: _Place, second: _Place, unless_values: bool = False) -> None:
        """Merge two cells into the smallest rectangle that holds both and cuts no other cell."""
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

    def _text_extents(self, reaches: list[tuple[int, int, int]]) -> list[Rect]:
        """For each column, the rectangle around the text that lies in it alone."""
        own: dict[int, list[Phrase]] = defaultdict(list)
        for number, first, _ in {x for x in reaches if x[1] == x[2]}:
            limit = self._xs[first + 1] + self._size
            own[first] += [x for x in self._phrases[number, first] if x.right < limit]
        return [
            around(own[n]) if own[n] else Rect(self._xs[n], 0, self._xs[n + 1], 0)
            for n in range(len(self._xs) - 1)
        ]

    def _open_sides(self) -> Iterator[tuple[_Place, _Place]]:
        """Neighbours in a row with no rule between them, where other rows have one."""
        for column, divider in enumerate(self._columns):
            if not divider.rules:
                continue
            ruled = [self._has_vertical_rule(divider, row) for row in range(len(self._ys) - 1)]
            body = ruled[self._header :]
            if sum(body) < 0.3 * len(body) and not self._is_form:
                ruled[self._header :] = [True] * len(body)
            for row in (row for row, is_ruled in enumerate(ruled) if not is_ruled):
                left, right = (self._phrases.get((row, column + n)) for n in (0, 1))
                is_short = left and right and len(left[-1].text) == len(right[0].text) == 1
                # Stripes of shading have edges in every other row only.
                is_striped = not any(self._has_vertical_rule(x, row) for x in self._columns) and (
                    sum((row, n) in self._phrases for n in range(len(self._xs) - 1)) > 1
                )
                if is_short or not ((left and right) or is_striped):
                    yield (row, column), (row, column + 1)

    def _has_vertical_rule(self, divider: Divider, row: int) -> bool:
        band = Rect(0, self._ys[row], 0, self._ys[row + 1])
        rules = self._vertical_rules[id(divider)].between(band.top, band.bottom)
        return sum(max(0, rule.shared_height(band)) for rule in rules) > 0.4 * band.height

    def _has_horizontal_rule(self, divider: Divider, column: int) -> bool:
        extent = self._extents[column]
        return sum(max(0, rule.shared_width(extent)) for rule in divider.rules) > 0.4 * extent.width

    def _open_tops(self) -> Iterator[tuple[_Place, _Place]]:
        """Neighbours in a column with no rule between them, where other columns have one."""
        count, is_grid = len(self._xs) - 1, any(divider.rules for divider in self._columns)
        for row, divider in enumerate(self._rows):
            in_header = row + 1 < self._header
            ruled = [self._has_horizontal_rule(divider, column) for column in range(count)]
            for column in (column for column in range(count) if not ruled[column]):
                above, below = (self._within(*self._span((row + n, column))) for n in (0, 1))
                same_width = self._span((row, column))[1] == self._span((row + 1, column))[1]
                if in_header:
                    is_open = same_width and (any(ruled) or not (above and below))
                elif is_grid:
                    is_open = any(ruled) and not self._are_records(row, column)
                else:
                    is_label = all(ruled[column + 1 :]) and column + 2 < count
                    is_open = is_label and not (above and below)
                if is_open:
                    yield (row, column), (row + 1, column)

    def _are_records(self, row: int, column: int) -> bool:
        """Whether this row and the next are full and level, so that a faint rule was missed."""
        for number in (row, row + 1):
            cells = [self._phrases.get((number, n)) for n in range(len(self._xs) - 1)]
            heights = [cell[0].y for cell in cells if cell and len(cell) == 1]
            if len(heights) < len(cells) or max(heights) - min(heights) > 0.3 * self._size:
                return False
        first = self._phrases[row + 1, column][0].text[0]
        return first.isupper() or first.isdigit()

    def _widen_headings(self) -> None:
        """Span each group heading over the columns that it underlines or is centred on."""
        count = len(self._xs) - 1
        for row in range(self._header - 1):
            if any(self._has_vertical_rule(divider, row) for divider in self._columns):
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
                best = self._underlined(row, heading, list(headings.values()))
                best = best or self._equal_group(column, list(headings))
                if best not in choices:
                    best = min(choices, key=partial(self._off_centre, heading))
                self._join((row, best[0]), (row, best[1]))

    def _underlined(self, row: int, heading: Rect, headings: list[Rect]) -> tuple[int, int] | None:
        """The first and last column over a rule that this heading has to itself."""
        for rule in self._rows[row].rules:
            if [x for x in headings if rule.left < x.x < rule.right] == [heading]:
                centres = (extent.x for extent in self._extents[1:])
                covered = [n for n, x in enumerate(centres, 1) if rule.left < x < rule.right]
                return (covered[0], covered[-1]) if covered else None
        return None

    def _equal_group(self, column: int, headings: list[int]) -> tuple[int, int] | None:
        """The heading's columns, if the headings divide the columns into equal groups."""
        width, rest = divmod(len(self._extents) - 1, len(headings))
        if rest or len(headings) < 2 or any((x - 1) // width != n for n, x in enumerate(headings)):
            return None
        first = 1 + headings.index(column) * width
        return first, first + width - 1

    def _off_centre(self, heading: Rect, columns: tuple[int, int]) -> float:
        first, last = columns
        middle = (self._extents[first].left + self._extents[last].right) / 2
        return abs(middle - heading.x) - 0.4 * self._size * (last - first)


def in_reading_order(phrases: list[Phrase]) -> list[Word]:
    """A cell's words, line by line. The page's own order may be wrong within a table."""
    height = min((phrase.height for phrase in phrases), default=0)
    rows = clusters(phrases, lambda phrase: phrase.y, 0.45 * height)
    words = [word for row in rows for x in sorted(row, key=lambda x: x.left) for word in x.words]
    ranks = {line: rank for rank, line in enumerate(dict.fromkeys(word.line for word in words))}
    return sorted(words, key=lambda word: (ranks[word.line], word.place))


def _without_covered_rows(cells: list[TableCell]) -> list[TableCell]:
    """Drop the rows that hold only the lower parts of tall cells."""
    started = {
        cell.rows.start for cell in cells if cell.words or len(cell.rows) * len(cell.columns) > 1
    }
    return _without(cells, "rows", {row for cell in cells for row in cell.rows[1:]} - started)


def without_spacers(cells: list[TableCell]) -> list[TableCell]:
    """Drop empty rows and columns that only set others apart. A blank form keeps its own."""
    for axis in ("rows", "columns"):
        filled = {getattr(cell, axis).start for cell in cells if cell.words}
        empty = set(range(max(filled))) - filled
        if len(empty) < len(filled):
            cells = _without(cells, axis, empty)
    return cells


def _without(cells: list[TableCell], axis: str, numbers: set[int]) -> list[TableCell]:
    """Remove these rows or columns, in which no text may begin."""
    dropped, kept = sorted(numbers), []
    for cell in cells:
        span = getattr(cell, axis)
        start, stop = (n - bisect_left(dropped, n) for n in (span.start, span.stop))
        if start < stop:
            setattr(cell, axis, range(start, stop))
            kept.append(cell)
    return sorted(kept, key=lambda cell: (cell.rows.start, cell.columns.start))
