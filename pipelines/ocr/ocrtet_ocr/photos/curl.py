"""The shape of a curled sheet, as a mapping between the page's pixels and a flattened picture.

The sheet is first turned into a frame in which its margins are upright. There its rows have a
slope at each place, and following those slopes outwards from the middle traces every row.
Flattening moves each pixel up or down until the rows are level.
"""

from __future__ import annotations

import numpy as np
from pydantic import BaseModel

from ocrtet import Array
from ocrtet.system.caching import cached_property
from ocrtet_ocr.geometry import heights, lengths, rectangle, rotation

_COLUMNS, _ROWS = 129, 65  # of the mesh that rows are traced on

Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Curl(BaseModel, ignored_types=(cached_property,)):
    """Points are arrays [..., 2] of x and y."""

    frame: list[list[float]]
    """The perspective transform [3, 3] from the page to the frame."""
    slopes: list[list[float]]
    """Of the rows, on an even grid over `text`. Outside the grid, the nearest slope holds."""
    text: Bounds
    """In the frame, as is `area`."""
    area: Bounds
    """The part that is flattened."""

    @property
    def is_sideways(self) -> bool:
        """If so the frame is mirrored about its diagonal, and the picture is mirrored back."""
        return bool(np.linalg.det(self.frame) < 0)

    def around(self, points: Array, margin: float = 1) -> Curl:
        """The same curl, over the area that holds these points of the page."""
        area = bounds_of(transformed(points, np.array(self.frame)), margin)
        return Curl(frame=self.frame, slopes=self.slopes, text=self.text, area=area)

    def to_page(self, points: Array) -> Array:
        xs, rows = self.mesh
        x, level = np.moveaxis(self._mirrored(points), -1, 0)
        place = x * (len(xs) - 1) / (xs[-1] - xs[0]), level * (len(rows) - 1) / self.size[1]
        y = _interpolated(rows, *place)
        return transformed(np.stack([x + xs[0], y], axis=-1), np.linalg.inv(self.frame))

    def to_flat(self, points: Array) -> Array:
        xs, rows = self.mesh
        x, y = transformed(points, np.array(self.frame)).reshape(-1, 2).T
        column = (x - xs[0]) * (len(xs) - 1) / (xs[-1] - xs[0])
        crossings = _interpolated(rows, column[:, None], np.arange(len(rows), dtype=float))
        row = ((crossings <= y[:, None]).sum(axis=1) - 1).clip(0, len(rows) - 2)
        above, below = (crossings[np.arange(len(y)), row + step] for step in (0, 1))
        level = (row + (y - above) / np.maximum(below - above, 1e-6)) / (len(rows) - 1)
        flat = np.stack([x - xs[0], level * self.size[1]], axis=-1)
        return self._mirrored(flat).reshape(np.shape(points))

    def enclosing(self, quads: Array) -> Array:
        """The rectangles on the page around quads [N, 4, 2] of the flattened picture."""
        steps = np.linspace(0, 1, 24, endpoint=False)[:, None, None, None]
        outlines = self.to_page(quads + steps * (np.roll(quads, -1, axis=1) - quads))
        a, b, c, d = outlines[0].swapaxes(0, 1)
        is_long = (lengths(quads) >= heights(quads))[:, None]
        x, y = np.where(is_long, b + c - a - d, (c + d - a - b)[:, ::-1] * (1, -1)).T
        turns = np.array([rotation(angle) for angle in np.arctan2(y, x)]).reshape(-1, 2, 2)
        level = outlines @ turns
        (left, top), (right, bottom) = level.min(axis=(0, 2)).T, level.max(axis=(0, 2)).T
        return np.asarray(
            np.moveaxis(rectangle(left, top, right, bottom), -1, 0) @ turns.swapaxes(1, 2)
        )

    def traced(self, xs: Array, ys: Array) -> Array:
        """The heights [len(ys), len(xs)] of the rows that pass the middle of `xs` at `ys`."""
        slopes, (left, top, right, bottom) = np.array(self.slopes), self.text
        grid_x, grid_y = (
            np.linspace(*x) for x in ((left, right, slopes.shape[1]), (top, bottom, len(slopes)))
        )
        halfway = (xs[1:] + xs[:-1]) / 2
        rises = np.array([np.interp(halfway, grid_x, row) for row in slopes]) * np.diff(xs)
        rows, middle = np.empty((len(ys), len(xs))), len(xs) // 2
        rows[:, middle] = ys
        for column in range(middle, len(xs) - 1):
            rows[:, column + 1] = rows[:, column] + np.interp(
                rows[:, column], grid_y, rises[:, column]
            )
        for column in range(middle, 0, -1):
            rows[:, column - 1] = rows[:, column] - np.interp(
                rows[:, column], grid_y, rises[:, column - 1]
            )
        return rows

    @cached_property
    def mesh(self) -> tuple[Array, Array]:
        """Evenly spaced x, and the heights there of evenly spaced rows that cover the area."""
        left, top, right, bottom = self.area
        xs = np.linspace(left, right, _COLUMNS)
        first, last = self.traced(xs, np.array([top, bottom]))
        # A row that starts above the area may bend down into it.
        reach = max(right - left, bottom - top) / 2
        top, bottom = top - min(reach, first.max() - top), bottom + min(reach, bottom - last.min())
        return xs, self.traced(xs, np.linspace(top, bottom, _ROWS))

    @property
    def size(self) -> tuple[float, float]:
        """Of the flattened area, along its rows and across them."""
        xs, rows = self.mesh
        return float(xs[-1] - xs[0]), float(rows[-1, len(xs) // 2] - rows[0, len(xs) // 2])

    def _mirrored(self, points: Array) -> Array:
        points = np.asarray(points, float)
        return points[..., ::-1] if self.is_sideways else points


def bounds_of(points: Array, margin: float) -> Bounds:
    points = points.reshape(-1, 2)
    (left, top), (right, bottom) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return float(left), float(top), float(right), float(bottom)


def transformed(points: Array, matrix: Array) -> Array:
    """Points [..., 2] after a perspective transform."""
    moved = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])


def _interpolated(grid: Array, x: Array, y: Array) -> Array:
    """Bilinear, and continued in a straight line beyond the grid."""
    column = np.floor(x).astype(int).clip(0, grid.shape[1] - 2)
    row = np.floor(y).astype(int).clip(0, len(grid) - 2)
    above, below = (
        grid[n, column] + (grid[n, column + 1] - grid[n, column]) * (x - column)
        for n in (row, row + 1)
    )
    return np.asarray(above + (below - above) * (y - row))
