"""Find the lines near a place without looking at every line of the page."""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import contains, directions, lengths, rotation, weighted_median


class RowIndex:
    """Quads [N, 4, 2], sorted across the direction in which most of the page's text runs."""

    def __init__(self, quads: Array) -> None:
        self._direction = weighted_median(directions(quads), lengths(quads)) if len(quads) else 0.0
        self._along, self._across = rotation(self._direction).T
        places = quads @ self._across
        # The few that span many rows, such as a stamp in the margin, are near everything.
        spans = np.ptp(places, axis=1)
        tall = spans > (4 * np.median(spans) if len(quads) else 0)
        order = np.flatnonzero(~tall)[np.argsort(places[~tall].mean(axis=1))]
        self._quads, self._tall, self._middles = (
            quads[order],
            quads[tall],
            places[order].mean(axis=1),
        )
        self._span = float(spans[order].max(initial=0))
        ends = self._quads @ self._along
        self._starts, self._ends = ends.min(axis=1), ends.max(axis=1)

    def near(self, point: Array, reach: float = 0) -> Array:
        """Every quad that comes within `reach` of the point's row, and perhaps a few more."""
        return np.concatenate([self._quads[self._rows(point, reach)], self._tall])

    def close_to(self, point: Array, reach: float) -> Array:
        """Every quad that comes within `reach` of the point itself, and perhaps a few more."""
        rows, place = self._rows(point, reach), point @ self._along
        is_close = (self._starts[rows] <= place + reach) & (self._ends[rows] >= place - reach)
        return np.concatenate([self._quads[rows][is_close], self._tall])

    def around(self, point: Array) -> Array:
        """The quads that contain it."""
        near = self.near(point)
        return np.asarray(near[contains(near, point)])

    def _rows(self, point: Array, reach: float) -> slice:
        middle, reach = point @ self._across, reach + self._span
        return slice(*np.searchsorted(self._middles, (middle - reach, middle + reach + 1)))
