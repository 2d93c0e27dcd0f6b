"""Find headings by their font, spacing and wording, and by the layout network's boxes."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from ocrtet_document.text.scripts import is_unspaced
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.font_style import Style, differ_in_colour
from ocrtet_structure.patterns import SECTION_NUMBER
from ocrtet_structure.regions.blocks import Block

_MAX_LENGTH = 160  # characters
_MIN_SCORE = 2.0  # a block is a heading if its `_score` is higher
_CHAPTER_NUMBER = re.compile(
    r"(?:chapter|part|section|appendix|article)? ?(?:\d{1,2}(?:\.\d+)*|[IVX]+)\.?", re.IGNORECASE
)


def mark_headings(blocks: list[Block], page: PageFeatures) -> None:
    """A chapter's number that stands above its title is joined to it."""
    body = body_style(blocks, page)
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if block.kind == "paragraph" and _score(block, before, after, body, page) > _MIN_SCORE:
            block.kind = "heading"
    for index in range(len(blocks) - 1, 0, -1):
        label, title = blocks[index - 1 : index + 1]
        if (
            title.kind == "heading"
            and label.kind in ("paragraph", "heading")
            and _CHAPTER_NUMBER.fullmatch(label.text)
            and label.style.size > 1.15 * body.size
            and 0 < title.area.top - label.area.top < 5 * title.style.size
        ):
            title.rows[:0] = blocks.pop(index - 1).rows
    for block in (block for block in blocks if block.kind == "heading"):
        traits = ["bold"] * block.style.bold + ["capitals"] * block.text.isupper()
        thousandths = 1000 * block.style.size / min(page.bounds.width, page.bounds.height)
        block.style_name = " ".join([f"{thousandths:.1f}", *traits])


def body_style(blocks: Sequence[Block], page: PageFeatures) -> Style:
    """The style of the running text. The small print of tables and notes may be more common."""
    paragraphs = (block for block in blocks if block.kind == "paragraph")
    rows = [
        row
        for block in paragraphs
        if len(block.rows) > 2 or not SECTION_NUMBER.match(block.text)
        for row in block.rows
    ]
    prose = [row for row in rows if len(row.text) > 30 or any(map(is_unspaced, row.text[12:]))]
    if len(prose) < 3:
        return Style(page.font_size, from_pdf=any(row.style.from_pdf for row in rows))
    ordered = sorted(prose, key=lambda row: row.style.size)
    middle = ordered[round(0.55 * (len(ordered) - 1))].style
    colours = sorted((row.style.colour for row in prose), key=lambda rgb: max(rgb) - min(rgb))
    bold = 2 * sum(row.is_bold for row in prose) > len(prose) + 2
    italic = 2 * sum(row.style.italic for row in prose) > len(prose)
    colour = colours[len(prose) // 3]
    return Style(middle.size, bold, italic, colour=colour, from_pdf=middle.from_pdf)


def _score(
    block: Block, before: Block | None, after: Block | None, body: Style, page: PageFeatures
) -> float:
    text, style, area = block.text, block.style, block.area
    letters = sum(2 if is_unspaced(c) else c.isalpha() for c in text)
    is_long = len(block.rows) > 4 or len(text) > _MAX_LENGTH
    if is_long or letters < max(3, 0.3 * len(text)) or not block.lines[0].is_horizontal:
        return 0
    numbered = SECTION_NUMBER.match(text)
    if block.rows[0].is_item and not numbered:
        return 0
    larger = math.log2(style.size / body.size)
    if not style.from_pdf:  # a measured size may be a little off
        larger = math.copysign(max(0, abs(larger) - 0.05), larger)
    bold = all(row.is_bold for row in block.rows) and not body.bold
    above = (area.top - before.area.bottom) / body.size if before else 2
    below = (after.area.top - area.bottom) / body.size if after else 9
    gaps = [b.left - a.right for row in block.rows for a, b in pairwise(row.lines)]
    return (
        max(-2, min(6.5 * larger, 3.2))
        + 1.7 * bold
        + 1.0 * differ_in_colour(style, body)
        + 0.9 * (text.isupper() and letters > 5)
        + 0.6 * (style.italic and not body.italic)
        + (0 if not numbered else 1.3 if re.match(r"\w+\.\d|\D", text) else 0.3)
        + 1.6 * page.layout_score(area, "title")
        - 1.2 * page.layout_score(area, "figure_caption", "table_caption", "equation")
        + 0.4 * (above > 0.9 or above < -3)
        - 0.8 * (-3 < above < 0.35)
        - 1.0 * (after is None or below > 6)
        - (0.5 if bold and numbered else 1.4) * text.endswith((".", ",", ";", "。", "，", "；"))
        - (1.0 if bold and above > 0.7 else 2.5) * text[0].islower()
        - 1.0 * (letters < 0.45 * len(text))
        - 1.0 * (body.from_pdf and not style.from_pdf)  # it is in a picture
        + 0.9 * _is_underlined(block, page)
        - 1.5 * bool(re.search(r"[=@]|://|: *\S*\d", text))
        - 2.0 * (max(gaps[bool(numbered) :], default=0) > 2.5 * style.size)
        - max(0, len(text) - 70) / 50
        - 0.5 * max(0, len(block.rows) - 2)
    )


def _is_underlined(block: Block, page: PageFeatures) -> bool:
    row, size = block.rows[-1], block.style.size
    return any(
        abs(rule.left - row.left) < size and abs(rule.right - row.right) < size
        for rule in page.graphics.horizontal_index.between(row.y, row.bottom + 0.3 * size)
        if row.y < rule.y < row.bottom + 0.3 * size
    )
