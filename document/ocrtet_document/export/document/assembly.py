"""Pages to the parts of a document, in order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from ocrtet_client import Line, Page, Region
from ocrtet_document.export.document.joining import Joiner
from ocrtet_document.export.document.long_tables import append_rows, runs_on
from ocrtet_document.export.document.parts import Part
from ocrtet_document.regions import regions_of
from ocrtet_document.text.markers import BULLET, DASH, ENUMERATOR
from ocrtet_document.text.outline import heading_levels
from ocrtet_document.text.scripts import is_unspaced
from ocrtet_document.text.words import on_one_row, words_of

MARGINS = ("page_header", "page_footer")
_FLOATING = (*MARGINS, "footnote", "figure", "caption", "table")  # a paragraph may go on after them
_MARKER = re.compile(rf"(?:{BULLET} ?|{DASH} (?!\d)|({ENUMERATOR}) ?)(?=\S)")
_FINISHED = re.compile(r"[.:!?。：！？][\"'”’)）\]\d⁰¹²³⁴-⁹]*$")
_BETWEEN_FIGURES = re.compile(r"(?<=\d)\n(?=[-−]?\d)")
_LEADER = re.compile(r"(?<=[^\s.]) ?(?:\. ?){5,}$")


def slimmed(page: Page) -> Page:
    """Only what `parts_of` needs, since a document's pages are all held at once."""
    regions = [
        region.model_copy(
            update={"cells": [x.model_copy(update={"words": []}) for x in region.cells]}
            if region.cells
            else {}
        )
        for region in regions_of(page)
    ]
    code = {n for region in regions if region.kind == "code" for n in region.lines}
    lines = [
        x if n in code else x.model_copy(update={"words": []}) for n, x in enumerate(page.lines)
    ]
    return page.model_copy(update={"regions": regions, "lines": lines, "text": "", "extras": {}})


def parts_of(pages: Sequence[Page]) -> list[Part]:
    _mark_repeated_margins(pages)
    heading_levels(pages)
    joiner = Joiner(line.text for page in pages for line in page.lines)
    parts: list[Part] = []
    prose: tuple[Part, Page, Region] | None = None
    table: tuple[Part, Page, Region] | None = None
    for page in pages:
        regions = page.regions or []
        for before, region in zip([None, *regions], regions, strict=False):
            part = _part(page, region, joiner)
            # A paragraph that begins right below another is a new one.
            is_below = prose and prose[2] is before and region.box[0][1] > prose[2].box[0][1]
            if region.kind == "table" and table and runs_on(*table, part, page, region):
                append_rows(table[0], part)
                table = table[0], page, region
                continue
            if region.kind == "paragraph" and prose and not is_below and _goes_on(*prose, part):
                prose[0].text = joiner.joined([prose[0].text, part.text])
                prose, table = (prose[0], page, region), None
                continue
            parts.append(part)
            if region.kind not in _FLOATING:
                prose = (part, page, region) if region.kind in ("paragraph", "list_item") else None
            if region.kind == "table":
                table = part, page, region
            elif region.kind not in (*MARGINS, "footnote") and not re.search(
                r"\bcont(?:inued|'?d|\.)|续", part.text, re.IGNORECASE
            ):
                table = None
    return parts


def _mark_repeated_margins(pages: Sequence[Page]) -> None:
    """What stands at the same place, first or last, on most pages is a running head or foot."""

    def ends(page: Page) -> Iterator[tuple[Region, tuple[bool, str, int]]]:
        body = [region for region in page.regions or [] if region.kind not in MARGINS]
        for is_top, regions in ((True, body[:2]), (False, body[-2:])):
            for region in regions:
                place = region.box[0][1] / max(1, page.height)
                if (
                    region.kind in ("paragraph", "heading")
                    and not page.angle
                    and (place < 0.15 if is_top else place > 0.85)
                ):
                    text = " ".join(page.lines[n].text for n in region.lines)
                    yield (
                        region,
                        (
                            is_top,
                            re.sub(r"(?i)(page|seite|第) ?\d+", r"\1", text),
                            round(place * 40),
                        ),
                    )

    counts = Counter(key for page in pages for key in {key for _, key in ends(page)})
    seen = set()
    for region, key in [pair for page in pages for pair in ends(page)]:
        if key in seen and counts[key] > max(1, len(pages) / 3):  # the first may be the title
            region.kind, region.level = "page_header" if key[0] else "page_footer", None
        seen.add(key)


def _part(page: Page, region: Region, joiner: Joiner) -> Part:
    part = Part(region.kind, page.number, level=region.level or 1)
    rows = _rows([page.lines[n] for n in region.lines])
    if region.kind == "table":
        for cell in region.cells or []:
            # Figures keep their lines, or 100 over 250 would read as 100 250.
            runs = (run.split("\n") for run in _BETWEEN_FIGURES.split(cell.text))
            text = "\n".join(joiner.joined(_LEADER.sub("", line) for line in run) for run in runs)
            part.add_cells([cell.model_copy(update={"text": text})])
    elif region.kind == "code":
        part.text = _with_indentation(rows)
    else:
        texts = [" ".join(line.text for line in row) for row in rows]
        part.text = (
            "\n".join(texts) if region.kind in ("figure", "formula") else joiner.joined(texts)
        )
    if region.kind == "list_item" and (marker := _MARKER.match(part.text)):
        part.marker, part.text = marker[1] or "", part.text[marker.end() :]
    return part


def _rows(lines: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in lines:
        if rows and on_one_row(rows[-1][-1].box, line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _with_indentation(rows: list[list[Line]]) -> str:
    """Each word at the column where it is printed, and with the blank lines between rows."""
    placed = [words for row in rows if (words := [word for line in row for word in words_of(line)])]
    if not placed:
        return ""
    longest = max((line for row in rows for line in row), key=lambda line: len(line.text))
    along = np.subtract(longest.box[1], longest.box[0]) / max(
        1.0, float(np.linalg.norm(np.subtract(longest.box[1], longest.box[0])))
    )
    starts = [[float(along @ word.box[0]) for word in words] for words in placed]
    widths = [
        width
        for words in placed
        for word in words
        for width in [(along @ word.box[1] - along @ word.box[0]) / len(word.text)] * len(word.text)
    ]
    width, left = max(1.0, float(median(widths))), min(row[0] for row in starts)
    heights = [
        float(np.array([-along[1], along[0]]) @ np.mean(words[0].box, axis=0)) for words in placed
    ]
    pitches = [b - a for a, b in pairwise(heights)]
    text, least = [], min(pitches, default=0)
    for words, places, pitch in zip(placed, starts, [0.0, *pitches], strict=True):
        if pitch > 1.6 * least:
            text.append("")
        row = " " * min(200, round((places[0] - left) / width)) + words[0].text
        for before, word, place in zip(words, words[1:], places[1:], strict=False):
            gap = round((place - along @ before.box[1]) / width)
            row += " " * (min(200, gap) if gap > 1 else word.spaced or gap > 0) + word.text
        text.append(row)
    return "\n".join(text)


def _goes_on(last: Part, last_page: Page, last_region: Region, part: Part) -> bool:
    """Whether a paragraph was cut by the end of a column or a page, or by a figure."""
    if (
        not (last.text and part.text)
        or _FINISHED.search(last.text[-20:])
        or part.page > last_page.number + 1
    ):
        return False
    if part.text[0].islower():
        return len(last.text) > 25 or last.text.endswith("-")
    lines = [last_page.lines[n] for n in last_region.lines]
    lengths = [np.linalg.norm(np.subtract(line.box[1], line.box[0])) for line in lines]
    is_full = len(lines) > 1 and lengths[-1] > 0.92 * max(lengths) and len(part.text) > 25
    return bool(
        is_full and (last.text[-1].islower() or last.text[-1] == "," or is_unspaced(last.text[-1]))
    )
