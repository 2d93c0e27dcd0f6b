"""Stand a sheet's margins upright.

A curl tilts the rows and leaves the margins as they are, so the rows' mean direction misjudges how
the sheet is turned. Perspective also makes the margins converge. Left so, the gap between two
columns would run aslant through the flattened picture.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import rotation
from ocrtet_ocr.photos.curl import transformed

_MOST_TURN = 0.4  # radians
_MOST_TAPER = 0.3  # how much wider the text is at one end than at the other
_ALIGNED = 0.2  # line heights
_MOST_LINES = 200


def with_upright_margins(frame: Array, lines: Array, line_height: float) -> Array:
    """The frame, turned and tapered so that the most starts and ends of `lines` [N, 2, 2] align."""
    points = transformed(lines[:: 1 + len(lines) // _MOST_LINES], frame)
    if len(points) < 4:
        return frame
    points = np.take_along_axis(points, np.argsort(points[..., :1], axis=1), axis=1)
    centre, extent = points.mean(axis=(0, 1)), max(line_height, np.ptp(points, axis=(0, 1)).max())

    def correction(turn: float, taper: float) -> Array:
        matrix = np.eye(3)
        matrix[:2, :2] = rotation(turn).T
        matrix[:2, 2] = -matrix[:2, :2] @ centre
        matrix[2] += matrix[1] * taper / extent
        return matrix

    def alignment(turn: float, taper: float, tolerance: float) -> float:
        xs = np.sort(transformed(points, correction(turn, taper))[..., 0], axis=0) / line_height
        gaps = np.concatenate([xs[apart:] - xs[:-apart] for apart in (1, 2, 4, 8)])
        return float(np.exp(-((gaps / tolerance) ** 2)).sum() - 10 * abs(turn) - 10 * abs(taper))

    turn = max(
        np.linspace(-_MOST_TURN, _MOST_TURN, 81), key=lambda x: alignment(x, 0, 2 * _ALIGNED)
    )
    nearby = product(turn + np.linspace(-0.1, 0.1, 21), np.linspace(-_MOST_TAPER, _MOST_TAPER, 13))
    return np.asarray(
        correction(*max(nearby, key=lambda x: alignment(x[0], x[1], _ALIGNED))) @ frame
    )
