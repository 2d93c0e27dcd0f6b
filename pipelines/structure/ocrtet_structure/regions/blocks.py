"""Lines in reading order to blocks: runs of rows that belong together, as in a paragraph."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from ocrtet.markers import BULLET, DASH, ENUMERATOR
from ocrtet_client.results import RegionKind
from ocrtet_structure.boxes import Rect, around, edges_of
from ocrtet_structure.drawing import Drawing
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.text import TextLine
from ocrtet_structure.type_style import Style

ITEM = re.compile(rf"{BULLET}|{DASH} (?!\d)|{ENUMERATOR}(?: |$|(?=[^\x00-\x7f]|[A-Z][a-z]))")
_SENTENCE_END = re.compile(r"[.:;!?。：；！？][\"'”’)）\d⁰¹²³⁴-⁹]*$")
_NEARBY = 6  # rows


@dataclass(eq=False)
class Row(Rect):
    lines: list[TextLine]
    bulleted: bool = False
    """Whether a bullet is drawn before it, which is not among its words."""

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def style(self) -> Style:
        return max(self.lines, key=lambda line: len(line.text)).style

    @property
    def is_item(self) -> bool:
        return self.bulleted or ITEM.match(self.text) is not None

    @property
    def is_bold(self) -> bool:
        return (
            all(line.style.bold for line in self.lines if sum(map(str.isalpha, line.text)) > 2)
            and self.style.bold
        )


@dataclass(eq=False)
class Block:
    rows: list[Row]
    kind: RegionKind = "paragraph"
    level: int | None = None
    style_name: str | None = None
    cells: list[TableCell] | None = None
    extent: Rect | None = None
    """A table's or a figure's, which is more than its text."""

    @property
    def area(self) -> Rect:
        return self.extent or around(self.rows)

    @property
    def text(self) -> str:
        return " ".join(row.text for row in self.rows)

    @property
    def style(self) -> Style:
        return max(self.rows, key=lambda row: len(row.text)).style

    @property
    def lines(self) -> list[TextLine]:
        return [line for row in self.rows for line in row.lines]


def rows_of(lines: Sequence[TextLine]) -> list[Row]:
    groups: list[list[TextLine]] = []
    for line in lines:
        if groups and _is_beside(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    rows = []
    for group in groups:
        main = max(group, key=lambda line: len(line.text))
        left, _, right, _ = edges_of(group)
        rows.append(Row(left, main.top, right, main.bottom, group))
    return rows


def blocks_of(rows: Sequence[Row], drawing: Drawing) -> list[Block]:
    for row in rows:
        row.bulleted = _has_bullet(row, drawing)
    blocks: list[Block] = []
    for index, row in enumerate(rows):
        near = [
            x for x in rows[max(0, index - _NEARBY) : index + _NEARBY] if x.shared_width(row) > 0
        ]
        # A caption or a sidebar may stand beside a paragraph, with their rows taking turns.
        above = next(
            (x for x in blocks[:-4:-1] if x.rows[-1].shared_width(row) > -row.style.size), None
        )
        if above and _continues(above.rows, row, near):
            above.rows.append(row)
        else:
            blocks.append(Block([row]))
    return blocks


def _is_beside(last: TextLine, line: TextLine) -> bool:
    if not (last.level and line.level and line.x > last.x):
        return False
    small, large = sorted((last.style.size, line.style.size))
    few, many = sorted((len(last.words), len(line.words)))
    are_columns = line.left - last.right > 0.9 * small and (
        few > 3 or (many > 5 and large > 1.4 * small and len(last.text) > 3)
    )
    return not are_columns and last.shared_height(line) > 0.4 * min(last.height, line.height)


def same_type(a: Style, b: Style) -> bool:
    tolerance = 1.06 if a.stated and b.stated else 1.17
    return max(a.size, b.size) < tolerance * min(a.size, b.size)


def differ_in_colour(a: Style, b: Style) -> bool:
    hues: list[list[float]] = [
        [x - sum(style.colour) / 3 for x in style.colour] for style in (a, b)
    ]
    return any(abs(x - y) > 25 for x, y in zip(*hues, strict=True))


def _has_bullet(row: Row, drawing: Drawing) -> bool:
    size = row.style.size
    place = Rect(
        row.left - 2.2 * size, row.y - 0.3 * size, row.left - 0.3 * size, row.y + 0.3 * size
    )
    own, whole = (
        drawing.busy_share(x) * x.area for x in (place, place.grown(0.5 * size, 0.25 * size))
    )
    return row.lines[0].level and 0.04 * size**2 < own < 0.45 * size**2 and whole < 1.3 * own


def _continues(block: list[Row], row: Row, near: list[Row]) -> bool:
    last, size = block[-1], max(row.style.size, block[-1].style.size)
    if not (last.lines[0].level and row.lines[0].level):
        return (
            not (last.lines[0].level or row.lines[0].level)
            and last.lines[0].block == row.lines[0].block
        )
    pitch = row.bottom - last.bottom
    if pitch < 0.3 * size or last.shared_width(row) < -size:
        return False
    if row.style.monospaced and last.style.monospaced and not all(x.style.monospaced for x in near):
        return pitch < 3 * size  # code, which may have a blank line
    if row.bulleted or re.match(BULLET, row.text):
        return False
    runs_on = row.text[:1].islower() and not row.is_item and not _SENTENCE_END.search(last.text)
    if pitch > _widest_pitch(near, size) * (1.15 if runs_on else 1):
        return False
    margin, edge = max(x.right for x in (last, *near)), min(x.left for x in (last, *near))
    if len(last.text) > 24 or len(last.lines[0].words) > 12:  # text may run narrow beside a picture
        margin = (
            max(x.right for x in (*block[-2:], row))
            if len(block) > 1 or row.width > 0.8 * last.width
            else margin
        )
    first_word = row.lines[0].words[0].width if row.lines[0].words else 0
    is_full = last.right + first_word + 1.5 * size > margin
    is_wrapped = runs_on and is_full and len(last.text) > 25
    if not is_wrapped and not same_type(last.style, row.style):
        return False
    if not is_wrapped and (last.is_bold != row.is_bold or differ_in_colour(last.style, row.style)):
        # A bold phrase may take a whole line of a paragraph.
        return runs_on or (
            is_full
            and len(block) > 1
            and not _SENTENCE_END.search(last.text)
            and not block[0].is_bold
        )
    starts_anew = row.is_item or CAPTION.match(row.text) or NOTE.match(row.text)
    if starts_anew and (
        not is_full
        or _SENTENCE_END.search(last.text)
        or (block[0].is_item and abs(block[0].left - row.left) < 0.6 * size)
    ):
        return False
    if runs_on:
        return True
    if abs(last.x - row.x) < 0.6 * size and abs(last.left - row.left) > 0.6 * size:
        return last.left > edge + size or not _SENTENCE_END.search(last.text)  # centred
    indented = row.left - last.left > 0.7 * size
    if indented and len(block) == 1 and (last.is_item or is_full):
        return not _SENTENCE_END.search(last.text) or last.is_item
    if indented or (last.left - row.left > 0.7 * size and (len(block) > 1 or last.is_item)):
        return False
    is_display = (
        last.is_bold
        or last.text.isupper()
        or size > 1.25 * median(x.style.size for x in near or [last])
    )
    return is_full or (
        is_display
        and not _SENTENCE_END.search(last.text)
        and last.text.isupper() == row.text.isupper()
    )


def _widest_pitch(near: list[Row], size: float) -> float:
    """Between the baselines of one paragraph, which may be double-spaced."""
    pitches = sorted(
        pitch
        for a, b in pairwise(near)
        if 0.8 < (pitch := (b.bottom - a.bottom) / max(a.style.size, b.style.size)) < 2.9
    )
    usual = pitches[len(pitches) // 4] if len(pitches) > 2 else 1.35
    return size * max(1.2 * usual, 1.4)
