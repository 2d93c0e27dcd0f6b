"""Divide a page's lines into regions. Every line belongs to exactly one."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet_document.regions import LINE_NUMBERS, WATERMARK
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.regions import kinds
from ocrtet_structure.regions.blocks import Block, rows_of
from ocrtet_structure.regions.figures import figure_areas, is_label
from ocrtet_structure.regions.formulas import formulas_among
from ocrtet_structure.regions.headings import body_style, mark_headings
from ocrtet_structure.regions.items import mark_list_items
from ocrtet_structure.regions.margins import margin_lines
from ocrtet_structure.regions.order import reading_ranks
from ocrtet_structure.regions.paragraphs import paragraphs_of
from ocrtet_structure.tables import Table
from ocrtet_structure.text import TextLine


def find_regions(
    page: PageFeatures,
    tables: Sequence[Table],
    watermarks: Sequence[TextLine] = (),
    line_numbers: Sequence[TextLine] = (),
) -> list[Block]:
    """In reading order, with the watermarks in one block after the body."""
    areas, taken = [table.area for table in tables], {n for table in tables for n in table.lines}
    figures = figure_areas(page, areas)
    # In a chart or a map, slanted lines are labels.
    watermarks = [x for x in watermarks if all(x.fraction_in(area) < 0.7 for area in figures)]
    taken |= {line.index for line in (*watermarks, *line_numbers)}
    free = [line for line in page.lines if line.index not in taken]
    margins = {
        kind: sorted(lines, key=lambda line: line.index)
        for kind, lines in margin_lines(free, areas, figures, page)
    }
    in_margins = [line for lines in margins.values() for line in lines]
    taken |= {line.index for line in in_margins}
    body = [line for line in free if line.index not in taken]
    formulas = formulas_among(body, [*areas, *in_margins, *line_numbers], page)
    figures = [x for x in figures if all(x.fraction_in(y.area) < 0.5 for y in formulas)]
    blocks = _body_blocks(body, tables, formulas, page)
    kinds.mark_captions(blocks)
    for area in figures:
        blocks = _with_figure(blocks, area, page.font_size)
    size = body_style(blocks, page).size
    kinds.mark_code(blocks)
    kinds.mark_footnotes(blocks, size, page)
    mark_headings(blocks, page)
    mark_list_items(blocks, size)
    if watermarks:
        blocks.append(Block([rows_of([line])[0] for line in watermarks], style_name=WATERMARK))
    head, foot = (
        [Block(rows_of(margins[kind]), kind)] if kind in margins else []
        for kind in ("page_header", "page_footer")
    )
    if line_numbers:
        head.append(Block(rows_of(line_numbers), "page_header", style_name=LINE_NUMBERS))
    return [*head, *blocks, *foot]


def _body_blocks(
    lines: Sequence[TextLine], tables: Sequence[Table], formulas: list[Block], page: PageFeatures
) -> list[Block]:
    ranks = reading_ranks(lines, tables)
    in_formulas = {line for formula in formulas for line in formula.lines}
    prose = sorted(set(lines) - in_formulas, key=lambda line: ranks[line.index])
    blocks = [*paragraphs_of(rows_of(prose), page.graphics), *formulas]
    for table in tables:
        rows = rows_of([page.lines[n] for n in table.lines])
        blocks.append(
            Block(rows, "table", cells=table.cells, confidence=table.agreement, extent=table.area)
        )
    return sorted(blocks, key=lambda block: ranks[block.lines[0].index])


def _with_figure(blocks: list[Block], area: Rect, size: float) -> list[Block]:
    """Replace the figure's labels by one block, placed before the first block below it."""
    labels = [x for x in blocks if x.kind == "paragraph" and is_label(x, area, size)]
    rows = [row for block in labels for row in block.rows]
    figure, gone = Block(rows, "figure", extent=around([area, *rows])), set(labels)
    under = (
        n
        for n, x in enumerate(blocks)
        if x in gone or (x.area.top > area.y and x.area.shared_width(area) > 0)
    )
    place = next(under, len(blocks))
    return [*blocks[:place], figure, *(x for x in blocks[place:] if x not in gone)]
