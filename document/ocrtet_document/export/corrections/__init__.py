"""Apply what a caller has corrected in a stored result: lines, table cells, and added lines."""

from __future__ import annotations

from itertools import pairwise

from ocrtet_client import Line, Page
from ocrtet_document.boxes import on_one_row
from ocrtet_document.export.corrections.additions import add_line, is_added, line_for
from ocrtet_document.export.corrections.retyping import is_edited, retype_cell, retype_line
from ocrtet_document.regions import regions_of
from ocrtet_document.text.scripts import WORD
from ocrtet_document.text.words import without_spaces, words_of


def apply_corrections(page: Page) -> None:
    """Make the words, the cells and the page's text agree with what was typed."""
    added = [line for line in page.lines if is_added(line) and line.text.strip()]
    page.lines = [line for line in page.lines if not is_added(line)]
    tables = {n: region for region in page.regions or [] if region.cells for n in region.lines}
    retyped = [n for n, line in enumerate(page.lines) if _was_retyped(line, page.text)]
    for index in retyped:
        retype_line(page, index, tables.get(index))
    _fill_regions(page)
    for table in list(page.regions or []):
        for cell in table.cells or []:
            text, cell.correction = cell.correction, None
            if text is not None and cell.words:
                retyped += retype_cell(page, table, cell, text)
            elif text and text.strip():
                add_line(page, line_for(page, table, cell, text), table, cell)
    for line in added:
        add_line(page, line)
    _fill_regions(page)
    if retyped or without_spaces(page.text) != without_spaces(*(x.text for x in page.lines)):
        lines = [line for line in page.lines if line.text]
        between = ["", *(_between(*pair) for pair in pairwise(lines))]
        page.text = "".join(gap + line.text for gap, line in zip(between, lines, strict=False))


def remove_emptied_lines(page: Page) -> None:
    """Remove the lines whose text was deleted, and the regions that held nothing else."""
    kept = [n for n, line in enumerate(page.lines) if line.words or not is_edited(line)]
    if len(kept) == len(page.lines):
        return
    page.lines, new = [page.lines[n] for n in kept], {old: n for n, old in enumerate(kept)}
    for region in page.regions or []:
        region.lines = [new[n] for n in region.lines if n in new]
        for cell in region.cells or []:
            cell.words = [(new[line], place) for line, place in cell.words]
    if page.regions:
        page.regions = [x for x in page.regions if x.lines or x.kind == "figure"]


def _was_retyped(line: Line, page_text: str) -> bool:
    texts = [word.text for word in line.words]
    if is_edited(line) or not all(texts) or [word.text for word in words_of(line)] != texts:
        return True
    # A deleted space leaves every word in place. A step may have cut the words so, though.
    return len(WORD.findall(line.text)) < len(texts) and line.text not in page_text


def _fill_regions(page: Page) -> None:
    if page.regions is not None:
        page.regions = regions_of(page)


def _between(line: Line, following: Line) -> str:
    if line.block != following.block:
        return "\n\n"
    return " " if on_one_row(line.box, following.box) else "\n"
