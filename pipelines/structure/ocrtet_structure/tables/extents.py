"""Adjust a table's area: a network's box or a frame may show only a part of it, or hold more."""

from __future__ import annotations

from itertools import pairwise
from statistics import median

from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.patterns import CAPTION, NOTE, is_caption_or_note
from ocrtet_structure.tables.areas import FreeWords, has_several_phrases, joined_rules
from ocrtet_structure.tables.phrases import is_bold_header, is_record

_TOP_ROWS = 30  # a header further down is not looked for


def snapped(box: Rect, page: PageFeatures, words: FreeWords) -> Rect:
    """A network's box cuts through words and stops short of rules. This takes them in whole."""
    size = page.font_size
    box = box.padded(0, 0.3 * size)
    level = words.rows(Rect(page.bounds.left, box.top, page.bounds.right, box.bottom))
    phrases = [x for row in level for x in row.phrases if x.shared_width(box) > 0.15 * x.width]
    if not phrases:
        return box
    text = around(phrases)
    area = Rect(min(box.left, text.left), text.top, max(box.right, text.right), text.bottom)
    near = page.graphics.horizontal_index.between(area.top - size, area.bottom + size)
    rules = [
        rule
        for rule in joined_rules(near, size)
        if area.top - size < rule.y < area.bottom + size
        and rule.shared_width(area) > max(0.85 * area.width, 0.6 * rule.width)
    ]
    alike = max(clusters(rules, lambda rule: rule.width, size), key=len, default=[])
    return around([area, *alike]) if len(alike) > 1 else area


def without_title_and_notes(area: Rect, page: PageFeatures, words: FreeWords) -> Rect:
    """Cut off a title or notes that are inside the frame, above or below the cells."""
    size, graphics, heights = page.font_size, page.graphics, (area.top, area.bottom)
    inner = area.padded(-size, 0)
    vertical = list(filter(inner.contains, graphics.vertical_index.between(*heights)))
    if not vertical:
        return area
    cells = around(vertical)
    horizontal = filter(area.contains, graphics.horizontal_index.between(*heights))
    across = [rule.y for rule in horizontal if rule.shared_width(area) > 0.8 * area.width]
    top = max((y for y in across if y < cells.top + size), default=area.top)
    bottom = min((y for y in across if y > cells.bottom - size), default=area.bottom)
    above = words.rows(Rect(area.left, area.top, area.right, top))
    below = words.rows(Rect(area.left, bottom, area.right, area.bottom))
    has_caption = any(CAPTION.match(row.text) for row in above)
    has_title = has_caption or (len(above) > 2 and not any(map(has_several_phrases, above)))
    has_notes = any(NOTE.match(row.text) for row in below)
    top, bottom = top if has_title else area.top, bottom if has_notes else area.bottom
    return Rect(area.left, top, area.right, bottom)


def without_captions(area: Rect, words: FreeWords) -> Rect:
    """Cut off a caption in its first rows of text, and notes in its last ones."""
    rows = words.rows(area)
    top, bottom = area.top, area.bottom
    for above, below in pairwise(rows[:3]):
        if CAPTION.match(above.text):
            top = (above.bottom + below.top) / 2
    for above, below in reversed(list(pairwise(rows[1:][-4:]))):
        if is_caption_or_note(below.text) and not has_several_phrases(below):
            bottom = (above.bottom + below.top) / 2
    return Rect(area.left, top, area.right, bottom) if top < bottom else area


def split_at_headers(area: Rect, words: FreeWords) -> list[Rect]:
    """Two tables, one under the other, look like one."""
    rows = words.rows(area)
    if len(rows) < 6 or is_record(rows[0]) or sum(map(str.isalpha, rows[0].text)) < 5:
        return [area]
    pitch = median(b.y - a.y for a, b in pairwise(rows))
    cuts = [
        (above.bottom + row.top) / 2
        for above, row in pairwise(rows[2:-1])
        if row.y - above.y > 1.4 * pitch and not is_bold_header(above)
        if row.text == rows[0].text or (is_bold_header(rows[0]) and is_bold_header(row))
    ]
    # Addresses and other short blocks often stand right above an invoice's items.
    for number, (above, row, below) in enumerate(
        zip(rows, rows[1:], rows[2:_TOP_ROWS], strict=False)
    ):
        is_wider = len(row.phrases) > max(len(x.phrases) for x in rows[: number + 1])
        is_header = is_bold_header(row) and is_record(below) and not above.words[0].style.bold
        is_under_blocks = all(x.left < row.phrases[0].right for x in rows[: number + 1])
        if number > 1 and is_wider and is_header and is_under_blocks:
            cuts.append((above.bottom + row.top) / 2)
    edges = [area.top, *sorted(set(cuts)), area.bottom]
    return [Rect(area.left, top, area.right, bottom) for top, bottom in pairwise(edges)]
