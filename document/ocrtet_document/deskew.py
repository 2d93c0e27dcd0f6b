"""Rotate a page so that its text is horizontal and runs from the left, and scale it down."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Box, Page
from ocrtet_document.text.scripts import runs_right_to_left

_LINE_HEIGHT = 34  # pixels: a page with larger text is scaled down to this
_MIN_SIDE = 1200  # but its longer side keeps this many pixels
_NEARLY_LEVEL = math.radians(7)
_MAX_PIXELS = 24_000_000
_MAX_SIDE = 30_000  # OpenCV warps nothing with a side of 32,767 pixels or more


class Rectangle(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def top(self) -> float: ...
    @property
    def right(self) -> float: ...
    @property
    def bottom(self) -> float: ...


@dataclass(frozen=True, slots=True)
class Deskew:
    matrix: Array
    """[2, 3], from the page's pixels to the deskewed page's."""
    size: tuple[int, int]
    page_size: tuple[int, int]
    zoom: float
    mirrored: bool
    """A right-to-left page is mirrored, so that all later code can work from the left."""

    def image(self, pixels: Array) -> Array:
        size = [max(1, round(side * self.zoom)) for side in self.page_size]
        method = cv2.INTER_AREA if self.zoom < 0.6 else cv2.INTER_LINEAR
        small = cv2.resize(pixels, size, interpolation=method)
        matrix = self.matrix * [self.page_size[0] / size[0], self.page_size[1] / size[1], 1]
        is_level = not (self.mirrored or matrix[0, 1] or matrix[0, 0] < 0)
        if is_level or np.allclose(matrix, np.eye(2, 3), atol=1e-3):
            return small
        return cv2.warpAffine(small, matrix, self.size, borderMode=cv2.BORDER_REPLICATE)

    def quads(self, boxes: list[Box]) -> Array:
        quads = np.array(boxes, float).reshape(-1, 4, 2) @ self.matrix[:, :2].T + self.matrix[:, 2]
        return np.asarray(quads[:, [1, 0, 3, 2]] if self.mirrored else quads)

    def on_page(self, rects: Sequence[Rectangle]) -> list[Box]:
        """The reverse of `quads`, in whole pixels inside the page."""
        edges = np.reshape([(r.left, r.top, r.right, r.bottom) for r in rects], (-1, 4))
        corners = edges[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        quads = (corners - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T
        quads = quads[:, [1, 0, 3, 2]] if self.mirrored else quads
        last = np.maximum(np.array(self.page_size) - 1, 0)
        points = quads.round().clip(0, last).astype(int).reshape(-1, 8).tolist()
        return [((a, b), (c, d), (e, f), (g, h)) for a, b, c, d, e, f, g, h in points]


def deskew_of(page: Page) -> Deskew:
    quads = np.array([line.box for line in page.lines], float).reshape(-1, 4, 2)
    angle = math.radians(page.angle) + _skew(quads, math.radians(page.angle))
    sides = np.linalg.norm(quads[:, [1, 3]] - quads[:, :1], axis=2)
    height = float(np.median(sides.min(axis=1))) if len(quads) else math.inf
    size = max(1, page.width), max(1, page.height)
    mirrored = runs_right_to_left(page.text)
    is_level = abs(angle) * max(size) < 0.5 and not mirrored
    angle = 0 if is_level else angle
    zoom = min(
        1, math.sqrt(_MAX_PIXELS / math.prod(size)), 1 if is_level else _MAX_SIDE / max(size)
    )
    zoom = min(zoom, max(_LINE_HEIGHT / max(height, 1), _MIN_SIDE / max(size)))
    cos, sin = math.cos(angle), math.sin(angle)
    linear = zoom * np.array([[cos, sin], [-sin, cos]]) * [[-1 if mirrored else 1], [1]]
    corners = (np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size) @ linear.T
    # A long, narrow page grows enormously when it is rotated.
    if np.ptp(corners, axis=0).prod() > 2 * _MAX_PIXELS:
        shrink = math.sqrt(2 * _MAX_PIXELS / np.ptp(corners, axis=0).prod())
        zoom, linear, corners = zoom * shrink, linear * shrink, corners * shrink
    across, down = (max(1, round(side)) for side in np.ptp(corners, axis=0))
    matrix = np.column_stack([linear, -corners.min(axis=0)])
    return Deskew(matrix, (across, down), size, zoom, mirrored)


def _skew(quads: Array, rotation: float) -> float:
    """In radians: first from the direction of long lines, then refined until rows line up."""
    edges = quads[:, 1] - quads[:, 0]
    skews = (np.arctan2(edges[:, 1], edges[:, 0]) - rotation + np.pi) % (2 * np.pi) - np.pi
    near = np.abs(skews) < np.pi / 4
    if not near.any():
        return 0
    quads, skews, lengths = quads[near], skews[near], np.hypot(*edges[near].T)
    # A tiled watermark can have longer lines than the table under it.
    is_long = lengths > 2.5 * np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1)
    is_level = np.abs(skews) < _NEARLY_LEVEL
    rough = _usual_skew(skews, lengths)
    if abs(rough) > 2 * _NEARLY_LEVEL and (is_long & is_level).sum() > max(2, is_long.sum() / 4):
        quads, lengths = quads[is_level], lengths[is_level]
        rough = _usual_skew(skews[is_level], lengths)
    height = max(1.0, float(np.median(np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1))))
    if len(quads) < 6 or np.sort(lengths)[-3] > 16 * height:
        return rough
    centres = quads.mean(axis=1)

    def alignment(offset: float) -> float:
        angle = rotation + rough + offset
        heights = np.sort(centres @ [-math.sin(angle), math.cos(angle)]) / height
        steps = np.concatenate([heights[apart:] - heights[:-apart] for apart in (1, 2, 3)])
        return float(np.exp(-((steps / 0.15) ** 2)).sum() - abs(offset) * 60)

    return rough + float(max(np.radians(np.linspace(-1.5, 1.5, 61)), key=alignment))


def _usual_skew(skews: Array, lengths: Array) -> float:
    """The median, in which long lines count the most."""
    order = np.argsort(skews)
    weights = np.cumsum(lengths[order] ** 2)
    return float(skews[order][np.searchsorted(weights, weights[-1] / 2)])
