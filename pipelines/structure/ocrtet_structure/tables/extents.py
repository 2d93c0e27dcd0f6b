"""How far a table reaches. No one witness sees all of it, and a frame may hold more than it."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Sequence

from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.tables.finding import (
    Words,
    aligned_areas,
    banded_areas,
    framed_areas,
    is_parted,
)
from ocrtet_structure.tables.judging import Witness
from ocrtet_structure.tables.phrases import TextRow

_FEW_ROWS = 3  # an area with no more may be just a header


def candidates(page: Evidence, words: Words) -> Iterator[tuple[Witness, Rect]]:
    """The surest witness first."""
    ruled = _RuledAreas(page, words)
    yield from (("frame", ruled.completed(area)) for area in ruled.frames)
    yield from (("bands", ruled.completed(area)) for area in ruled.bands)
    yield from (("alignment", area) for area in list(aligned_areas(page, words)))
    zones = [zone for zone in page.zones if zone.label == "table"]
    yield from (("network", zone.grown(0.5 * page.size, 0)) for zone in zones)


class _RuledAreas:
    def __init__(self, page: Evidence, words: Words) -> None:
        self._page, self._words = page, words
        self.frames, self.bands = framed_areas(page), list(banded_areas(page, words))
        self._aligned = list(aligned_areas(page, words))
        self._long = [x for x in (*self.frames, *self.bands) if len(words.rows(x)) > _FEW_ROWS]
        self._grids = [area for area in self._long if area in self.frames]
        self._in_grids = {word for area in self._grids for word in words.within(area)}

    def completed(self, area: Rect) -> Rect:
        """Often only the header is boxed or shaded, or every other row."""
        return self._over_zones(self._over_aligned_rows(self._over_bands(area)))

    def _over_bands(self, area: Rect) -> Rect:
        size = self._page.size
        for band in self.bands:
            if area.share_in(band.grown(size, size)) > 0.9 and any(
                map(is_parted, self._free_rows(band))
            ):
                area = around([area, band])
        return area

    def _over_aligned_rows(self, area: Rect) -> Rect:
        for rows in self._aligned if area not in self._grids else []:
            is_same = (
                rows.shared_height(area) > 0.5 * area.height
                and rows.shared_width(area) > 0.8 * rows.width
            )
            if is_same and not any(x.share_in(rows) > 0.3 > x.share_in(area) for x in self._long):
                area = around([area, rows])
        return area

    def _over_zones(self, area: Rect) -> Rect:
        for zone in self._page.zones:
            if zone.label == "table" and zone.score > 0.7 and area.share_in(zone) > 0.8:
                rest = [row for row in self._free_rows(zone) if not area.holds(row)]
                parted = list(filter(is_parted, rest))
                if len(parted) > max(2, len(rest) / 2) and not _has_caption(rest):
                    area = around([area, *parted])
        return area

    def _free_rows(self, area: Rect) -> list[TextRow]:
        return [row for row in self._words.rows(area) if row.words[0] not in self._in_grids]


def without_title_and_notes(area: Rect, page: Evidence, words: Words) -> Rect:
    """A frame may hold them too, in bands of their own above and below the cells."""
    size, area = page.size, area.grown(0, 0)
    walls = list(filter(area.grown(-size, 0).holds, page.drawing.upright))
    if not walls:
        return area
    cells, level = around(walls), filter(area.holds, page.drawing.level)
    across = [rule.y for rule in level if rule.shared_width(area) > 0.8 * area.width]
    top = max((y for y in across if y < cells.top + size), default=area.top)
    bottom = min((y for y in across if y > cells.bottom - size), default=area.bottom)
    above = words.rows(Rect(area.left, area.top, area.right, top))
    below = words.rows(Rect(area.left, bottom, area.right, area.bottom))
    if _has_caption(above) or (len(above) > 2 and not any(map(is_parted, above))):
        area.top = top
    if any(NOTE.match(row.text) for row in below):
        area.bottom = bottom
    return area


def _has_caption(rows: Sequence[TextRow]) -> bool:
    return any(CAPTION.match(row.text) for row in rows)


def with_outlying_rows(
    area: Rect, dividers: Sequence[float], words: Words, size: float, ruled: bool
) -> Rect:
    """Grown over a header above it and over totals below it, if they keep to its columns."""
    area = area.grown(0, 0)
    for upwards in (True, False):
        while True:
            reach = (1.9 if ruled else 2.2) * size
            top, bottom = (
                (area.top - reach, area.top) if upwards else (area.bottom, area.bottom + reach)
            )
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
            fits = (
                is_parted(row)
                and not crossing
                and len({bisect(dividers, x.x) for x in row.phrases}) == len(row.phrases)
            )
            if not (fits or beside or heads) or CAPTION.match(row.text) or NOTE.match(row.text):
                break
            area = around([area, row.grown(0, 0.05 * size)])
    return area
