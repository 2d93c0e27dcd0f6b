"""Join the fragments of text that runs across its page, such as a stamp in the margin.

The detector finds such text as a stack of small boxes, which read better as one line.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.scripts import mostly_cjk
from ocrtet_ocr.geometry import directions, heights, rectangle, refined_skew, rotation
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState

_WIDEST_GAP = 1.4  # in widths: the detector often misses a character or two between fragments


def join_sideways_fragments(page: PageState) -> PageState:
    if page.orientation % 2:
        return page
    fragments = list(filter(_is_fragment, page.lines))
    stacks = list(_stacks(np.array([line.quad for line in fragments]).reshape(-1, 4, 2)))
    both_ways = page.read_lines(LineState(quad, way) for _, quad in stacks for way in (1, 3))
    replaced, added = set(), []
    for (members, _), down, up in zip(stacks, both_ways[::2], both_ways[1::2], strict=True):
        joined = max(down, up, key=lambda line: line.reading.score)
        parts = [fragments[index] for index in members]
        if _reads_as_well(joined, parts) and not _are_table_cells(page, parts):
            replaced.update(parts)
            added.append(joined)
    return page.with_lines([*(line for line in page.lines if line not in replaced), *added])


def _is_fragment(line: LineState) -> bool:
    """Whether it was read across the page, is a lone character that is wider than tall, or is a
    square box in which no letter was read, as a word of two letters gives."""
    is_lying_character = 1.05 < line.aspect < 2 and len(line.reading.characters) <= 2
    is_unread_square = 0.8 < line.aspect < 1.25 and line.reading.score < 0.3
    return line.orientation % 2 == 1 or is_lying_character or is_unread_square


def _stacks(quads: Array) -> Iterator[tuple[list[int], Array]]:
    """Runs of like-sized quads one below another, each with a quad long enough for missed ends."""
    lows, highs = quads.min(axis=1), quads.max(axis=1)
    widths, middles = (highs - lows)[:, 0], (highs + lows)[:, 0] / 2
    free = np.ones(len(quads), bool)
    order = np.argsort(lows[:, 1], kind="stable")
    for first in with_progress(order):
        if not free[first]:
            continue
        width, members, bottom = widths[first], [], highs[first, 1]
        alike = free & (np.abs(middles - middles[first]) < 0.3 * width)
        alike &= np.abs(widths - width) < 0.5 * width
        for index in order[alike[order]]:
            if lows[index, 1] - bottom > _WIDEST_GAP * width:
                break
            members.append(int(index))
            bottom = max(bottom, highs[index, 1])
        free[members] = False
        if len(members) > 1:
            left, right = np.median(lows[members, 0]), np.median(highs[members, 0])
            yield members, rectangle(left, lows[first, 1] - width, right, bottom + width)


def _reads_as_well(joined: LineState, parts: Sequence[LineState]) -> bool:
    reading, apart = joined.reading, sum(part.reading.score for part in parts)
    is_as_good = reading.confidence >= HIGH_CONFIDENCE and reading.score >= 0.85 * apart
    return is_as_good and not mostly_cjk(reading.text)


def _are_table_cells(page: PageState, parts: Sequence[LineState]) -> bool:
    """Whether each stands on a row of other lines. Sideways letters are packed closer."""
    rows = np.array([x.quad for x in page.lines if x.orientation == 0 and x.aspect >= 2])
    if not len(rows) or any(part.orientation for part in parts):
        return False
    # A sideways character can pass for a digit now and then, but not most of a run of them.
    readings = [part.reading for part in parts]
    digits = [x for x in readings if x.text.isdigit() and x.confidence >= HIGH_CONFIDENCE]
    if len(digits) >= max(3, 0.75 * len(parts)):
        return True
    centres, sizes = np.array([part.quad for part in parts]).mean(axis=1), heights(rows)
    # Short labels show the skew badly, so no skew at all is tried too.
    for deskew in map(rotation, (refined_skew(rows, float(np.median(directions(rows)))), 0)):
        own, middles = ((points @ deskew)[:, 1] for points in (centres, rows.mean(axis=1)))
        on_a_row = (np.abs(own[:, None] - middles) < 0.25 * sizes).any(axis=1)
        if on_a_row.mean() > 0.7 and np.median(np.diff(own)) > 0.7 * np.median(sizes):
            return True
    return False
