"""Make every line appear once, however many times the detector saw it."""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.geometry import contains, heights, lengths, thicknesses

LARGE_TEXT = 64
"""The thickness, in the detector's pixels, past which it splits lines into words."""

_THINNED = 0.7  # on dense faint print, a line's box can shrink to this fraction of its thickness


def merge_passes(coarse: Array, fine: Array, fine_scale: float) -> Array:
    """Prefer the pass at the larger scale, but for lines that it split or largely missed."""
    centres, sizes = fine.mean(axis=1), thicknesses(fine)
    extents = np.maximum(lengths(fine), heights(fine))
    replaced = np.zeros(len(fine), bool)
    usual = np.median(sizes) if len(fine) else 0
    kept = []
    for quad, size in with_progress(zip(coarse, thicknesses(coarse), strict=True)):
        parts, extent = contains(quad, centres), max(lengths(quad), heights(quad))
        if parts.any():
            covered = extents[parts].sum() / extent
            large = size * fine_scale > LARGE_TEXT and extents[parts].max() < extent
            thinned = sizes[parts].min() < _THINNED * usual and size > 0.9 * usual
            # At a small scale, a paragraph of small print can pass for one large line.
            one_line = covered < 1.3 and (thinned or sizes[parts].max() > 0.4 * size)
            better = one_line and (large or thinned or covered < 0.85)
        else:
            better = not contains(fine, quad.mean(axis=0)).any()
        if better:
            replaced |= parts
            kept.append(quad)
    return np.array([*kept, *fine[~replaced]], np.float32).reshape(-1, 4, 2)


def without_fragments(quads: Array) -> Array:
    """Drop a fragment of a line that lies within the line's own quad."""
    centres, sizes = quads.mean(axis=1), thicknesses(quads)
    areas = lengths(quads) * heights(quads)
    order = np.argsort(centres[:, 1])
    rows = np.searchsorted(
        centres[order, 1], [quads[..., 1].min(axis=1), quads[..., 1].max(axis=1)]
    )
    kept = np.ones(len(quads), bool)
    for index, (first, last) in with_progress(enumerate(rows.T)):
        near = order[first:last]
        near = near[(areas[near] < 0.5 * areas[index]) & (sizes[near] > 0.25 * sizes[index])]
        if len(near):
            # Its middle half, since the margins of neighbouring lines overlap anyway.
            inner = (quads[near] + centres[near, None]) / 2
            kept[near[contains(quads[index], inner).all(axis=1)]] = False
    return np.asarray(quads[kept])


def join_overlapping(quads: Array) -> Array:
    """Join the pieces of a line whose ends overlap, or the overlap would be read twice."""
    upright = (heights(quads) > 2 * lengths(quads))[:, None, None]
    running = np.where(upright, np.roll(quads, -1, axis=1), quads)
    following = _following(running)
    later = set(following.values())
    for first in following.keys() - later:
        last = first
        while last in following:
            last = following[last]
        running[first, 1:3] = running[last, 1:3]
    joined = np.where(upright, np.roll(running, 1, axis=1), running)
    return np.delete(joined, list(later), axis=0)


def _following(quads: Array) -> dict[int, int]:
    """For a quad, the one like it that starts within its end and goes on beyond."""
    sizes, spans = heights(quads), np.maximum(lengths(quads), 1e-3)
    along = (quads[:, 1] - quads[:, 0]) / spans[:, None]
    starts, ends = quads[:, [0, 3]].mean(axis=1), quads[:, 1:3].mean(axis=1)
    order = np.argsort(starts[:, 1])
    rows = np.searchsorted(starts[order, 1], [ends[:, 1] - 2 * sizes, ends[:, 1] + 2 * sizes])
    preceding: dict[int, int] = {}
    for index, (first, last) in with_progress(enumerate(rows.T)):
        near = order[first:last]
        x, y = along[index]
        overlap, aside = ((ends[index] - starts[near]) @ [[x, -y], [y, x]]).T
        thin, thick = np.minimum(sizes[near], sizes[index]), np.maximum(sizes[near], sizes[index])
        fits = (0.1 * thin < overlap) & (overlap < 0.95 * np.minimum(spans[near], spans[index]))
        fits &= (abs(aside) < 0.25 * thin) & (thin > 0.7 * thick) & (along[near] @ (x, y) > 0.99)
        if fits.any():
            preceding[int(near[fits.argmax()])] = index
    return {before: after for after, before in preceding.items()}
