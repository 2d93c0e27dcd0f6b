"""A page and its lines to its regions, with no server.

`steps.py` runs the same two stages as members of the ensemble `ocr_structure`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import Array, Network, report_progress
from ocrtet_client import Cell, Page, Region
from ocrtet_document.text.embedded import PdfLine
from ocrtet_document.text.outline import heading_levels
from ocrtet_document.text.words import cell_text
from ocrtet_structure.boxes import Rect
from ocrtet_structure.drawing import find_drawing
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.levelling import Levelling, levelling_of
from ocrtet_structure.regions import find_regions
from ocrtet_structure.regions.margins import page_number_lines
from ocrtet_structure.tables import find_tables
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.text import lines_of, usual_size
from ocrtet_structure.zones import Zone, find_zones


def structure_page(page: Page, pixels: Array, layout: Network, own: Sequence[PdfLine] = ()) -> Page:
    """With its `regions`. `own` are the PDF's lines, if it has any, for their fonts."""
    image = level_image(page, pixels)
    return with_regions(page, image, find_zones(image, layout), own)


def level_image(page: Page, pixels: Array) -> Array:
    levelling = levelling_of(page)
    if pixels.shape[:2] != (page.height, page.width):  # a user's step read another picture
        return np.full((*levelling.size[::-1], 3), 255, np.uint8)
    return levelling.image(pixels)


def with_regions(page: Page, image: Array, zones: list[Zone], own: Sequence[PdfLine] = ()) -> Page:
    levelling = levelling_of(page)
    lines = lines_of(page, levelling, image, own)
    size = max(4.0, usual_size(lines))
    report_progress()
    evidence = Evidence(
        Rect(0, 0, *levelling.size), lines, size, find_drawing(image, lines, size), zones
    )
    blocks = find_regions(evidence, find_tables(evidence, page_number_lines(evidence)))
    regions = [
        Region(
            kind=block.kind,
            box=box,
            lines=[line.index for line in block.lines],
            level=block.level,
            style=block.style_name,
            cells=_cells(block.cells, levelling) if block.cells else None,
        )
        for block, box in zip(blocks, levelling.on_page([x.area for x in blocks]), strict=True)
    ]
    page = page.model_copy(update={"regions": regions})
    heading_levels([page])
    return page


def _cells(cells: list[TableCell], levelling: Levelling) -> list[Cell]:
    return [
        Cell(
            row=cell.rows.start,
            column=cell.columns.start,
            row_span=len(cell.rows),
            column_span=len(cell.columns),
            header=cell.header,
            box=box,
            text=cell_text((word.line, word.place, word.placed) for word in cell.words),
            words=[(word.line, word.place) for word in cell.words],
        )
        for cell, box in zip(cells, levelling.on_page(list(cells)), strict=True)
    ]
