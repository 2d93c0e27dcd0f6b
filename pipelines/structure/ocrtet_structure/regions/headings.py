"""Which blocks are headings, by their type, spacing and wording, and by the layout network."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from ocrtet_document.text.scripts import is_unspaced
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import SECTION_NUMBER
from ocrtet_structure.regions.blocks import Block
from ocrtet_structure.type_style import Style, differ_in_colour
from ocrtet_structure.zones import support

_LONGEST = 160  # characters
_ENOUGH = 2.0
_LABEL = re.compile(
    r"(?:chapter|part|section|appendix|article)? ?(?:\d{1,2}(?:\.\d+)*|[IVX]+)\.?", re.IGNORECASE
)


def mark_headings(blocks: list[Block], page: Evidence) -> None:
    """A chapter's number that stands above its title is joined to it."""
    body = body_style(blocks, page)
    for index, block in enumerate(blocks):
        before, after = (
            blocks[n] if 0 <= n < len(blocks) else None for n in (index - 1, index + 1)
        )
        if block.kind == "paragraph" and _score(block, before, after, body, page) > _ENOUGH:
            block.kind = "heading"
    for index in range(len(blocks) - 1, 0, -1):
        label, title = blocks[index - 1 : index + 1]
        if (
            title.kind == "heading"
            and label.kind in ("paragraph", "heading")
            and _LABEL.fullmatch(label.text)
            and label.style.size > 1.15 * body.size
            and 0 < title.area.top - label.area.top < 5 * title.style.size
        ):
            title.rows[:0] = blocks.pop(index - 1).rows
    for block in (block for block in blocks if block.kind == "heading"):
        traits = ["bold"] * block.style.bold + ["capitals"] * block.text.isupper()
        share = 1000 * block.style.size / min(page.page.width, page.page.height)
        block.style_name = " ".join([f"{share:.1f}", *traits])


def body_style(blocks: Sequence[Block], page: Evidence) -> Style:
    """That of the page's running text, which small print in tables and notes may outnumber."""
    rows = [row for block in blocks if block.kind == "paragraph" for row in block.rows]
    prose = [row for row in rows if len(row.text) > 30 or any(map(is_unspaced, row.text[12:]))]
    if len(prose) < 3:
        return Style(page.size, stated=any(row.style.stated for row in rows))
    ordered = sorted(prose, key=lambda row: row.style.size)
    middle = ordered[round(0.55 * (len(ordered) - 1))].style
    colour = sorted((row.style.colour for row in prose), key=lambda rgb: max(rgb) - min(rgb))[
        len(prose) // 3
    ]
    bold = 2 * sum(row.is_bold for row in prose) > len(prose) + 2
    return Style(
        middle.size, bold, 2 * sum(row.style.italic for row in prose) > len(prose), colour=colour
    )


def _score(
    block: Block, before: Block | None, after: Block | None, body: Style, page: Evidence
) -> float:
    text, style, area = block.text, block.style, block.area
    letters = sum(2 if is_unspaced(c) else c.isalpha() for c in text)
    if (
        len(block.rows) > 4
        or len(text) > _LONGEST
        or letters < max(3, 0.45 * len(text))
        or not block.lines[0].level
    ):
        return 0
    numbered = SECTION_NUMBER.match(text)
    if block.rows[0].is_item and not text[0].isdigit():
        return 0
    larger = math.log2(style.size / body.size)
    if not style.stated:  # less the error of measuring
        larger = math.copysign(max(0, abs(larger) - 0.05), larger)
    bold = all(row.is_bold for row in block.rows) and not body.bold
    above = (area.top - before.area.bottom) / body.size if before else 2
    below = (after.area.top - area.bottom) / body.size if after else 9
    parts = [
        b.left - a.right
        for row in block.rows
        for a, b in zip(row.lines, row.lines[1:], strict=False)
    ]
    return (
        max(-2, min(6.5 * larger, 3.2))
        + 1.7 * bold
        + 1.0 * differ_in_colour(style, body)
        + 0.9 * (text.isupper() and letters > 5)
        + 0.6 * (style.italic and not body.italic)
        + (0 if not numbered else 1.3 if re.match(r"\w+\.\d|\D", text) else 0.3)
        + 1.6 * support(page.zones, area, "title")
        - 1.2 * support(page.zones, area, "figure_caption", "table_caption", "equation")
        + 0.4 * (above > 0.9 or above < -3)
        - 0.8 * (-3 < above < 0.35)
        - 1.0 * (after is None or below > 6)
        - 1.4 * text.endswith((".", ",", ";", "。", "，", "；"))
        - 2.5 * text[0].islower()
        - 1.5 * bool(re.search(r"[=@]|://|: *\S*\d", text))
        - 2.0 * (max(parts[bool(numbered) :], default=0) > 2.5 * style.size)
        - max(0, len(text) - 70) / 50
        - 0.5 * max(0, len(block.rows) - 2)
    )
