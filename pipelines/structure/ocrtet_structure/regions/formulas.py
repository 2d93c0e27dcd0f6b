"""Find displayed formulas: ink that stands apart from the prose and has signs of mathematics.

OCR gives a formula as scraps and misses parts of it, so its extent comes from its ink.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import cv2
import numpy as np

from ocrtet_document.regions import UNREAD
from ocrtet_document.text.mathematics import (
    EQUATION_NUMBER,
    RELATION,
    SYMBOL,
    is_plain,
    worded_fraction,
)
from ocrtet_structure.boxes import HeightIndex, Rect, around, edges_of
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.graphics import COARSE
from ocrtet_structure.patterns import AMOUNT, is_number
from ocrtet_structure.regions.blocks import Block, Row, is_monospaced, rows_of
from ocrtet_structure.text import TextLine

_GAP_ACROSS, _GAP_DOWN = 3.0, 0.5  # ems. Pieces of ink that are closer belong together
_MAX_HEIGHT = 24  # ems
_MAX_FORMULAS = 200
_OPERATOR = re.compile(r"[=+−×·<>≤≥≡≈^|]|\w\(")


def formulas_among(
    lines: Sequence[TextLine], obstacles: Sequence[Rect], page: PageFeatures
) -> list[Block]:
    """`obstacles` are the page's tables and margins. The lines that no block takes are prose."""
    prose = _prose(lines, page.font_size)
    scraps = [line for line in lines if line not in prose]
    has_boxes = any(box.label == "equation" for box in page.layout)
    if not (has_boxes or any(SYMBOL.search(x.text) or RELATION.search(x.text) for x in scraps)):
        return []
    numbers = [line for line in scraps if EQUATION_NUMBER.fullmatch(line.text)]
    body = [line for line in scraps if line not in numbers]
    beside, index = HeightIndex(list(prose)), HeightIndex(body)
    found = []
    for area in _ink_areas(body, [*prose, *numbers, *obstacles], page):
        near = index.between(area.top, area.bottom)
        own = [x for x in near if isinstance(x, TextLine) and area.contains(x)]
        number = next((x for x in numbers if _is_number_of(x, area, beside)), None)
        is_apart = number or not _is_in_paragraph(own, beside, page.font_size)
        is_displayed = is_apart and _is_displayed(area, beside, page.font_size)
        if is_displayed and _is_formula(own, number, area, page):
            numbers = [other for other in numbers if other is not number]
            found.append(_block([*own, *filter(None, [number])], area, page.font_size))
        if len(found) == _MAX_FORMULAS:
            break
    return _with_further_rows(found, beside, page.font_size)


def _prose(lines: Sequence[TextLine], size: float) -> set[TextLine]:
    """Long lines of words, and short ones that begin where those do, such as a lone "where"."""
    worded = {line: worded_fraction(line.text) for line in lines}
    long = [x for x in lines if worded[x] > 0.45 and worded[x] * len(x.text) > 18]
    margins = {round(line.left / size) for line in long}
    short = (x for x in lines if re.match(r"\W?[^\W\d]{3}", x.text) and worded[x] > 0.15)
    addresses = (line for line in lines if "://" in line.text)
    code = (line for line in lines if line.style.from_pdf and line.style.monospaced)
    return {
        *long,
        *code,
        *addresses,
        *(line for line in short if round(line.left / size) in margins),
    }


def _ink_areas(
    scraps: Sequence[TextLine], others: Sequence[Rect], page: PageFeatures
) -> list[Rect]:
    """Clusters of the scraps, short rules and unread ink, from the top."""

    def paint(rect: Rect, value: int) -> None:
        Rect(*(edge / COARSE for edge in edges_of([rect]))).crop(ink)[:] = value

    size, ink = page.font_size, page.graphics.picture_edges.copy()
    for rule in page.graphics.horizontal:
        if rule.width < 0.5 * page.bounds.width:  # a fraction's bar
            paint(rule.padded(0, COARSE), 1)
    for other in others:
        paint(other.padded(0.3 * size, 0.2 * size), 0)
    for line in scraps:
        paint(line, 1)
    reach = [2 * round(gap * size / COARSE / 2) + 1 for gap in (_GAP_DOWN, _GAP_ACROSS)]
    count, labels = cv2.connectedComponents(cv2.dilate(ink, np.ones(reach, np.uint8)))
    ys, xs = np.nonzero(ink)
    clusters = labels[ys, xs].astype(int)
    starts, ends = np.full((count, 2), np.inf), np.zeros((count, 2))
    np.minimum.at(starts, clusters, np.column_stack([xs, ys]))
    np.maximum.at(ends, clusters, np.column_stack([xs, ys]) + 1)
    areas = [Rect(*edges) for edges in (np.hstack([starts, ends])[1:] * COARSE).tolist()]
    return [x for x in areas if 0.5 * size < x.height < _MAX_HEIGHT * size and x.width > 1.5 * size]


def _is_displayed(area: Rect, prose: HeightIndex, size: float) -> bool:
    """Whether it has its rows to itself, and so is no part of a sentence's line."""
    return not any(
        line.shared_height(area) > 0.4 * min(line.height, area.height)
        and line.shared_width(area) > -0.9 * size
        for line in prose.between(area.top, area.bottom)
    )


def _is_in_paragraph(lines: Sequence[TextLine], prose: HeightIndex, size: float) -> bool:
    """Whether they start at the margin of the prose right above or below, as a list of data may."""
    area = around(lines) if lines else None
    return area is not None and any(
        -0.8 * size < line.shared_height(area)
        and -2.5 * size < line.left - area.left < 0.8 * size
        and (abs(line.left - area.left) < 0.8 * size or line.shared_width(area) > 0.85 * line.width)
        for line in prose.between(area.top - size, area.bottom + size)
    )


def _is_number_of(number: TextLine, area: Rect, prose: HeightIndex) -> bool:
    if number.shared_height(area) < 0 or number.x < area.x:
        return False
    between = Rect(area.right, number.top, number.left, number.bottom)
    return not any(map(between.contains, prose.between(number.top, number.bottom)))


def _is_formula(
    lines: Sequence[TextLine], number: TextLine | None, area: Rect, page: PageFeatures
) -> bool:
    text = " ".join(line.text for line in lines)
    by_network = page.layout_score(area, "equation")
    is_in_figure = any(
        box.label == "figure" and box.contains(area) and area.area < 0.5 * box.area
        for box in page.layout
        if page.graphics.picture_density(box) > 0.01
    )
    if number and len(lines) > 2 and area.height > 1.6 * page.font_size and len(text) < 80:
        return True  # a fraction or a sum needs no sign that OCR knows
    if worded_fraction(text) > 0.6 or (is_in_figure and not by_network):
        return False
    has_relation, symbols = bool(RELATION.search(text)), len(SYMBOL.findall(text))
    has_axes = sum(is_number(line.text) for line in lines) > 5 and area.height > 8 * page.font_size
    is_sparse = area.height > 6 * page.font_size and sum(x.area for x in lines) < 0.12 * area.area
    is_chart = has_axes or is_sparse
    is_program = any(map(is_monospaced, rows_of(lines))) and not symbols
    if (by_network > 0.4 and _OPERATOR.search(text)) or (number and has_relation):
        return True
    if symbols and (number or by_network > 0.4):
        return True
    is_mathematics = (has_relation or symbols > 1) and worded_fraction(text) < 0.35
    return is_mathematics and not (is_chart or is_program) and bool(re.search(r"[^\W\d]", text))


def _block(lines: list[TextLine], area: Rect, size: float) -> Block:
    lines = sorted(lines, key=lambda line: line.index)
    own = [line for line in lines if not EQUATION_NUMBER.fullmatch(line.text)]
    is_linear = len(own) == 1 and area.area < 1.5 * own[0].area and is_plain(own[0].text)
    is_exact = is_linear and (own[0].style.from_pdf or own[0].text.isascii())
    # The sums on a receipt must stay in sight, even if they look like mathematics.
    text = " ".join(line.text for line in own)
    is_exact |= bool(AMOUNT.search(text)) and len(own) == len(lines) and not SYMBOL.search(text)
    quads = (Rect(*x.quad.min(axis=0).tolist(), *x.quad.max(axis=0).tolist()) for x in lines)
    extent = around(
        [
            area,
            *lines,
            *(x for x, line in zip(quads, lines, strict=True) if not line.style.from_pdf),
        ]
    )
    padded = extent.padded(0.3 * size, 0.15 * size)
    return Block(rows_of(lines), "formula", style_name=None if is_exact else UNREAD, extent=padded)


def _with_further_rows(formulas: list[Block], prose: HeightIndex, size: float) -> list[Block]:
    """Join the rows of one formula, which have a wider gap between them than its symbols."""

    def is_numbered(rows: list[Row]) -> bool:
        return any(EQUATION_NUMBER.fullmatch(line.text) for row in rows for line in row.lines)

    joined: list[Block] = []
    for block in formulas:
        above = next((x for x in joined[::-1] if x.area.shared_width(block.area) > 0), None)
        if above and block.area.top - above.area.bottom < size and not is_numbered(above.rows):
            whole = around([above.area, block.area])
            if not any(map(whole.contains, prose.between(whole.top, whole.bottom))):
                style = above.style_name and block.style_name
                above.rows, above.extent, above.style_name = above.rows + block.rows, whole, style
                continue
        joined.append(block)
    return joined
