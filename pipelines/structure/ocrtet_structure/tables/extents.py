"""Adjust a table's area: one source may show only a part of it, and a frame may hold more."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Sequence

from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.patterns import CAPTION, NOTE, is_caption_or_note
from ocrtet_structure.tables.areas import (
    FreeWords,
    aligned_areas,
    banded_areas,
    framed_areas,
    has_several_phrases,
)
from ocrtet_structure.tables.checks import TableSource
from ocrtet_structure.tables.phrases import TextRow

_FEW_ROWS = 3  # an area with no more may be just a header


def candidates(page: PageFeatures, words: FreeWords) -> Iterator[tuple[TableSource, Rect]]:
    """The areas to try, from the most reliable source first."""
    ruled = _RuledAreas(page, words)
    yield from (("frame", ruled.completed(area)) for area in ruled.frames)
    yield from (("bands", ruled.completed(area)) for area in ruled.bands)
    yield from (("alignment", area) for area in list(aligned_areas(page, words)))
    boxes = [box for box in page.layout if box.label == "table"]
    yield from (("network", box.padded(0.5 * page.font_size, 0)) for box in boxes)


class _RuledAreas:
    def __init__(self, page: PageFeatures, words: FreeWords) -> None:
        self._page, self._words = page, words
        self.frames, self.bands = framed_areas(page), list(banded_areas(page, words))
        self._aligned = list(aligned_areas(page, words))
        self._long = [x for x in (*self.frames, *self.bands) if len(words.rows(x)) > _FEW_ROWS]
        self._grids = [area for area in self._long if area in self.frames]
        self._in_grids = {word for area in self._grids for word in words.within(area)}

    def completed(self, area: Rect) -> Rect:
        """Extend it over the rest of its table. Often only the header is boxed or shaded."""
        return self._over_layout_boxes(self._over_aligned_rows(self._over_bands(area)))

    def _over_bands(self, area: Rect) -> Rect:
        size = self._page.font_size
        for band in self.bands:
            is_inside = area.fraction_in(band.padded(size, size)) > 0.9
            if is_inside and any(map(has_several_phrases, self._free_rows(band))):
                area = around([area, band])
        return area

    def _over_aligned_rows(self, area: Rect) -> Rect:
        for rows in self._aligned if area not in self._grids else []:
            is_same = (
                rows.shared_height(area) > 0.5 * area.height
                and rows.shared_width(area) > 0.8 * rows.width
            )
            others = (x for x in self._long if x.fraction_in(rows) > 0.3 > x.fraction_in(area))
            if is_same and not any(others):
                area = around([area, rows])
        return area

    def _over_layout_boxes(self, area: Rect) -> Rect:
        for box in self._page.layout:
            if box.label == "table" and box.score > 0.7 and area.fraction_in(box) > 0.8:
                rest = [row for row in self._free_rows(box) if not area.contains(row)]
                split = list(filter(has_several_phrases, rest))
                if len(split) > max(2, len(rest) / 2) and not _has_caption(rest):
                    area = around([area, *split])
        return area

    def _free_rows(self, area: Rect) -> list[TextRow]:
        return [row for row in self._words.rows(area) if row.words[0] not in self._in_grids]


def without_title_and_notes(area: Rect, page: PageFeatures, words: FreeWords) -> Rect:
    """Cut off a title or notes that are inside the frame, above or below the cells."""
    size, graphics, heights = page.font_size, page.graphics, (area.top, area.bottom)
    inner = area.padded(-size, 0)
    vertical = list(filter(inner.contains, graphics.vertical_index.between(*heights)))
    if not vertical:
        return area
    cells = around(vertical)
    horizontal = filter(area.contains, graphics.horizontal_index.between(*heights))
    across = [rule.y for rule in horizontal if rule.shared_width(area) > 0.8 * area.width]
    top = max((y for y in across if y < cells.top + size), default=area.top)
    bottom = min((y for y in across if y > cells.bottom - size), default=area.bottom)
    above = words.rows(Rect(area.left, area.top, area.right, top))
    below = words.rows(Rect(area.left, bottom, area.right, area.bottom))
    has_title = _has_caption(above) or (len(above) > 2 and not any(map(has_several_phrases, above)))
    has_notes = any(NOTE.match(row.text) for row in below)
    top, bottom = top if has_title else area.top, bottom if has_notes else area.bottom
    return Rect(area.left, top, area.right, bottom)


def _has_caption(rows: Sequence[TextRow]) -> bool:
    return any(CAPTION.match(row.text) for row in rows)


def with_outlying_rows(
    area: Rect, dividers: Sequence[float], words: FreeWords, size: float, ruled: bool
) -> Rect:
    """Extend it over a header above and totals below, if they fit its columns."""
    reach = (1.9 if ruled else 2.2) * size
    for upwards in (True, False):
        while True:
            top = area.top - reach if upwards else area.bottom
            bottom = area.top if upwards else area.bottom + reach
            rows = words.rows(Rect(area.left - 2 * size, top, area.right + 2 * size, bottom))
            if not rows:
                break
            row = rows[-1 if upwards else 0]
            crossing = sum(
                any(x.left + size < place < x.right - size for place in dividers)
                for x in row.phrases
            )
            beside = dividers and row.left > dividers[0] and not crossing and not ruled
            heads = upwards and not ruled and row.left > dividers[0] and len(row.phrases) > 1
            columns = {bisect(dividers, x.x) for x in row.phrases}
            fits = has_several_phrases(row) and not crossing and len(columns) == len(row.phrases)
            if not (fits or beside or heads) or is_caption_or_note(row.text):
                break
            area = around([area, row.padded(0, 0.05 * size)])
    return area
