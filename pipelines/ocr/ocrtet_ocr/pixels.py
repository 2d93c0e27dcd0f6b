"""Small operations on RGB images that several stages share."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array


def border_colour(image: Array) -> list[int]:
    """The median colour along the edges: padding in it looks like more margin."""
    edges = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    return [int(level) for level in np.median(edges, axis=0)]


def is_blank(image: Array) -> bool:
    """Whether the image is one colour, give or take compression noise."""
    lowest, highest = image.min(axis=0).min(axis=0), image.max(axis=0).max(axis=0)
    return bool((highest - lowest < 8).all())


def quantiles(grey: Array, *fractions: float, mask: Array | None = None) -> list[int]:
    """Levels of a uint8 image, from its histogram. That is many times faster than sorting it."""
    counts = cv2.calcHist([grey], [0], mask, [256], [0, 256]).ravel().cumsum()
    return [int(counts.searchsorted(fraction * counts[-1])) for fraction in fractions]


def resized(image: Array, size: tuple[int, int]) -> Array:
    """`size` is the width and the height."""
    # Halving averages every pixel, like INTER_AREA at any ratio, and is ten times faster.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    enlarging = size[0] > 1.1 * image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if enlarging else cv2.INTER_LINEAR)


def sampled(image: Array, quad: Array, width: int, height: int) -> Array:
    """The nearest pixel to each point of a grid over a quad, [height, width] and any channels."""
    along, across = ((np.arange(count) + 0.5) / count for count in (width, height))
    points = (
        quad[0] + along[:, None] * (quad[1] - quad[0]) + across[:, None, None] * (quad[3] - quad[0])
    )
    x, y = (points[..., axis].astype(int).clip(0, image.shape[1 - axis] - 1) for axis in (0, 1))
    return np.asarray(image[y, x])
