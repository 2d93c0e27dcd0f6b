"""Part a box that the detector ran down a column of short numbers.

Read as one line on its side, the digits of several rows would come back as one number.
"""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet_ocr.detect.ink import Ink
from ocrtet_ocr.geometry import contains, heights, lengths, rectangle, rotation, section, turned
from ocrtet_ocr.pixels import sampled

# In heights of a row's box.
_TALL = 1.5
_ON_ROW = 0.25
_INK_HEIGHTS = 0.3, 0.95


def split_stacks(ink: Ink, quads: Array) -> Array:
    """Only where each band of its ink stands on a row of other lines, unlike sideways text."""
    quads, level = quads * ink.zoom, rotation(ink.tilt)
    sizes = heights(quads)
    is_tall = (sizes > _TALL * ink.height) & (sizes > lengths(quads))
    rows = quads[~is_tall & (lengths(quads) > 1.5 * sizes)]
    if not (is_tall.any() and len(rows)):
        return np.asarray(quads / np.float32(ink.zoom))
    middles, kept = (rows.mean(axis=1) @ level)[:, 1], list(quads[~is_tall])
    for quad in quads[is_tall]:
        bands, cells = _bands(ink, quad), []
        for band in bands:
            nearest = np.abs(middles - (y := (band.mean(axis=0) @ level)[1])).argmin()
            size = float(heights(rows[nearest]))
            low, high = (share * size for share in _INK_HEIGHTS)
            if abs(middles[nearest] - y) < _ON_ROW * size and low < heights(band) < high:
                x, half = (band.mean(axis=0) @ level)[0], float(lengths(band)) / 2
                cells.append(rectangle(x - half, y - size / 2, x + half, y + size / 2) @ level.T)
        if len(cells) == len(bands) > 1:
            kept += [
                cell for cell in cells if not contains(np.array(kept), cell.mean(axis=0)).any()
            ]
        else:
            kept.append(quad)
    return np.array(kept, np.float32) / np.float32(ink.zoom)


def _bands(ink: Ink, quad: Array) -> list[Array]:
    """The parts of a tall quad that have ink, from the top down, without rules and cut ends."""
    width, height = (max(1, round(float(x))) for x in (lengths(quad), heights(quad)))
    marks = sampled(ink.marks, quad, width, height)
    inked = marks[:, marks.mean(axis=0) < 0.8].any(axis=1)
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    return [
        turned(section(turned(quad, 1), top / height, bottom / height), -1)
        for top, bottom in edges.tolist()
        if bottom - top > 0.2 * ink.height
    ]
