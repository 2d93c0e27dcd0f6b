"""Tell a slanted watermark from paper that bends, or from a second sheet that lies at an angle."""

from __future__ import annotations

import numpy as np

from ocrtet.tensors import Array

_LEVEL, _SLANTED = np.radians(5), np.radians(14)  # from the usual direction


def is_overlaid(segments: Array) -> Array:
    """Which of these stretches of text [N, 2, 2] cross the others at an angle of their own.

    Where paper bends, the text has every angle in between. A second sheet lies beside the first.
    """
    if not len(segments):
        return np.zeros(0, bool)
    runs, rises = (segments[:, 1] - segments[:, 0]).T
    angles, lengths, centres = np.arctan2(rises, runs), np.hypot(runs, rises), segments.mean(axis=1)
    off = abs(angles - np.sort(angles)[len(angles) // 2])
    level, slanted = off < _LEVEL, off > _SLANTED
    if slanted.any():  # only those that share one direction
        slanted &= abs(angles - np.sort(angles[slanted])[slanted.sum() // 2]) < 1.5 * _LEVEL
    if lengths[slanted].sum() <= 1.5 * lengths[~level & ~slanted].sum():
        return np.zeros(len(segments), bool)

    def is_among(some: Array, others: Array) -> bool:
        low, high = np.percentile(segments[others].reshape(-1, 2), (5, 95), axis=0)
        middle = centres[some].mean(axis=0)
        return bool(((low < middle) & (middle < high)).all())

    return np.asarray((off > _SLANTED) & (is_among(slanted, level) or is_among(level, slanted)))
