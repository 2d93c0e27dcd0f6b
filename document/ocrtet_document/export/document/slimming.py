"""Reduce a page to what `parts_of` needs, since that holds all of a document's pages at once.

The words go, so what is known of each is written into the text: see `struck` and `inline`.
"""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet_client import Line, Page, Region
from ocrtet_client.results import InlineFormula
from ocrtet_document.export.corrections.retyping import is_edited
from ocrtet_document.export.document.inline import harmless, marked, with_links
from ocrtet_document.export.document.struck import with_strokes
from ocrtet_document.regions import regions_of
from ocrtet_document.text.latex import embeddable, fault_of
from ocrtet_document.text.words import PlacedWord, cell_text, words_of


def slimmed(page: Page, with_markup: bool) -> Page:
    """`with_markup` is for the formats that can show links and formulas."""
    regions = [region.model_copy() for region in regions_of(page)]
    lines = list(page.lines)
    for region in regions:
        if region.kind == "formula" and any(is_edited(lines[n]) for n in region.lines):
            region.latex = region.style = None  # a caller's correction must show
        if region.cells:
            texts = _cell_texts(page, region, with_markup)
            region.cells = [
                cell.model_copy(update={"words": [], "text": text})
                for cell, text in zip(region.cells, texts, strict=True)
            ]
        for number in region.lines if region.kind != "code" else ():
            formulas = [x for x in region.formulas if x.line == number and with_markup]
            text = _line_text(lines[number], formulas, with_markup)
            lines[number] = lines[number].model_copy(update={"words": [], "text": text})
        region.formulas = []
    return page.model_copy(update={"regions": regions, "lines": lines, "text": "", "extras": {}})


def _is_annotated(line: Line) -> bool:
    return any(word.struck_out or word.link for word in line.words)


def _words(line: Line, with_markup: bool) -> list[PlacedWord]:
    words = [with_strokes(word._replace(text=harmless(word.text))) for word in words_of(line)]
    return with_links(words) if with_markup else words


def _line_text(line: Line, formulas: Sequence[InlineFormula], with_markup: bool) -> str:
    if _is_annotated(line):
        return "".join(" " * word.spaced + word.text for word in _words(line, with_markup))
    done, rest = "", harmless(line.text)
    for formula in (x for x in formulas if x.text and not fault_of(x.latex)):
        before, found, after = rest.partition(formula.text)
        if found:
            done, rest = done + before + marked("formula", found, embeddable(formula.latex)), after
    return done + rest


def _cell_texts(page: Page, table: Region, with_markup: bool) -> list[str]:
    cells, lines = table.cells or [], {n: page.lines[n] for n in table.lines}
    if not any(map(_is_annotated, lines.values())):
        return [harmless(cell.text) for cell in cells]
    words = {n: _words(line, with_markup) for n, line in lines.items()}
    return [cell_text((n, place, words[n][place]) for n, place in cell.words) for cell in cells]
