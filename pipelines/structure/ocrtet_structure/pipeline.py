"""Find a page's regions from its pixels and its lines, with no server.

`steps.py` runs the same two stages as members of the ensemble `ocr_structure`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocrtet import Array, report_progress
from ocrtet_client import Cell, Page, PageWarning, Region
from ocrtet_document.checkboxes import with_ticks
from ocrtet_document.deskew import Deskew, deskew_of
from ocrtet_document.regions import FORMULA_UNREAD, UNREAD
from ocrtet_document.text.embedded import PdfLine
from ocrtet_document.text.outline import heading_levels
from ocrtet_document.text.words import cell_text
from ocrtet_structure.boxes import Rect
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.graphics import find_graphics
from ocrtet_structure.layout import Detector, LayoutBox, TableNetworks
from ocrtet_structure.regions import find_regions
from ocrtet_structure.regions.line_numbers import line_numbers
from ocrtet_structure.regions.margins import page_number_lines
from ocrtet_structure.tables import find_tables
from ocrtet_structure.tables.cells import TableCell
from ocrtet_structure.text import lines_of, median_font_size
from ocrtet_structure.uneven import is_uneven
from ocrtet_structure.watermarks import watermark_lines

_NO_NETWORKS = TableNetworks()
_UNREAD_DETAIL = (
    "OCR cannot read this formula, and its lines are only scraps of it. For its picture, ask for "
    "figures=embed; for its LaTeX, start the server with --vlm."
)


def structure_page(
    page: Page,
    pixels: Array,
    layout: Detector,
    networks: TableNetworks = _NO_NETWORKS,
    pdf_lines: Sequence[PdfLine] = (),
) -> Page:
    """A copy of the page with `regions`. Any embedded text in `pdf_lines` supplies the fonts."""
    image = deskewed_image(page, pixels)
    return with_regions(page, image, layout(image) or [], pdf_lines, networks)


def deskewed_image(page: Page, pixels: Array) -> Array:
    deskew = deskew_of(page)
    if pixels.shape[:2] != (page.height, page.width):  # a user's step read another picture
        return np.full((*deskew.size[::-1], 3), 255, np.uint8)
    return deskew.image(pixels)


def with_regions(
    page: Page,
    image: Array,
    layout: list[LayoutBox],
    pdf_lines: Sequence[PdfLine] = (),
    networks: TableNetworks = _NO_NETWORKS,
) -> Page:
    deskew = deskew_of(page)
    page = with_ticks(page, deskew, image)
    lines = lines_of(page, deskew, image, pdf_lines)
    watermarks = watermark_lines(lines, image)
    body = sorted(set(lines) - set(watermarks), key=lambda line: line.index)
    size = max(4.0, median_font_size(body))
    report_progress()
    graphics = find_graphics(image, body, size, watermarks)
    if is_uneven(page, deskew.quads([line.box for line in page.lines])):
        graphics = replace(graphics, horizontal=[])  # they do not run along the levelled rows
    features = PageFeatures(Rect(0, 0, *deskew.size), lines, size, graphics, layout)
    numbers = [line for line in line_numbers(features) if line not in watermarks]
    excluded = [*page_number_lines(features), *watermarks, *numbers]
    tables = find_tables(features, image, networks, excluded)
    blocks = find_regions(features, tables, watermarks, numbers)
    regions = [
        Region(
            kind=block.kind,
            box=box,
            lines=[line.index for line in block.lines],
            level=block.level,
            style=block.style_name,
            cells=_cells(block.cells, deskew) if block.cells else None,
            confidence=block.confidence and round(block.confidence, 3),
        )
        for block, box in zip(blocks, deskew.on_page([x.area for x in blocks]), strict=True)
    ]
    unread = [
        PageWarning(code=FORMULA_UNREAD, detail=_UNREAD_DETAIL, box=region.box)
        for region in regions
        if region.style == UNREAD
    ]
    page = page.model_copy(update={"regions": regions, "warnings": [*page.warnings, *unread]})
    heading_levels([page])
    return page


def _cells(cells: list[TableCell], deskew: Deskew) -> list[Cell]:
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
        for cell, box in zip(cells, deskew.on_page(cells), strict=True)
    ]
