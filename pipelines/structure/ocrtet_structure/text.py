"""A page's lines and words on the levelled page, each with the type that it is set in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ocrtet import Array
from ocrtet.pdf_text import PdfLine
from ocrtet.words import PlacedWord, words_of
from ocrtet_client import Page
from ocrtet_structure.boxes import Rect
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
    quads, lines = levelling.quads([line.box for line in page.lines]), []
    own_quads = np.array([line.quad for line in own]).reshape(-1, 4, 2)
    lows, highs = own_quads.min(axis=1), own_quads.max(axis=1)
    for index, (line, quad) in enumerate(zip(page.lines, quads, strict=True)):
        (along, slope), height = quad[1] - quad[0], float(np.linalg.norm(quad[3] - quad[0]))
        is_column = len(line.words) > 1 and height > 1.8 * abs(along) and len(line.text) > 2
        level = abs(slope) <= 0.2 * along and not is_column
        rect = Rect(*quad.min(axis=0).tolist(), *quad.max(axis=0).tolist())
        style = Style(max(1.0, min(height, float(np.hypot(along, slope))) / 1.3))
        if level:
            middle = float(quad[:, 1].mean())
            rect = Rect(rect.left, middle - height / 2, rect.right, middle + height / 2)
            style, baseline = measure(image, rect, line.text)
            if line.source == "pdf" and own:
                box = np.array(line.box)
                off = np.abs(lows - box.min(axis=0)) + np.abs(highs - box.max(axis=0))
                inside = ((lows <= box.mean(axis=0)) & (highs >= box.mean(axis=0))).all(axis=1)
                font = own[int((off.sum(axis=1) + 1e6 * ~inside).argmin())]
                size = max(1.0, font.size * levelling.zoom)
                style = Style(
                    size, font.bold, font.italic, font.monospaced, style.colour, stated=True
                )
                baseline = rect.y + 0.325 * size
            rect.top, rect.bottom = baseline - 0.78 * style.size, baseline + 0.22 * style.size
        placed = words_of(line)
        words = [
            Word(
                x0,
                *((rect.top, x1, rect.bottom) if level else (y0, x1, y1)),
                index,
                place,
                word,
                style,
            )
            for place, (word, (x0, y0, x1, y1)) in enumerate(
                zip(placed, _extents(levelling, placed), strict=True)
            )
        ]
        if words and level:
            rect.left, rect.right = min(x.left for x in words), max(x.right for x in words)
        lines.append(
            TextLine(
                rect.left,
                rect.top,
                rect.right,
                rect.bottom,
                index,
                line.text,
                line.block,
                style,
                level,
                words,
            )
        )
    with_bold_settled([(line.style, line.text) for line in lines if line.level])
    return lines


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
