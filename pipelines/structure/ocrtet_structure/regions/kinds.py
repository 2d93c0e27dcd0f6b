"""Captions, formulas, code, footnotes and list items."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, pstdev

from ocrtet_structure.boxes import clusters
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.regions.blocks import Block, Row
from ocrtet_structure.zones import support

_REFERENCE = re.compile(r"\S+ ?\S*\d\S* (?:[a-z]{2,}|\(\w+\) [a-z]{2,})")  # "Table 2 shows"
_MATHEMATICS = re.compile("[=∑∫∏√≤≥≈≠∂∇∈]")
_PROGRAM = re.compile(
    r"[{};]$|\w\(.*\)|^(?:def|class|import|return|if|for|\$|#|//) |[=<>!]=| = |</?\w+>"
)
_MOST_FOOTNOTES = 100
_NOTE_MARK = re.compile(r"[\d⁰¹²³⁴-⁹]{1,3}(?![\d.,]\d)|[*†‡①-⑳]")


def mark_captions(blocks: Sequence[Block]) -> None:
    for block in blocks:
        text = block.text
        if (
            block.kind == "paragraph"
            and CAPTION.match(text)
            and not _REFERENCE.match(text)
            and len(block.rows) < 9
        ):
            block.kind = "caption"


def mark_formulas(blocks: Sequence[Block], page: Evidence) -> None:
    for block in (block for block in blocks if block.kind == "paragraph"):
        worded = sum(map(len, re.findall(r"[^\W\d]{4,}", block.text))) / max(1, len(block.text))
        seen = support(page.zones, block.area, "equation")
        if (seen > 0.4 and worded < 0.5) or (_MATHEMATICS.search(block.text) and worded < 0.2):
            block.kind = "formula"


def mark_code(blocks: list[Block]) -> None:
    """Type of even width, where the page's other text has none or it reads like a program."""
    rows = [row for block in blocks if block.kind == "paragraph" for row in block.rows]
    even = {row for row in rows if _is_monospaced(row)}
    is_typewritten = sum(len(row.text) for row in even) > 0.8 * sum(len(row.text) for row in rows)
    for block in (block for block in blocks if block.kind == "paragraph"):
        judged = [row for row in block.rows if row.style.stated or len(row.text) > 11]
        like_program = 3 * sum(bool(_PROGRAM.search(row.text)) for row in block.rows) >= len(
            block.rows
        )
        if (
            judged
            and sum(row in even for row in judged) > 0.7 * len(judged)
            and (like_program or (block.style.stated and not is_typewritten))
        ):
            block.kind = "code"
    index = 1
    while index < len(blocks):
        before, block = blocks[index - 1 : index + 1]
        is_short = all(not row.style.stated and len(row.text) <= 11 for row in block.rows)
        if (
            before.kind == "code"
            and (
                block.kind == "code"
                or (
                    block.kind == "paragraph"
                    and is_short
                    and block.area.left > before.area.left - before.style.size
                    and _PROGRAM.search(block.text)
                )
            )
            and 0 < block.area.top - before.area.bottom + 1 < 3 * block.style.size
        ):
            before.rows += blocks.pop(index).rows
        else:
            index += 1


def _is_monospaced(row: Row) -> bool:
    if row.style.stated:
        return all(line.style.monospaced for line in row.lines)
    words = [word for line in row.lines for word in line.words]
    if len(row.text) < 12 or not row.text.isascii():
        return False
    if len(words) < 3:
        return 0.53 < row.width / len(row.text) / row.style.size < 0.8
    # From the start of one word to that of the next, every character and space takes the same room.
    steps = [(b.left - a.left) / (len(a.text) + 1) for a, b in pairwise(words)]
    return fmean(steps) > 0.53 * row.style.size and pstdev(steps) < 0.1 * fmean(steps)


def mark_footnotes(blocks: list[Block], size: float, page: Evidence) -> None:
    """Small print with marks before it, at the foot of a column. It moves to the page's end."""
    low = [x for x in blocks if x.area.top > 0.5 * page.page.height][-_MOST_FOOTNOTES:]
    small = [x for x in low if x.kind == "paragraph" and x.style.size < 0.95 * size]
    others = [x.area for x in low if x not in small]
    last = [
        x
        for x in small
        if not any(o.top > x.area.top and o.shared_width(x.area) > 0 for o in others)
    ]
    marked = [x.area for x in last if _NOTE_MARK.match(x.text)]
    for block in last:
        # One with no mark is the rest of another, which may have begun on the page before.
        if any(x.top <= block.area.bottom + size for x in marked) and not NOTE.match(block.text):
            block.kind = "footnote"
    blocks.sort(key=lambda block: block.kind == "footnote")


def mark_list_items(blocks: Sequence[Block], size: float) -> None:
    """An item's level is the rank of its indent among those of its list."""
    lists: list[list[Block]] = [[]]
    for block in blocks:
        if block.kind == "paragraph" and block.rows[0].is_item:
            block.kind = "list_item"
            if lists[-1] and block.area.top < lists[-1][-1].area.top:
                lists.append([])  # a new column
            lists[-1].append(block)
        elif lists[-1]:
            lists.append([])
    for items in lists:
        for level, alike in enumerate(
            clusters(items, lambda item: item.rows[0].left, 0.9 * size), 1
        ):
            for item in alike:
                item.level = level
