"""Fill a page's regions from its lines, which a user's step may have changed in the meantime."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from ocrtet_client import Box, Page, Region
from ocrtet_document.boxes import bounds, centre
from ocrtet_document.text.words import PlacedWord, cell_text, words_of

WATERMARK = "watermark"
"""The `style` of the paragraph that holds a page's watermarks and stamps."""
LINE_NUMBERS = "line_numbers"
"""The `style` of the page header that holds the numbers in a page's margin."""
CIRCLE_BULLET = "circle"
"""The `style` of a list item whose bullet is read as the letter o or as 0."""
UNREAD = "unread"
"""The `style` of a formula whose lines are only scraps of it."""
DOUBTFUL = "doubtful"
"""The `style` of a formula whose `latex` differs from its lines."""
FORMULA_UNREAD = "formula_unread"
"""The code of the warning for each unread formula."""


def regions_of(page: Page) -> list[Region]:
    """Every line is in exactly one of them, and each cell has the present text of its words.

    A page from a pipeline without structure gets one region for each paragraph.
    """
    if page.regions is None:
        blocks = groupby(range(len(page.lines)), lambda n: page.lines[n].block)
        return [_paragraph(page, list(lines)) for _, lines in blocks]
    regions = page.regions
    if sorted(n for region in regions for n in region.lines) != list(range(len(page.lines))):
        regions = _placed_by_their_boxes(page, regions)
    for region in regions:
        own = set(region.lines) if region.formulas else ()
        region.formulas = [
            x for x in region.formulas if x.line in own and x.text in page.lines[x.line].text
        ]
        if region.cells:
            _fill_cells(page, region)
        elif region.kind == "table":
            region.kind = "paragraph"
    return regions


def _paragraph(page: Page, lines: list[int]) -> Region:
    return Region(kind="paragraph", box=bounds(page.lines[n].box for n in lines).box, lines=lines)


def _placed_by_their_boxes(page: Page, regions: list[Region]) -> list[Region]:
    """Assign lines to regions by position, since adding or removing one spoils the indices."""
    if not regions:
        return [_paragraph(page, [n]) for n in range(len(page.lines))]
    for region in regions:
        region.lines = []
        for cell in region.cells or []:
            cell.words = []
    for index, place in enumerate(
        nearest_areas([x.box for x in regions], [x.box for x in page.lines])
    ):
        regions[place].lines.append(index)
    return [region for region in regions if region.lines or region.kind == "figure"]


def _fill_cells(page: Page, table: Region) -> None:
    cells = table.cells or []
    words: dict[tuple[int, int], PlacedWord] = {
        (line, place): word
        for line in table.lines
        for place, word in enumerate(words_of(page.lines[line]))
    }
    if sorted(key for cell in cells for key in cell.words) != sorted(words):
        for cell in cells:
            cell.words = []
        places = nearest_areas([cell.box for cell in cells], [word.box for word in words.values()])
        for key, place in zip(words, places, strict=True):
            cells[place].words.append(key)
    for cell in cells:
        cell.text = cell_text((*key, words[key]) for key in cell.words)


def nearest_areas(areas: list[Box], boxes: list[Box]) -> list[int]:
    """For each box, the index of the area that contains its centre, or else of the nearest area."""
    quads = np.array(areas, float)
    sides = quads[:, [1, 3]] - quads[:, :1]
    lengths = np.maximum(np.linalg.norm(sides, axis=2), 1)
    found = []
    for box in boxes:
        along = ((centre(box) - quads[:, :1]) * sides).sum(axis=2) / lengths
        outside = np.maximum(0, np.maximum(-along, along - lengths)).sum(axis=1)
        found.append(int(np.lexsort((lengths.prod(axis=1), outside))[0]))
    return found
