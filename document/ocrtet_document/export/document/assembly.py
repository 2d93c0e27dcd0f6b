"""Turn pages into the parts of a document, in reading order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from statistics import median

import numpy as np

from ocrtet_client import Line, Page, Region
from ocrtet_document.boxes import on_one_row
from ocrtet_document.export.document.inline import unmarked
from ocrtet_document.export.document.joining import Joiner
from ocrtet_document.export.document.long_tables import append_rows, continues_table
from ocrtet_document.export.document.parts import Part, Piece
from ocrtet_document.export.document.struck import (
    STROKE,
    with_strokes,
    without_strokes,
)
from ocrtet_document.grouping import runs
from ocrtet_document.regions import CIRCLE_BULLET, LINE_NUMBERS, WATERMARK
from ocrtet_document.text.latex import embeddable, fault_of
from ocrtet_document.text.outline import (
    BULLET,
    CAPITAL_ENUMERATOR,
    DASH,
    ENUMERATOR,
    heading_levels,
)
from ocrtet_document.text.scripts import is_unspaced
from ocrtet_document.text.words import words_of

_MARGINS = ("page_header", "page_footer")
# The kinds of region that may stand between the pieces of a table, and of a paragraph.
_WITHIN_TABLE = (*_MARGINS, "footnote")
_WITHIN_PARAGRAPH = (*_WITHIN_TABLE, "figure", "caption", "table")
_MARKER = re.compile(
    rf"(?:{BULLET} ?|{DASH} (?!\d)|({ENUMERATOR}|{CAPITAL_ENUMERATOR}(?= )) ?)(?=\S)"
)
_FINISHED = re.compile(r"[.:!?。：！？][\"'”’)）\]\d⁰¹²³⁴-⁹]*$")
_CONTINUED = re.compile(r"\bcont(?:inued|'?d|\.)|续", re.IGNORECASE)  # as in "Table 2, continued"
_PAGE_NUMBER = re.compile(r"(page|seite|第) ?\d+", re.IGNORECASE)
_BETWEEN_NUMBERS = re.compile(rf"(?<=[\d{STROKE}])\n(?=[-−]?\d)")
_LEADER = re.compile(r"(?<=[^\s.]) ?(?:\. ?){5,}$")


def parts_of(pages: Sequence[Page]) -> list[Part]:
    _mark_repeated_margins(pages)
    heading_levels(pages)
    joiner = Joiner(unmarked(line.text) for page in pages for line in page.lines)
    parts: list[Part] = []
    prose: Piece | None = None  # the paragraph and the table that a later region may continue
    table: Piece | None = None
    for page in pages:
        regions = page.regions or []
        for before, region in zip([None, *regions], regions, strict=False):
            part = _part(page, region, joiner)
            piece = Piece(part, page, region)
            # A paragraph that begins right below another is a new one.
            is_below = prose and prose.region is before and region.box[0][1] > before.box[0][1]
            if region.style == WATERMARK:  # it interrupts no paragraph and no table
                parts.append(part)
            elif region.kind == "table" and table and continues_table(table, piece):
                append_rows(table.part, part, joiner)
                table = Piece(table.part, page, region)
            elif region.kind == "paragraph" and prose and not is_below and _continues(prose, part):
                prose.part.text = joiner.joined([prose.part.text, part.text])
                prose.part.last_page = page.number
                prose, table = Piece(prose.part, page, region), None
            else:
                parts.append(part)
                if region.kind not in _WITHIN_PARAGRAPH:
                    prose = piece if region.kind in ("paragraph", "list_item") else None
                if region.kind == "table":
                    table = piece
                elif region.kind not in _WITHIN_TABLE and not _CONTINUED.search(part.text):
                    table = None
    return parts


def _mark_repeated_margins(pages: Sequence[Page]) -> None:
    """Text that begins or ends many pages, at the same height, is a page header or footer."""
    candidates = [list(_near_the_edges(page)) for page in pages]
    counts = Counter(key for found in candidates for key in {key for _, key in found})
    seen = set()
    for region, key in chain(*candidates):
        if key in seen and counts[key] > max(1, len(pages) / 3):  # the first may be the title
            region.kind, region.level = "page_header" if key[0] else "page_footer", None
        seen.add(key)


def _near_the_edges(page: Page) -> Iterator[tuple[Region, tuple[bool, str, int]]]:
    """Each region comes with whether it is at the top, its text, and its rough height."""
    body = [
        region
        for region in page.regions or []
        if region.kind not in _MARGINS and region.style != WATERMARK
    ]
    for is_top, regions in ((True, body[:2]), (False, body[-2:])):
        for region in regions:
            place = region.box[0][1] / max(1, page.height)
            is_near = place < 0.15 if is_top else place > 0.85
            if is_near and region.kind in ("paragraph", "heading") and not page.angle:
                text = " ".join(page.lines[n].text for n in region.lines)
                yield region, (is_top, _PAGE_NUMBER.sub(r"\1", text), round(place * 40))


def _part(page: Page, region: Region, joiner: Joiner) -> Part:
    part = Part(region.kind, page.number, level=region.level or 1, style=region.style)
    part.image = region.image
    if region.kind == "formula" and region.latex and not fault_of(region.latex):
        part.latex = embeddable(region.latex)
    lines = (page.lines[n] for n in region.lines)
    rows = runs(lines, lambda row, line: on_one_row(row[-1].box, line.box))
    if region.kind == "table":
        for cell in region.cells or []:
            # Numbers keep their line breaks, so that 100 over 250 does not become 100 250.
            groups = (group.split("\n") for group in _BETWEEN_NUMBERS.split(cell.text))
            text = "\n".join(joiner.joined(_LEADER.sub("", x) for x in group) for group in groups)
            part.add_cells([cell.model_copy(update={"text": text})])
    elif region.style == WATERMARK:
        part.kind = "watermark"
        part.text = "\n".join(dict.fromkeys(page.lines[n].text for n in region.lines))
    elif region.style == LINE_NUMBERS:
        part.kind, part.text = "line_numbers", " ".join(page.lines[n].text for n in region.lines)
    elif region.kind == "code":
        part.text = _with_indentation(rows)
    else:
        texts = [" ".join(line.text for line in row) for row in rows]
        keeps_rows = region.kind in ("figure", "formula")
        part.text = "\n".join(texts) if keeps_rows else joiner.joined(texts)
    if region.style == CIRCLE_BULLET:
        part.text = re.sub("^[oO0] ", "", part.text)
    elif region.kind == "list_item" and (marker := _MARKER.match(part.text)):
        part.marker, part.text = marker[1] or "", part.text[marker.end() :]
    return part


def _with_indentation(rows: list[list[Line]]) -> str:
    """Code, with each word in the column where it is printed, and with its blank lines."""
    placed = [words for row in rows if (words := [word for line in row for word in words_of(line)])]
    if not placed:
        return ""
    longest = max((line for row in rows for line in row), key=lambda line: len(line.text))
    edge = np.subtract(longest.box[1], longest.box[0])
    along = edge / max(1.0, float(np.linalg.norm(edge)))
    starts = [[float(along @ word.box[0]) for word in words] for words in placed]
    widths = [
        width
        for words in placed
        for word in words
        for width in [(along @ word.box[1] - along @ word.box[0]) / len(word.text)] * len(word.text)
    ]
    width, left = max(1.0, float(median(widths))), min(row[0] for row in starts)
    down = np.array([-along[1], along[0]])
    heights = [float(down @ np.mean(words[0].box, axis=0)) for words in placed]
    pitches = [b - a for a, b in pairwise(heights)]
    text, least = [], min(pitches, default=0)
    for words, places, pitch in zip(placed, starts, [0.0, *pitches], strict=True):
        if pitch > 1.6 * least:
            text.append("")
        row = " " * min(200, round((places[0] - left) / width)) + with_strokes(words[0]).text
        for before, word, place in zip(words, words[1:], places[1:], strict=False):
            gap = round((place - along @ before.box[1]) / width)
            row += " " * (min(200, gap) if gap > 1 else word.spaced or gap > 0)
            row += with_strokes(word).text
        text.append(row)
    return "\n".join(text)


def _end_of(text: str) -> str:
    """Enough of it for its last words, even if each has a long link."""
    return text[-20_000:]


def _continues(previous: Piece, part: Part) -> bool:
    """Whether it is the rest of a paragraph that a column, a page or a figure interrupted."""
    last, first = (
        without_strokes(unmarked(_end_of(previous.part.text))[-60:]),
        unmarked(part.text)[:1],
    )
    is_near = part.page <= previous.page.number + 1
    if not (last and part.text and is_near) or _FINISHED.search(last[-20:]):
        return False
    if first.islower():
        return len(last) > 25 or last.endswith("-")
    lines = [previous.page.lines[n] for n in previous.region.lines]
    lengths = [np.linalg.norm(np.subtract(line.box[1], line.box[0])) for line in lines]
    is_full = len(lines) > 1 and lengths[-1] > 0.92 * max(lengths) and len(part.text) > 25
    return bool(is_full and (last[-1].islower() or last[-1] == "," or is_unspaced(last[-1])))
