"""Fit one smooth `Curl` to short stretches of a sheet's lines.

All lines bend alike, so long ones show the way for short ones, and a label's row can be followed
across blank paper to its amount.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import rotation, weighted_median
from ocrtet_ocr.photos.curl import Curl, bounds_of, transformed

_MOST_SEGMENTS = 1500
_CELL = 1.5, 8.0  # of the grid of slopes, across and down, in line heights
_MOST_NODES = 36, 6
_BENT_PART = 0.2  # of the text; less may be a stamp or a slogan at a slant
_CREASE = 0.1
_STEEPEST = 1.2
_LEAST_NOISE = 0.01  # of a slope


@dataclass(frozen=True, slots=True)
class Fit:
    curl: Curl
    sag: float
    """How far a row strays from the sheet's one direction, in line heights."""
    explained: float
    """The fraction of the variance in the segments' slopes that the curl accounts for."""


def upright_frame(segments: Array, is_sideways: bool) -> Array:
    """The transform [3, 3] that makes the middling segment level."""
    mirror = np.eye(2)[::-1] if is_sideways else np.eye(2)
    x, y = ((segments[:, 1] - segments[:, 0]) @ mirror).T
    frame = np.eye(3)
    frame[:2, :2] = rotation(weighted_median(np.arctan2(y, x), np.hypot(x, y))).T @ mirror
    return frame


def fit_curl(segments: Array, frame: Array, line_height: float, stiffness: float) -> Fit | None:
    """`segments` [N, 2, 2] are in the page's pixels.

    The noisier the segments are, the more `stiffness` they need.
    """
    ends = transformed(segments, frame)
    runs, rises = (ends[:, 1] - ends[:, 0]).T
    usable = np.flatnonzero(abs(rises) < _STEEPEST * runs)
    if len(usable) < 2:
        return None
    share = min(1.0, _MOST_SEGMENTS / len(usable))
    usable = np.random.default_rng(0).permutation(usable)[:_MOST_SEGMENTS]
    ends, slopes = ends[usable], rises[usable] / runs[usable]
    weights = runs[usable] / line_height / share

    text = bounds_of(ends, line_height / 2)
    low, size = np.array(text[:2]), np.subtract(text[2:], text[:2])
    nodes = np.clip(np.round(size / line_height / _CELL).astype(int) + 1, 2, _MOST_NODES)
    # A segment's slope is the mean of the slopes along it.
    along = np.linspace(1 / 6, 5 / 6, 3)[:, None, None]
    places = (ends[:, 0] + along * (ends[:, 1] - ends[:, 0]) - low) / size * (nodes - 1)
    across, down = (
        np.maximum(0, 1 - abs(places[..., axis, None] - np.arange(nodes[axis]))).mean(axis=0)
        for axis in (0, 1)
    )
    design = (down[:, :, None] * across[:, None, :]).reshape(len(ends), -1).astype(np.float32)
    has_text = weights @ across > 0.1 * np.median(weights @ across)
    penalty = stiffness * _roughness(nodes, size / line_height / (nodes - 1), has_text)

    trust = np.ones(len(ends))
    for _ in range(3):  # segments that fit badly lose their say: handwriting, pictures, stamps
        weighted = design.T * np.float32(weights * trust)
        grid = np.linalg.solve(weighted @ design + penalty, weighted @ slopes)
        errors = slopes - design @ grid
        noise = max(_LEAST_NOISE, 1.5 * float(np.median(abs(errors))))
        trust = 1 / (1 + (errors / (3 * noise)) ** 2) ** 2

    curl = Curl(
        frame=frame.tolist(),
        slopes=grid.clip(-_STEEPEST, _STEEPEST).reshape(nodes[::-1]).round(5).tolist(),
        text=text,
        area=text,
    )
    level = np.average(slopes, weights=weights * trust)
    left, before = (np.average(x**2, weights=weights * trust) for x in (errors, slopes - level))
    sag = _sag(curl, ends[trust > 0.5].mean(axis=1), level) / line_height
    return Fit(curl, sag, float(1 - left / max(before, 1e-9)))


def _roughness(nodes: Array, cell: Array, has_text: Array) -> Array:
    """The quadratic form that measures how unevenly the slopes change, over the grid's area."""

    def squared(axis: int, order: int) -> Array:
        change = np.diff(np.eye(nodes[axis]), order, axis=0) / cell[axis] ** order
        if (axis, order) == (0, 2):
            # Where a column of the grid has no text there may be a crease, such as a book's spine.
            change *= np.where(has_text[:-2] & has_text[1:-1] & has_text[2:], 1, _CREASE)[:, None]
        return np.asarray(change.T @ change)

    # Paper bends about one axis, so slopes change far more along a row than from row to row.
    terms = {(2, 0): 1, (1, 0): 0.002, (0, 2): 300, (0, 1): 0.05, (1, 1): 20}
    total = sum(w * np.kron(squared(1, y), squared(0, x)) for (x, y), w in terms.items())
    return np.asarray(total * cell.prod() + 1e-6 * np.eye(nodes.prod()))


def _sag(curl: Curl, points: Array, level: float) -> float:
    """How far the most bent rows rise and fall against the slope `level`, where they have text."""
    left, top, right, bottom = curl.text
    xs, ys = np.linspace(left, right, 25), np.linspace(top, bottom, 9)
    rows = curl.traced(xs, (ys[1:] + ys[:-1]) / 2) - level * xs
    bands = np.searchsorted(ys, points[:, 1]) - 1
    sags = np.empty(len(points))
    for band in np.unique(bands):
        sags[bands == band] = np.ptp(np.interp(points[bands == band, 0], xs, rows[band]))
    return float(np.quantile(sags, 1 - _BENT_PART)) if len(sags) else 0.0
