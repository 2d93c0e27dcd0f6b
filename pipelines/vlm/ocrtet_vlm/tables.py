"""Take a hard table's grid from the model. Its cells keep the words that OCR or the PDF gave."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from rapidfuzz.distance import Indel

from ocrtet import Array
from ocrtet_client import Box, Cell, Page, Region
from ocrtet_document.text.words import PlacedWord, cell_text, without_spaces, words_of
from ocrtet_vlm.models import NoAnswer
from ocrtet_vlm.requests import Request

_SETTLED = 0.9  # a table whose readings agree this far is not hard
_MAX_WORDS = 1000
_SAME_WORD = 0.75
_OTSL = re.compile(
    r"<(fcel|ecel|lcel|ucel|xcel|ched|rhed|srow|nl)>(.*?)(?=</?[a-z_|0-9]+>|$)", re.DOTALL
)
_MISMATCH = "its cells do not hold the words on the page"

_Key = tuple[int, int]
"""The index of a line, and that of a word in it."""


@dataclass(slots=True)
class _Cell:
    rows: range
    columns: range
    header: bool
    text: str
    words: list[_Key] = field(default_factory=list)


def hard_tables(page: Page) -> Iterator[Request]:
    for region in page.regions or []:
        count = sum(len(cell.words) for cell in region.cells or [])
        if 0 < count <= _MAX_WORDS and (region.confidence or 0) < _SETTLED:
            yield Request("table", region.box, partial(_accept, page, region), "table_doubtful")


def _accept(page: Page, region: Region, answer: str) -> None:
    placed = {n: words_of(page.lines[n]) for n in region.lines}
    words = {key: placed[key[0]][key[1]] for cell in region.cells or [] for key in cell.words}
    cells = cells_in(answer)
    _distribute(words, cells)
    origin, sides = np.array(region.box[0]), np.subtract(region.box[1::2], region.box[0])
    to_fractions = np.linalg.pinv(sides)
    corners = {key: (word.box - origin) @ to_fractions for key, word in words.items()}
    xs = _edges(
        [(x.columns, corners[key][:, 0]) for x in cells for key in x.words], cells[-1].columns.stop
    )
    ys = _edges(
        [(x.rows, corners[key][:, 1]) for x in cells for key in x.words], cells[-1].rows.stop
    )

    def box_of(cell: _Cell) -> Box:
        left, right = xs[cell.columns.start], xs[cell.columns.stop]
        top, bottom = ys[cell.rows.start], ys[cell.rows.stop]
        points = origin + [(left, top), (right, top), (right, bottom), (left, bottom)] @ sides
        a, b, c, d = ((round(x), round(y)) for x, y in points.tolist())
        return a, b, c, d

    region.cells = [
        Cell(
            row=cell.rows.start,
            column=cell.columns.start,
            row_span=len(cell.rows),
            column_span=len(cell.columns),
            header=cell.header,
            box=box_of(cell),
            text=cell_text((*key, words[key]) for key in cell.words),
            words=cell.words,
        )
        for cell in sorted(cells, key=lambda cell: (cell.rows.start, cell.columns.start))
    ]


def cells_in(otsl: str) -> list[_Cell]:
    """They cover a whole grid, and the one at its bottom right is the last."""
    grid: list[list[_Cell]] = [[]]
    for tag, text in _OTSL.findall(otsl):
        row, column = len(grid) - 1, len(grid[-1])
        if tag == "nl":
            grid.append([])
            continue
        if tag == "lcel" and column:
            cell = grid[row][-1]
        elif tag in ("ucel", "xcel") and row and column < len(grid[row - 1]):
            cell = grid[row - 1][column]
        else:
            cell = _Cell(
                range(row, row), range(column, column), tag == "ched", without_spaces(text)
            )
        cell.rows = range(cell.rows.start, row + 1)
        cell.columns = range(cell.columns.start, max(cell.columns.stop, column + 1))
        grid[row].append(cell)
    rows = [row for row in grid if row]
    cells = list({id(cell): cell for row in reversed(rows) for cell in reversed(row)}.values())
    is_whole = sum(len(x.rows) * len(x.columns) for x in cells) == sum(map(len, rows))
    if not is_whole or len(set(map(len, rows))) != 1 or len(rows) < 2 or rows != grid[: len(rows)]:
        raise NoAnswer("its answer is no grid of cells")
    return cells[::-1]


def _distribute(words: dict[_Key, PlacedWord], cells: list[_Cell]) -> None:
    """Spell each cell with the page's words, which are in reading order. All must be used."""
    free = {key: word.text for key, word in words.items()}
    for cell in sorted(cells, key=lambda cell: (cell.rows.start, cell.columns.start)):
        rest = cell.text
        while rest and free:
            likeness = {k: Indel.normalized_similarity(x, rest[: len(x)]) for k, x in free.items()}
            key = max(likeness, key=lambda key: (likeness[key], len(free[key])))
            if likeness[key] < _SAME_WORD:
                rest = rest[1:]
                continue
            cell.words.append(key)
            rest = rest[len(free.pop(key)) :]
    if free:
        raise NoAnswer(_MISMATCH)


def _edges(words: list[tuple[range, Array]], count: int) -> list[float]:
    """The edges of `count` rows or columns, as fractions. Each word must lie in its own."""
    edges = [0.0]
    for number in range(1, count):
        before = [places for span, places in words if span.stop <= number]
        after = [places for span, places in words if span.start >= number]
        if before and after and max(map(np.mean, before)) >= min(map(np.mean, after)):
            raise NoAnswer(_MISMATCH)
        end, start = max(map(np.max, before), default=0), min(map(np.min, after), default=1)
        edges.append(min(1, max(edges[-1], float(end + start) / 2)))
    return [*edges, 1.0]
