"""A page's lines and words on the levelled page, each with the type that it is set in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ocrtet import Array, report_progress
from ocrtet_client import Box, Page
from ocrtet_document.text.embedded import PdfLine
from ocrtet_document.text.words import PlacedWord, words_of
from ocrtet_structure.boxes import Rect, edges_of
from ocrtet_structure.levelling import Levelling
from ocrtet_structure.type_style import Style, measure, with_bold_settled


@dataclass(eq=False, slots=True)
class Word(Rect):
    """As high as its type, from the ascenders to the descenders."""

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
    level: bool
    """False for one that runs up, down or aslant."""
    words: list[Word] = field(default_factory=list)


def lines_of(
    page: Page, levelling: Levelling, image: Array, own: Sequence[PdfLine]
) -> list[TextLine]:
    """`own` are the PDF's lines, whose fonts say more than pixels can."""
    quads, fonts, lines = levelling.quads([line.box for line in page.lines]), _Fonts(own), []
    for index, (line, quad) in enumerate(zip(page.lines, quads, strict=True)):
        report_progress()
        (along, slope), height = quad[1] - quad[0], float(np.linalg.norm(quad[3] - quad[0]))
        is_column = len(line.words) > 1 and height > 1.8 * abs(along) and len(line.text) > 2
        level = bool(abs(slope) <= 0.2 * along) and not is_column
        rect = Rect(*quad.min(axis=0).tolist(), *quad.max(axis=0).tolist())
        style = Style(max(1.0, min(height, float(np.hypot(along, slope))) / 1.3))
        if level:
            rect = Rect(rect.left, rect.y - height / 2, rect.right, rect.y + height / 2)
            style, baseline = measure(image, rect, line.text)
            if line.source == "pdf" and own:
                font = fonts.at(line.box)
                size = max(1.0, font.size * levelling.zoom)
                style = Style(
                    size, font.bold, font.italic, font.monospaced, style.colour, stated=True
                )
                baseline = rect.y + 0.325 * size
            rect.top, rect.bottom = baseline - 0.78 * style.size, baseline + 0.22 * style.size
        placed, words = words_of(line), []
        for place, (left, top, right, bottom) in enumerate(_extents(levelling, placed)):
            top, bottom = (rect.top, rect.bottom) if level else (top, bottom)
            words.append(Word(left, top, right, bottom, index, place, placed[place], style))
        edges = edges_of(words or [rect])
        lines.append(TextLine(*edges, index, line.text, line.block, style, level, words))
    with_bold_settled([(line.style, line.text) for line in lines if line.level])
    return lines


class _Fonts:
    """Finds the PDF's line that one of the result's came from."""

    def __init__(self, own: Sequence[PdfLine]) -> None:
        self._own, self._quads = own, np.array([line.quad for line in own]).reshape(-1, 4, 2)
        self._by_corner = {(round(x.quad[0][0]), round(x.quad[0][1])): x for x in own}

    def at(self, box: Box) -> PdfLine:
        if found := self._by_corner.get(box[0]):
            return found
        # It was parted at a gutter, or cut by the page's edge.
        centre = np.mean(box, axis=0)
        outside = np.maximum(self._quads.min(axis=1) - centre, centre - self._quads.max(axis=1))
        return self._own[int(outside.max(axis=1).argmin())]


def usual_size(items: Iterable[Word | TextLine]) -> float:
    """The median size of their characters."""
    pairs = sorted((item.style.size, max(1, len(item.text))) for item in items)
    if not pairs:
        return 20
    totals = np.cumsum([count for _, count in pairs])
    return pairs[int(np.searchsorted(totals, totals[-1] / 2))][0]


def _extents(levelling: Levelling, words: list[PlacedWord]) -> list[list[float]]:
    quads = levelling.quads([word.box for word in words])
    extents: list[list[float]] = np.hstack([quads.min(axis=1), quads.max(axis=1)]).tolist()
    return extents
