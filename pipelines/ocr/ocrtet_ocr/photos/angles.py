"""Tell sheets apart by their text alone, where white paper on a white table shows no edge.

The lines of one sheet have one direction, or on a curled one a direction that changes gradually.
From one sheet to the next it jumps.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import (
    aspects,
    directions,
    lengths,
    rotation,
    usual_thickness,
    weighted_median,
)

# In line heights.
_GAP_BESIDE, _GAP_BELOW = 1.2, 3.0
_NARROWEST = 9

_LONG = 3  # the aspect from which a quad shows its own direction
_LEAST_LINES = 5
_JUMP = np.radians(2)
_SUDDEN = 2  # times the change of direction within either sheet


def sheets_by_angle(quads: Array) -> list[Array]:
    """The quads of each of several sheets that lie side by side, or in rows. Else an empty list."""
    is_long = aspects(quads) > _LONG
    if is_long.sum() < 2 * _LEAST_LINES or np.ptp(directions(quads[is_long])) < _JUMP:
        return []
    height = usual_thickness(quads)
    if len(sheets := _side_by_side(quads, height)) > 1:
        return sheets
    rows = [_side_by_side(row, height) for row in _parted(quads, 1, _GAP_BELOW * height)]
    return [sheet for row in rows for sheet in row] if min(map(len, rows)) > 1 else []


def _side_by_side(quads: Array, height: float) -> list[Array]:
    columns: list[Array] = []
    for column in _parted(quads, 0, _GAP_BESIDE * height):
        if (
            columns and (aspects(column) > _LONG).sum() < 3
        ):  # amounts go with the labels before them
            columns[-1] = np.concatenate([columns[-1], column])
        else:
            columns.append(column)
    ends = [_directions_at_ends(column) for column in columns]
    jumps = [abs(right[0] - left[1]) for left, right in pairwise(ends)]
    cuts = [n + 1 for n, jump in enumerate(jumps) if jump > _JUMP]
    sheets = [np.concatenate(columns[a:b]) for a, b in pairwise([0, *cuts, len(columns)])]
    for cut, pair in zip(cuts, pairwise(sheets), strict=True):
        if not all(_is_flat_sheet(sheet, height, jumps[cut - 1] / _SUDDEN) for sheet in pair):
            return [quads]
    return sheets


def _parted(quads: Array, axis: int, gap: float) -> list[Array]:
    """Groups in order along an axis, with at least this gap between them."""
    angles = directions(quads)
    places = (quads @ rotation(float(angles.mean())))[..., axis]
    order = np.argsort(places.min(axis=1))
    starts, reached = places.min(axis=1)[order], np.maximum.accumulate(places.max(axis=1)[order])
    return np.split(quads[order], np.flatnonzero(starts[1:] - reached[:-1] > gap) + 1)


def _directions_at_ends(quads: Array) -> tuple[float, float]:
    """Of the long lines in the left and in the right third. NaN if there are none."""
    quads = quads[aspects(quads) > _LONG]
    if not len(quads):
        return np.nan, np.nan
    xs = quads[..., 0].mean(axis=1)
    thirds = quads[xs <= xs.min() + np.ptp(xs) / 3], quads[xs >= xs.max() - np.ptp(xs) / 3]
    left, right = (weighted_median(directions(x), lengths(x)) for x in thirds)
    return left, right


def _is_flat_sheet(quads: Array, height: float, tolerance: float) -> bool:
    """Whether it has labels and amounts of its own. One column may be part of a curled page."""
    angles = directions(quads[aspects(quads) > _LONG])
    if len(angles) < _LEAST_LINES:
        return False
    usual, (left, right) = float(np.median(angles)), _directions_at_ends(quads)
    starts, ends = (quads @ rotation(usual))[:, :2, 0].T
    has_two_columns = (starts > np.quantile(ends, 0.25)).sum() >= 3
    is_straight = max(abs(left - right), float(np.median(abs(angles - usual)))) < tolerance
    return bool(is_straight and has_two_columns and ends.max() - starts.min() > _NARROWEST * height)
