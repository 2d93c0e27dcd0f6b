"""Quads: float32 [4, 2] corners in page pixels, clockwise from the text's own top left.

Coordinates run along pixel edges: a whole page is (0, 0) to (width, height).
"""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet_client import Box

NO_QUADS = np.zeros((0, 4, 2), np.float32)
_LONG_LINE = 16  # in heights
_CORNERS_WHEN_TURNED = (np.arange(4) + np.arange(4)[:, None]) % 4


def rectangle(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def lengths(quads: Array) -> Array:
    """How far each quad runs along its text."""
    return _norms(quads[..., 1, :] - quads[..., 0, :])


def heights(quads: Array) -> Array:
    """How far each quad runs across its text."""
    return _norms(quads[..., 3, :] - quads[..., 0, :])


def _norms(edges: Array) -> Array:
    return np.asarray(np.hypot(edges[..., 0], edges[..., 1]))


def aspects(quads: Array) -> Array:
    """Length over height."""
    return np.asarray(np.maximum(lengths(quads), 1e-3) / np.maximum(heights(quads), 1e-3))


def thicknesses(quads: Array) -> Array:
    """The short side: the size of the text, before its direction is known."""
    return np.asarray(np.minimum(lengths(quads), heights(quads)))


def is_sideways(quads: Array) -> bool:
    """Whether more text runs down the page than across it."""
    shapes = aspects(quads)
    return bool((1 / shapes[shapes < 0.4]).sum() > shapes[shapes > 2.5].sum())


def usual_thickness(quads: Array) -> float:
    """That of the lines that hold most of the text, whichever way they run. At least 1."""
    return max(1.0, weighted_median(thicknesses(quads), np.maximum(lengths(quads), heights(quads))))


def directions(quads: Array) -> Array:
    """The angle of each top edge, in radians clockwise."""
    edges = quads[..., 1, :] - quads[..., 0, :]
    return np.asarray(np.arctan2(edges[..., 1], edges[..., 0]))


def rotation(angle: float) -> Array:
    """`points @ rotation(a)` deskews text whose direction is `a`, and `.T` undoes that."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin], [sin, cos]], np.float32)


def rotated(quad: Array, quarters: int) -> Array:
    """The same area, for text that is turned this many quarters clockwise."""
    return np.asarray(quad.take(_CORNERS_WHEN_TURNED[quarters % 4], axis=0))


def quarter_turns(quad: Array) -> int:
    """How far its text is turned clockwise, to the nearest quarter."""
    return round(float(directions(quad)) / (np.pi / 2)) % 4


def most_horizontal(quad: Array) -> Array:
    """The same area, starting so that its top edge is within 45 degrees of horizontal."""
    return rotated(quad, -quarter_turns(quad))


def slice_quad(quad: Array, start: float, end: float) -> Array:
    """The part of a line between two fractions of its length."""
    top, bottom = quad[1] - quad[0], quad[2] - quad[3]
    return np.array(
        [
            quad[0] + start * top,
            quad[0] + end * top,
            quad[3] + end * bottom,
            quad[3] + start * bottom,
        ]
    )


def padded(quad: Array, fraction: float) -> Array:
    """Taller by a fraction of its height, about its middle. Its ends stay where they are."""
    return np.asarray(quad + (quad - quad[::-1]) * fraction / 2)


def contains(quads: Array, points: Array) -> Array:
    """Whether points lie inside rectangular quads: many in one, or one in many."""
    sides = quads[..., [1, 3], :] - quads[..., :1, :]
    along = ((points[..., None, :] - quads[..., :1, :]) * sides).sum(axis=-1)
    return np.asarray(((along >= 0) & (along <= (sides**2).sum(axis=-1))).all(axis=-1))


def weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(totals, totals[-1] / 2)])


def refined_skew(quads: Array, rough: float) -> float:
    """The direction of a page's rows, near the `rough` one that its lines have.

    Short lines show it too poorly to join a label to a value far across the page. Where there are
    no long ones, it is the direction in which the most boxes stand in rows.
    """
    height = max(1.0, float(np.median(heights(quads))))
    if len(quads) < 4 or np.sort(lengths(quads))[-3] > _LONG_LINE * height:
        return rough
    centres, offsets = quads.mean(axis=1), np.radians(np.linspace(-1.2, 1.2, 25))

    def in_rows(offset: float) -> float:
        levels = np.sort((centres @ rotation(rough + offset))[:, 1]) / height
        steps = np.concatenate([levels[apart:] - levels[:-apart] for apart in (1, 2, 3)])
        return float(np.exp(-((steps / 0.2) ** 2)).sum() - abs(offset) * 30)

    return rough + float(max(offsets, key=in_rows))


def whole_pixels(quads: Array, width: int, height: int) -> list[Box]:
    """Quads [N, 4, 2] as boxes whose every corner is a pixel of the image."""
    boxes: list[Box] = np.clip(quads.round(), 0, (width - 1, height - 1)).astype(int).tolist()
    return boxes
