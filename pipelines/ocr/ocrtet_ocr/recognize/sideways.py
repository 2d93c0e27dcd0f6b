"""The pass for text that runs across its page, such as a stamp in the margin.

The detector finds such text as a stack of fragments, which read better as one line.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.geometry import directions, heights, rectangle, refined_tilt, rotation
from ocrtet_ocr.language.scripts import mostly_cjk
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.orientation import SURE

_WIDEST_GAP = 1.4  # in widths: the detector often misses a character or two between fragments


def join_fragments(draft: Draft, read: Read) -> Draft:
    if not draft.options.orientation or draft.turn % 2:
        return draft
    fragments = list(filter(_is_fragment, draft.lines))
    stacks = list(_stacks(np.array([line.quad for line in fragments]).reshape(-1, 4, 2)))
    joined = replace(draft, lines=[Line(quad) for _, quad in stacks])
    joined = joined.read_turns([(n, turn) for n in range(len(stacks)) for turn in (1, 3)], read)
    replaced, added = set(), []
    for line, (members, _) in zip(joined.lines, stacks, strict=True):
        down = line.readings[1].evidence >= line.readings[3].evidence
        line, parts = replace(line, turn=1 if down else 3), [fragments[n] for n in members]
        if not _are_cells(parts, draft) and _is_whole(
            line.reading, [part.reading for part in parts]
        ):
            replaced.update(parts)
            added.append(line)
    return replace(draft, lines=[*(x for x in draft.lines if x not in replaced), *added])


def _is_fragment(line: Line) -> bool:
    """A stretch read across the page, or a lone character that is wider than tall."""
    return line.turn % 2 == 1 or (1.05 < line.aspect < 2 and len(line.reading.characters) <= 2)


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


def _are_cells(parts: Sequence[Line], draft: Draft) -> bool:
    """Whether they stand one to a row of other lines. Sideways letters are packed closer."""
    rows = np.array([x.quad for x in draft.lines if x.turn == 0 and x.aspect >= 2]).reshape(
        -1, 4, 2
    )
    if not len(rows) or any(part.turn for part in parts):
        return False
    # A sideways character can pass for a digit now and then, but not most of a run of them.
    digits = [x for x in parts if x.reading.text.isdigit() and x.reading.confidence >= SURE]
    if len(digits) >= max(3, 0.75 * len(parts)):
        return True
    centres, sizes = np.array([part.quad for part in parts]).mean(axis=1), heights(rows)
    # Short labels show the tilt badly, so a level page is tried too.
    for level in map(rotation, (refined_tilt(rows, float(np.median(directions(rows)))), 0)):
        own, middles = ((points @ level)[:, 1] for points in (centres, rows.mean(axis=1)))
        on_a_row = (np.abs(own[:, None] - middles) < 0.25 * sizes).any(axis=1)
        if on_a_row.mean() > 0.7 and np.median(np.diff(own)) > 0.7 * np.median(sizes):
            return True
    return False


def _is_whole(joined: Reading, parts: Sequence[Reading]) -> bool:
    """Whether the fragments read at least as well together."""
    apart = sum(part.evidence for part in parts)
    return (
        joined.confidence >= SURE
        and joined.evidence >= 0.85 * apart
        and not mostly_cjk(joined.text)
    )
