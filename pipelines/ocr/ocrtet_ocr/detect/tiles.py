"""Run the detector over an image of any size, through tiles of its gears.

Tiles are joined as probabilities, before any box exists, so a line across a seam is one line.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np

from ocrtet import Array, Network, Shape, run_in_gears
from ocrtet_ocr.pixels import border_colour, is_blank

OVERLAP = 96
_CALL_COST = 160 * 160  # in pixels: what one more call to the network is worth


@dataclass(frozen=True, slots=True)
class Span:
    """A tile on one axis. It begins at `start`, and is used from `first` up to `last`."""

    start: int
    first: int
    last: int


def text_map(image: Array, detector: Network) -> Array:
    """uint8 [H, W]: the probability, from 0 to 255, that a pixel is in the core of a line."""
    height, width = image.shape[:2]
    tile_height, tile_width = cheapest_tile(height, width, detector.gears)
    background = border_colour(image)
    text = np.zeros((height, width), np.uint8)
    for rows, columns in product(spans(height, tile_height), spans(width, tile_width)):
        top, left = rows.start, columns.start
        tile = image[top : top + tile_height, left : left + tile_width]
        if is_blank(tile):
            continue
        below, beside = tile_height - tile.shape[0], tile_width - tile.shape[1]
        tile = cv2.copyMakeBorder(tile, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=background)
        found = run_in_gears(detector, tile[None])[0][0, 0]
        text[rows.first : rows.last, columns.first : columns.last] = found[
            rows.first - top : rows.last - top, columns.first - left : columns.last - left
        ]
    return text


def cheapest_tile(height: int, width: int, gears: Sequence[Shape]) -> tuple[int, int]:
    def cost(tile: tuple[int, int]) -> int:
        return _count(height, tile[0]) * _count(width, tile[1]) * (tile[0] * tile[1] + _CALL_COST)

    return min(((gear[1], gear[2]) for gear in gears), key=cost)


def spans(length: int, side: int) -> list[Span]:
    """Evenly spread tiles, each used up to the middle of its overlap with the next."""
    starts = np.linspace(0, max(0, length - side), _count(length, side)).astype(int).tolist()
    seams = [0, *((start + side + following) // 2 for start, following in pairwise(starts)), length]
    return [Span(start, *seam) for start, seam in zip(starts, pairwise(seams), strict=True)]


def _count(length: int, side: int) -> int:
    return max(1, math.ceil((length - OVERLAP) / (side - OVERLAP)))
