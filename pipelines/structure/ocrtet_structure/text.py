"""A page's lines and words in the deskewed page's pixels, each with its font style."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ocrtet import Array, report_progress
from ocrtet_client import Box, Page
from ocrtet_document.deskew import Deskew
from ocrtet_document.text.embedded import PdfLine
from ocrtet_document.text.words import PlacedWord, words_of
from ocrtet_structure.boxes import Rect, edges_of
from ocrtet_structure.font_style import Style, mark_bold, measure
from ocrtet_structure.uneven import is_uneven, rows_in_text, word_height


@dataclass(eq=False, slots=True)
class Word(Rect):
    """It reaches from its line's ascenders to its descenders, whatever letters it has."""

    line: int
    place: int
    placed: PlacedWord
    style: Style

    @property
    def text(self) -> str:
        return self.placed.text


@dataclass(eq=False, slots=True)
class TextLine(Rect):
    index: int
    text: str
    block: int
    style: Style
    is_horizontal: bool
    """False for a line that runs up, down or at an angle."""
    quad: Array
    """[4, 2]: its own corners, clockwise from the text's top left."""
    words: list[Word] = field(default_factory=list)


def lines_of(
    page: Page, deskew: Deskew, image: Array, pdf_lines: Sequence[PdfLine]
) -> list[TextLine]:
    """`pdf_lines` are the PDF's embedded text, whose fonts are more exact than measured ones."""
    quads, fonts, lines = deskew.quads([line.box for line in page.lines]), _Fonts(pdf_lines), []
    uneven = is_uneven(page, quads)
    for index, (line, quad) in enumerate(zip(page.lines, quads, strict=True)):
        report_progress()
        (along, slope), height = quad[1] - quad[0], float(np.linalg.norm(quad[3] - quad[0]))
        is_column = len(line.words) > 1 and height > 1.8 * abs(along) and len(line.text) > 2
        is_horizontal = bool(abs(slope) <= (0.7 if uneven else 0.2) * along) and not is_column
        rect = Rect(*quad.min(axis=0).tolist(), *quad.max(axis=0).tolist())
        style = Style(max(1.0, min(height, float(np.hypot(along, slope))) / 1.3))
        if is_horizontal and uneven:  # its ink cannot be measured in level bands
            style = Style(
                max(1.0, word_height(deskew.quads([x.box for x in line.words]), height) / 1.3)
            )
            rect.top, rect.bottom = rect.y - style.size / 2, rect.y + style.size / 2
        elif is_horizontal:
            rect = Rect(rect.left, rect.y - height / 2, rect.right, rect.y + height / 2)
            style, baseline = measure(image, rect, line.text)
            if line.source == "pdf" and pdf_lines:
                font = fonts.at(line.box)
                size = max(1.0, font.size * deskew.zoom)
                traits = font.bold, font.italic, font.monospaced
                style = Style(size, *traits, style.colour, style.stroke, from_pdf=True)
                baseline = rect.y + 0.325 * size
            rect.top, rect.bottom = baseline - 0.78 * style.size, baseline + 0.22 * style.size
        placed, words = words_of(line), []
        for place, (left, top, right, bottom) in enumerate(_extents(deskew, placed)):
            top, bottom = (rect.top, rect.bottom) if is_horizontal else (top, bottom)
            words.append(Word(left, top, right, bottom, index, place, placed[place], style))
        edges = edges_of(words or [rect])
        lines.append(
            TextLine(*edges, index, line.text, line.block, style, is_horizontal, quad, words)
        )
    if uneven:
        _level_rows(page, lines)
    mark_bold([(line.style, line.text) for line in lines if line.is_horizontal])
    return lines


def _level_rows(page: Page, lines: Sequence[TextLine]) -> None:
    """Move the lines of each row to the height of its first."""
    for row in rows_in_text(page):
        level = [lines[index] for index in row if lines[index].is_horizontal]
        for line in level[1:]:
            shift = level[0].y - line.y
            for rect in (line, *line.words):
                rect.top, rect.bottom = rect.top + shift, rect.bottom + shift


class _Fonts:
    """Finds the PDF's line that one of the result's came from."""

    def __init__(self, pdf_lines: Sequence[PdfLine]) -> None:
        self._lines = pdf_lines
        self._quads = np.array([line.quad for line in pdf_lines]).reshape(-1, 4, 2)
        self._by_corner = {(round(x.quad[0][0]), round(x.quad[0][1])): x for x in pdf_lines}

    def at(self, box: Box) -> PdfLine:
        if found := self._by_corner.get(box[0]):
            return found
        # The line was split between two columns, or cut by the page's edge.
        centre = np.mean(box, axis=0)
        outside = np.maximum(self._quads.min(axis=1) - centre, centre - self._quads.max(axis=1))
        return self._lines[int(outside.max(axis=1).argmin())]


def median_font_size(items: Iterable[Word | TextLine]) -> float:
    """The median over all their characters."""
    pairs = sorted((item.style.size, max(1, len(item.text))) for item in items)
    if not pairs:
        return 20
    totals = np.cumsum([count for _, count in pairs])
    return pairs[int(np.searchsorted(totals, totals[-1] / 2))][0]


def _extents(deskew: Deskew, words: list[PlacedWord]) -> list[list[float]]:
    quads = deskew.quads([word.box for word in words])
    extents: list[list[float]] = np.hstack([quads.min(axis=1), quads.max(axis=1)]).tolist()
    return extents
