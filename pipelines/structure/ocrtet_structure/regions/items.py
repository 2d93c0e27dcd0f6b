"""Find the rows that begin a list item, and the level of each item."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from ocrtet_document.grouping import clusters
from ocrtet_document.regions import CIRCLE_BULLET
from ocrtet_document.text.outline import CAPITAL_ENUMERATOR
from ocrtet_structure.boxes import Rect
from ocrtet_structure.graphics import Graphics
from ocrtet_structure.regions.blocks import Block, Row

_CAPITAL = re.compile(rf"({CAPITAL_ENUMERATOR}) ")
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]


def mark_items(rows: Sequence[Row], graphics: Graphics) -> None:
    """Set `marker_left` on the rows whose marker their text alone does not show."""
    for row in rows:
        row.marker_left = row.left if _has_circle(row) else _drawn_bullet(row, graphics)
    # "A." may be an initial, so it counts only in line with the "B." that follows it.
    lettered = {row: found[1].strip("(.)") for row in rows if (found := _CAPITAL.match(row.text))}
    size = min((row.style.size for row in lettered), default=0)
    for column in clusters(lettered, lambda row: row.left, size):
        for first, second in pairwise(sorted(column, key=lambda row: row.y)):
            if _follows(lettered[first], lettered[second]):
                first.marker_left, second.marker_left = first.left, second.left


def _follows(first: str, second: str) -> bool:
    is_next_letter = len(first) == len(second) == 1 and ord(second) == ord(first) + 1
    return is_next_letter or (first, second) in pairwise(_ROMAN)


def _has_circle(row: Row) -> bool:
    """Word prints the bullets of the second level as the letter o, which OCR may read as 0."""
    words = [word for line in row.lines for word in line.words]
    if len(words) < 2 or words[0].text not in ("o", "O", "0") or not words[1].text[0].isalpha():
        return False
    mark, size = row.lines[0], row.style.size
    if words[1].left - words[0].right > 3 * size:
        return False
    if words[0].text == "o":  # also a word in Portuguese, Spanish and Italian
        return words[1].left - words[0].right > 0.55 * size
    height = float(mark.quad[3, 1] - mark.quad[0, 1])
    return len(mark.words) == 1 and not mark.style.from_pdf and height < 0.9 * size


def _drawn_bullet(row: Row, graphics: Graphics) -> float | None:
    """The left edge of a small mark before the row that OCR did not read."""
    size = row.style.size

    def ink(area: Rect) -> float:
        return graphics.picture_density(area) * area.area / size**2

    def place(reach: float) -> Rect:
        left, right = row.left - reach * size, row.left - 0.3 * size
        return Rect(left, row.y - 0.3 * size, right, row.y + 0.3 * size)

    inside = ink(place(2.2))
    if not (row.lines[0].is_horizontal and 0.04 < inside < 0.45):
        return None
    if ink(place(2.2).padded(0.5 * size, 0.25 * size)) >= 1.3 * inside:
        return None
    return next(place(x / 5).left for x in range(3, 12) if ink(place(x / 5)) > 0.8 * inside)


def mark_list_items(blocks: Sequence[Block], size: float) -> None:
    """An item's level is the rank of its marker's indent among those of its list."""
    lists: list[list[Block]] = [[]]
    for block in blocks:
        if block.kind == "paragraph" and block.rows[0].is_item:
            block.kind = "list_item"
            block.style_name = CIRCLE_BULLET if _has_circle(block.rows[0]) else None
            if lists[-1] and block.area.top < lists[-1][-1].area.top:
                lists.append([])  # a new column
            lists[-1].append(block)
        elif lists[-1]:
            lists.append([])
    for items in lists:
        by_indent = clusters(items, lambda x: x.rows[0].marker_left or x.rows[0].left, 0.9 * size)
        for level, alike in enumerate(by_indent, 1):
            for item in alike:
                item.level = level
