"""Put a line that OCR missed into the page's reading order, its region and its cell."""

from __future__ import annotations

from bisect import insort

import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Cell, Line, Page, Region
from ocrtet_document.export.corrections.retyping import as_typed, retype_line, set_words, text_of
from ocrtet_document.export.corrections.word_boxes import Frame, width_of
from ocrtet_document.regions import WATERMARK, nearest_areas

_ADDED = -1  # the `block` of a line that the caller has added
_NEAR = 0.8  # the widest gap between two lines of a paragraph, in their heights
_LETTER = 0.45  # the width of a letter, in the same unit
_PROSE = ("paragraph", "list_item", "caption", "footnote", "code", "figure")


def is_added(line: Line) -> bool:
    return line.block == _ADDED


def line_for(page: Page, table: Region, cell: Cell, text: str) -> Line:
    """A line in the middle of an empty cell, level with the first words of its row."""
    line = Line(text=" ".join(text.split()), confidence=1, box=cell.box, block=_ADDED, words=[])
    frame = Frame(line.model_copy(update={"text": ""}))
    ((start, top, end, bottom),) = frame.extents([cell.box])
    firsts = [x.words[0] for x in table.cells or [] if x.row == cell.row and x.words]
    for _, above, _, below in frame.extents([page.lines[n].words[m].box for n, m in firsts]):
        if top < (above + below) / 2 < bottom:
            top, bottom = above, below
            break
    margin = max(
        0.05 * (end - start), (end - start - _LETTER * (bottom - top) * width_of(text)) / 2
    )
    line.box = frame.box(start + margin, top, end - margin, bottom)
    return line


def add_line(page: Page, line: Line, table: Region | None = None, cell: Cell | None = None) -> None:
    """Without a `cell`, one is chosen if the line lies in a table."""
    frame, regions = Frame(line), page.regions or []
    (own,) = frame.extents([line.box])
    if not cell:
        tables = (x for x in regions if x.cells and _holds(frame.extents([x.box]), own).any())
        table = next(tables, None)
    marks = {n for region in regions if region.style == WATERMARK for n in region.lines}
    others = sorted(table.lines if table else set(range(len(page.lines))) - marks)
    extents = frame.extents([page.lines[n].box for n in others])
    place, neighbour = _place_among(extents, own)
    index = _index_at(page, others, place, table)
    host = None if neighbour is None else others[neighbour]
    region = table or next((x for x in regions if x.kind in _PROSE and host in x.lines), None)
    _insert(page, index, line, None if host is None else page.lines[host], region)
    line.words = []
    retype_line(page, index, None)
    if table and table.cells:
        cell = cell or table.cells[nearest_areas([x.box for x in table.cells], [line.box])[0]]
        cell.words = sorted([*cell.words, *((index, n) for n in range(len(line.words)))])
    is_level = np.ptp(extents[:, 1::2], axis=1) < 2.5 * (own[3] - own[1])
    for n in np.flatnonzero(_holds(extents, own) & is_level)[:1]:
        _merge(page, index, others[n] + (others[n] >= index), table)


def _holds(extents: Array, inner: Array) -> Array:
    """Which of them contain its centre."""
    centre = inner.reshape(2, 2).mean(axis=0)
    return np.asarray(((extents[:, :2] <= centre) & (centre <= extents[:, 2:])).all(axis=1))


def _place_among(extents: Array, own: Array) -> tuple[int, int | None]:
    """How many of the lines come before it, and which one's paragraph it joins, if any.

    It comes after those above it in its column and before it in its row, and before those below
    and after it. Where that leaves a choice, as between two columns, the nearest line decides.
    """
    if not (count := len(extents)):
        return 0, None
    middles, height = extents[:, 1::2].mean(axis=1), own[3] - own[1]
    rise = middles - own[1::2].mean()
    gaps = np.maximum(0, np.maximum(extents[:, :2] - own[2:], own[:2] - extents[:, 2:]))
    distances, in_row = np.hypot(*gaps.T), np.abs(rise) < height / 2
    is_before = np.where(in_row, extents[:, ::2].mean(axis=1) < own[::2].mean(), rise < 0)
    is_related = in_row | (gaps[:, 0] == 0)
    candidates = np.flatnonzero(is_related) if is_related.any() else np.arange(count)
    nearest = int(candidates[distances[candidates].argmin()])
    # Go on to the end of the nearest line's row, and then along the new line's own row.
    step = 1 if is_before[nearest] else -1
    while 0 <= nearest + step < count and is_before[nearest + step] == (step > 0):
        is_level = abs(middles[nearest + step] - middles[nearest]) < height / 2
        if not (is_level or in_row[nearest + step]):
            break
        nearest += step
    place = nearest + (step > 0)
    beside = [n for n in (place - 1, place) if 0 <= n < count]
    closest = min(beside, key=lambda n: (not in_row[n], gaps[n, 1]))
    return place, closest if gaps[closest, 1] < _NEAR * height else None


def _index_at(page: Page, others: list[int], place: int, table: Region | None) -> int:
    """A place among some of the lines as an index among all."""
    if others:
        return others[place - 1] + 1 if place else others[0]
    regions = page.regions or []
    earlier = regions[: regions.index(table)] if table else []
    return max((n + 1 for region in earlier for n in region.lines), default=0)


def _insert(page: Page, index: int, line: Line, host: Line | None, region: Region | None) -> None:
    """It joins the paragraph of `host` and the `region`, or else gets its own."""
    before, after = page.lines[:index], page.lines[index:]
    if before and after and before[-1].block == after[0].block:
        host = before[-1]
    line.block = host.block if host else before[-1].block + 1 if before else 0
    for other in () if host else after:
        other.block += other.block >= line.block
    page.lines.insert(index, line)
    _renumber(page, index, 1)
    if region:
        insort(region.lines, index)
    elif page.regions is not None:
        earlier = (n + 1 for n, x in enumerate(page.regions) if index - 1 in x.lines)
        page.regions.insert(next(earlier, 0), Region(kind="paragraph", box=line.box, lines=[index]))


def _merge(page: Page, index: int, into: int, table: Region | None) -> None:
    """Move the words of a line into another that it lies on, at their place along it."""
    host, new = page.lines[into], as_typed(page, index, table)
    words, frame = as_typed(page, into, table), Frame(host)
    boxes = [page.lines[index].box, *(word.box for word in host.words)]
    middles = frame.extents(boxes)[:, ::2].mean(axis=1)
    place = int((middles[1:] < middles[0]).sum())
    words[place:place] = new
    for n in (place, place + len(new)):
        words[n : n + 1] = [word._replace(spaced=True) for word in words[n : n + 1]]
    set_words(page, index, table, [])
    host.text = text_of(words)
    set_words(page, into, table, words)
    del page.lines[index]
    for region in page.regions or []:
        region.lines = [n for n in region.lines if n != index]
    _renumber(page, index, -1)
    if page.regions:
        page.regions = [x for x in page.regions if x.lines or x.kind in ("table", "figure")]


def _renumber(page: Page, first: int, shift: int) -> None:
    for region in page.regions or []:
        region.lines = [n + shift * (n >= first) for n in region.lines]
        for cell in region.cells or []:
            cell.words = [(n + shift * (n >= first), place) for n, place in cell.words]
