"""Make every line appear once, however many times the detector saw it."""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import contains, heights, lengths, thicknesses

LARGE_TEXT = 64
"""The thickness, in the detector's pixels, past which it splits lines into words."""

_FRAYED = 0.7  # on dense faint print, lines can wear down to this share of their thickness


def merge_looks(distant: Array, close: Array, close_scale: float) -> Array:
    """The closer look wins, but for lines that were too large for it or that it largely missed."""
    centres, sizes = close.mean(axis=1), thicknesses(close)
    extents = np.maximum(lengths(close), heights(close))
    replaced = np.zeros(len(close), bool)
    usual = np.median(sizes) if len(close) else 0
    kept = []
    for quad, size in zip(distant, thicknesses(distant), strict=True):
        parts, extent = contains(quad, centres), max(lengths(quad), heights(quad))
        if parts.any():
            covered = extents[parts].sum() / extent
            large = size * close_scale > LARGE_TEXT and extents[parts].max() < extent
            frayed = sizes[parts].min() < _FRAYED * usual and size > 0.9 * usual
            # From afar, a paragraph of small print can pass for one large line.
            one_line = covered < 1.3 and (frayed or sizes[parts].max() > 0.4 * size)
            better = one_line and (large or frayed or covered < 0.85)
        else:
            better = not contains(close, quad.mean(axis=0)).any()
        if better:
            replaced |= parts
            kept.append(quad)
    return np.array([*kept, *close[~replaced]], np.float32).reshape(-1, 4, 2)


def without_fragments(quads: Array) -> Array:
    """Drop a scrap of a line that lies within the line's own quad."""
    centres, sizes = quads.mean(axis=1), thicknesses(quads)
    areas = lengths(quads) * heights(quads)
    order = np.argsort(centres[:, 1])
    rows = np.searchsorted(
        centres[order, 1], [quads[..., 1].min(axis=1), quads[..., 1].max(axis=1)]
    )
    kept = np.ones(len(quads), bool)
    for index, (first, last) in enumerate(rows.T):
        near = order[first:last]
        near = near[(areas[near] < 0.5 * areas[index]) & (sizes[near] > 0.25 * sizes[index])]
        if len(near):
            # Its middle half, since the margins of neighbouring lines overlap anyway.
            inner = (quads[near] + centres[near, None]) / 2
            kept[near[contains(quads[index], inner).all(axis=1)]] = False
    return np.asarray(quads[kept])
