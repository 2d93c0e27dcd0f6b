"""Split a box that the detector ran down a column of short numbers.

Read as one line on its side, the digits of several rows would come back as one number.
"""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.detect.ink import Ink
from ocrtet_ocr.geometry import contains, heights, lengths, rectangle, rotated, rotation, slice_quad
from ocrtet_ocr.pixels import sampled

# In heights of a row's box.
_TALL = 1.5
_ON_ROW = 0.25
_MOST = 0.75
_INK_HEIGHTS = 0.3, 0.95


def split_stacks(ink: Ink, quads: Array) -> Array:
    """Only where the bands of its ink stand on the rows of other lines, unlike sideways text."""
    quads, deskew = quads * ink.zoom, rotation(ink.skew)
    sizes = heights(quads)
    is_tall = (sizes > _TALL * ink.height) & (sizes > lengths(quads))
    rows = quads[~is_tall & (lengths(quads) > 1.5 * sizes)]
    if not (is_tall.any() and len(rows)):
        return np.asarray(quads / np.float32(ink.zoom))
    middles, kept = (rows.mean(axis=1) @ deskew)[:, 1], list(quads[~is_tall])
    for quad in with_progress(quads[is_tall]):
        cells = _cells(_bands(ink, quad), rows, middles, deskew)
        if cells:
            kept += [
                cell for cell in cells if not contains(np.array(kept), cell.mean(axis=0)).any()
            ]
        else:
            kept.append(quad)
    return np.array(kept, np.float32) / np.float32(ink.zoom)


def _cells(bands: list[Array], rows: Array, middles: Array, deskew: Array) -> list[Array]:
    """A box for each band, if they are as high as characters and nearly all stand on rows."""
    if len(bands) < 2:
        return []
    centres, quads = np.array(bands).mean(axis=1) @ deskew, np.array(bands)
    nearest = np.abs(middles - centres[:, 1:]).argmin(axis=1)
    size = float(np.median(heights(rows[nearest])))
    on_rows = np.abs(middles[nearest] - centres[:, 1]) < _ON_ROW * size
    fractions = heights(quads) / size
    if (
        on_rows.mean() < _MOST
        or fractions.min() < _INK_HEIGHTS[0]
        or fractions.max() > _INK_HEIGHTS[1]
    ):
        return []
    half = np.array([lengths(quads).max(), min(size, 1.3 * np.diff(centres[:, 1]).min())]) / 2
    return [rectangle(*(centre - half), *(centre + half)) @ deskew.T for centre in centres]


def _bands(ink: Ink, quad: Array) -> list[Array]:
    """The parts of a tall quad that have ink, from the top down, without rules and cut ends."""
    width, height = (max(1, round(float(x))) for x in (lengths(quad), heights(quad)))
    marks = sampled(ink.faint_marks, quad, width, height)
    inked = marks[:, marks.mean(axis=0) < 0.8].any(axis=1)
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    return [
        rotated(slice_quad(rotated(quad, 1), top / height, bottom / height), -1)
        for top, bottom in edges.tolist()
        if bottom - top > 0.2 * ink.height
    ]
