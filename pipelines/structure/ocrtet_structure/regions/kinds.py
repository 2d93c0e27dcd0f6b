"""Recognise captions, formulas, code, footnotes and list items among the paragraphs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ocrtet_structure.features import PageFeatures
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.regions.blocks import Block, has_known_pitch, is_monospaced

_REFERENCE = re.compile(r"\S+ ?\S*\d\S* (?:[a-z]{2,}|\(\w+\) [a-z]{2,})")  # "Table 2 shows"
_PROGRAM = re.compile(
    r"[{};]$|\w\(.*\)|^(?:def|class|import|return|if|for|\$|#|//) |[=<>!]=| = |</?\w+>"
)
_MAX_FOOTNOTES = 100
_NOTE_MARK = re.compile(r"[\d⁰¹²³⁴-⁹]{1,3}(?![\d.,]\d)|[*†‡①-⑳]")


def mark_captions(blocks: Sequence[Block]) -> None:
    for block in _paragraphs(blocks):
        if CAPTION.match(block.text) and not _REFERENCE.match(block.text) and len(block.rows) < 9:
            block.kind = "caption"


def mark_code(blocks: list[Block]) -> None:
    """Monospaced text is code if it looks like a program, or if the page's other text is not."""
    rows = [row for block in _paragraphs(blocks) for row in block.rows]
    monospaced = {row for row in rows if is_monospaced(row)}
    characters = sum(len(row.text) for row in rows)
    is_typewritten = sum(len(row.text) for row in monospaced) > 0.8 * characters
    for block in _paragraphs(blocks):
        known = [row for row in block.rows if has_known_pitch(row)]
        program_rows = sum(bool(_PROGRAM.search(row.text)) for row in block.rows)
        stands_out = block.style.from_pdf and not is_typewritten
        is_code_font = sum(row in monospaced for row in known) > 0.7 * len(known)
        if is_code_font and (3 * program_rows >= len(block.rows) or stands_out):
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
        and not any(map(has_known_pitch, block.rows))
        and block.area.left > before.area.left - before.style.size
        and _PROGRAM.search(block.text)
    )
    if not (before.kind == block.kind == "code" or is_short_code):
        return False
    return 0 < block.area.top - before.area.bottom + 1 < 3 * block.style.size


def mark_footnotes(blocks: list[Block], size: float, page: PageFeatures) -> None:
    """Marked small print at the foot of a column. It is moved to the end of the page."""
    low = [x for x in blocks if x.area.top > 0.5 * page.bounds.height][-_MAX_FOOTNOTES:]
    under_rules = _under_separators(blocks, low, page)
    small = [
        x for x in low if x.kind == "paragraph" and (x.style.size < 0.95 * size or x in under_rules)
    ]
    others = [x.area for x in low if x not in small]
    last = [
        x
        for x in small
        if not any(o.top > x.area.top and o.shared_width(x.area) > 0 for o in others)
    ]
    marked = [x.area for x in last if _NOTE_MARK.match(x.text)]
    for block in last:
        # One with no mark is the rest of another, which may have begun on the page before.
        is_note = any(x.top <= block.area.bottom + size for x in marked) or block in under_rules
        if is_note and marked and not NOTE.match(block.text):
            block.kind = "footnote"
    blocks.sort(key=lambda block: block.kind == "footnote")


def _under_separators(blocks: list[Block], low: list[Block], page: PageFeatures) -> set[Block]:
    """Those under a short rule, in smaller print than the text above it.

    They may be most of the page's text, and so in its usual size.
    """
    found: set[Block] = set()
    short = (x for x in page.graphics.horizontal if x.width < 0.4 * page.bounds.width)
    for rule in [x for x in short if x.y > 0.5 * page.bounds.height][-_MAX_FOOTNOTES:]:
        above = [
            x for x in _paragraphs(blocks) if x.area.shared_width(rule) > 0 and x.area.y < rule.y
        ]
        body = max(above, key=lambda block: block.area.bottom, default=None)
        if body and len(body.rows) > 1 and abs(body.area.left - rule.left) < page.font_size:
            below = [x for x in low if x.area.shared_width(body.area) > 0 and x.area.y > rule.y]
            if all(x.rows and x.style.size < 0.95 * body.style.size for x in below):
                found.update(below)
    return found


def _paragraphs(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if block.kind == "paragraph"]
