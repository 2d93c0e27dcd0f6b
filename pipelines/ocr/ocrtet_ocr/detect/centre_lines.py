"""Trace the centre lines of text through the detector's probability map, however they bend."""

from __future__ import annotations

import numpy as np

from ocrtet import Array

NO_SEGMENTS = np.zeros((0, 2, 2))

_STEP = 3  # pixels between the columns that are looked at
_CORE = 110  # of 255: stricter than for boxes, so that neighbouring lines stay apart
_SEGMENT = 2.5  # in thicknesses of a core


def centre_segments(text: Array) -> Array:
    """Short stretches [N, 2, 2] of the lines that run across the map, each from left to right."""
    columns = np.pad(text[:, ::_STEP].T, ((0, 0), (1, 1)))
    values, stride = columns.ravel(), columns.shape[1]
    inked = values > _CORE
    starts, ends = (np.flatnonzero(inked[1:] != inked[:-1]) + 1).reshape(-1, 2).T
    if len(starts) < 2:
        return NO_SEGMENTS
    # The pixel on either side of a run says where between the two pixels its edge lies.
    top, bottom = (
        edge
        - 0.5
        + (_CORE - values[edge - 1].astype(float)) / (values[edge].astype(float) - values[edge - 1])
        for edge in (starts, ends)
    )
    middles, sizes, count = (top + bottom) / 2, bottom - top, len(starts)

    # A run goes on in the run of the next column that is level with it and about as thick.
    after = np.searchsorted(ends, middles + stride - 0.25 * sizes).clip(0, count - 1)
    goes_on = abs(middles[after] - middles - stride) < np.minimum(0.6 * sizes, _STEP)
    goes_on &= abs(sizes[after] - sizes) < 0.25 * sizes
    following = np.append(np.where(goes_on, after, count), count)
    has_both = np.append(goes_on & np.isin(np.arange(count), following), False)
    following[~has_both[following]] = count  # the rounded ends of a core are off its centre line
    if not has_both.any():
        return NO_SEGMENTS

    steps = max(3, round(_SEGMENT * float(np.median(sizes[has_both[:-1]])) / _STEP))
    first = last = np.flatnonzero(has_both[:-1] & (starts // stride % (steps // 2) == 0))
    for _ in range(steps):
        last = following[last]
    pairs = np.stack([first, last], axis=1)[last < count]
    pairs = pairs[np.ptp(sizes[pairs], axis=1) < 0.25 * sizes[pairs].max(axis=1)]
    return np.stack([starts[pairs] // stride * _STEP + 0.5, middles[pairs] % stride - 1], axis=-1)
