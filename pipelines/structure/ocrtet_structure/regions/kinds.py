"""Recognise captions, formulas, code, footnotes and list items among the paragraphs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, pstdev

from ocrtet_document.grouping import clusters
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.regions.blocks import Block, Row

_REFERENCE = re.compile(r"\S+ ?\S*\d\S* (?:[a-z]{2,}|\(\w+\) [a-z]{2,})")  # "Table 2 shows"
_MATHEMATICS = re.compile("[=∑∫∏√≤≥≈≠∂∇∈]")
_PROGRAM = re.compile(
    r"[{};]$|\w\(.*\)|^(?:def|class|import|return|if|for|\$|#|//) |[=<>!]=| = |</?\w+>"
)
_MAX_FOOTNOTES = 100
_NOTE_MARK = re.compile(r"[\d⁰¹²³⁴-⁹]{1,3}(?![\d.,]\d)|[*†‡①-⑳]")


def mark_captions(blocks: Sequence[Block]) -> None:
    for block in _paragraphs(blocks):
        if CAPTION.match(block.text) and not _REFERENCE.match(block.text) and len(block.rows) < 9:
            block.kind = "caption"


def mark_formulas(blocks: Sequence[Block], page: PageFeatures) -> None:
    for block in _paragraphs(blocks):
        worded = sum(map(len, re.findall(r"[^\W\d]{4,}", block.text))) / max(1, len(block.text))
        score = page.layout_score(block.area, "equation")
        if (score > 0.4 and worded < 0.5) or (_MATHEMATICS.search(block.text) and worded < 0.2):
            block.kind = "formula"


def mark_code(blocks: list[Block]) -> None:
    """Monospaced text is code if it looks like a program, or if the page's other text is not."""
    rows = [row for block in _paragraphs(blocks) for row in block.rows]
    monospaced = {row for row in rows if _is_monospaced(row)}
    characters = sum(len(row.text) for row in rows)
    is_typewritten = sum(len(row.text) for row in monospaced) > 0.8 * characters
    for block in _paragraphs(blocks):
        known = [row for row in block.rows if _has_known_pitch(row)]
        program_rows = sum(bool(_PROGRAM.search(row.text)) for row in block.rows)
        stands_out = block.style.from_pdf and not is_typewritten
        is_monospaced = sum(row in monospaced for row in known) > 0.7 * len(known)
        if is_monospaced and (3 * program_rows >= len(block.rows) or stands_out):
            block.kind = "code"
    index = 1
    while index < len(blocks):
        if _continues_code(*blocks[index - 1 : index + 1]):
            blocks[index - 1].rows += blocks.pop(index).rows
        else:
            index += 1


def _continues_code(before: Block, block: Block) -> bool:
    """Code has blank lines, and rows such as `}` that are too short to show their font's pitch."""
    is_short_code = (
        block.kind == "paragraph"
        and before.kind == "code"
        and not any(map(_has_known_pitch, block.rows))
        and block.area.left > before.area.left - before.style.size
        and _PROGRAM.search(block.text)
    )
    if not (before.kind == block.kind == "code" or is_short_code):
        return False
    return 0 < block.area.top - before.area.bottom + 1 < 3 * block.style.size


def _has_known_pitch(row: Row) -> bool:
    return row.style.from_pdf or len(row.text) >= 12


def _is_monospaced(row: Row) -> bool:
    if row.style.from_pdf:
        return all(line.style.monospaced for line in row.lines)
    words = [word for line in row.lines for word in line.words]
    if not _has_known_pitch(row) or not row.text.isascii():
        return False
    if len(words) < 3:
        return 0.53 < row.width / len(row.text) / row.style.size < 0.8
    # From the start of one word to that of the next, every character and space takes the same room.
    steps = [(b.left - a.left) / (len(a.text) + 1) for a, b in pairwise(words)]
    return fmean(steps) > 0.53 * row.style.size and pstdev(steps) < 0.1 * fmean(steps)


def mark_footnotes(blocks: list[Block], size: float, page: PageFeatures) -> None:
    """Marked small print at the foot of a column. It is moved to the end of the page."""
    low = [x for x in blocks if x.area.top > 0.5 * page.bounds.height][-_MAX_FOOTNOTES:]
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
        by_indent = clusters(items, lambda item: item.rows[0].left, 0.9 * size)
        for level, alike in enumerate(by_indent, 1):
            for item in alike:
                item.level = level


def _paragraphs(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if block.kind == "paragraph"]
