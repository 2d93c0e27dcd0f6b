"""Find the lines of a page, each at a scale that suits its size.

A first look at a modest scale shows how large the text is. Text that was too small for it gets a
closer look, and text so large that it fell apart gets one from further away.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from ocrtet import Array, Network
from ocrtet_client import ImageTooLarge, Options
from ocrtet_ocr.boxes import find_quads
from ocrtet_ocr.effort import EFFORTS, Effort
from ocrtet_ocr.gears import TILE_STEP
from ocrtet_ocr.geometry import (
    NO_QUADS,
    contains,
    heights,
    lengths,
    rectangle,
    thicknesses,
    weighted_median,
)
from ocrtet_ocr.merging import LARGE_TEXT, join_overlapping, merge_looks, without_fragments
from ocrtet_ocr.small_print import unexplained_print
from ocrtet_ocr.tiles import border_colour, is_blank, text_map

_LEAST_SCALE, _MOST_SCALE = 0.25, 2.0
_MOST_PIXELS = 160_000_000  # that one look may take in
_HIDING_SCALE = 0.6  # below this, legible print can shrink out of the detector's sight
_SPARSE = 0.05  # of a page's area
_TIGHT_CROP = 320  # an image with a side this short may have text right up to its edges
_MARGIN = 16


def detect_lines(page: Array, detector: Network, options: Options) -> Array:
    """Quads [N, 4, 2], each with its top edge within 45 degrees of level."""
    height, width = page.shape[:2]
    if options.mode == "recognize":
        return rectangle(0, 0, width, height)[None]
    if options.detect_scale:
        if height * width * options.detect_scale**2 > _MOST_PIXELS:
            raise ImageTooLarge(
                f"{width}x{height} at detect_scale={options.detect_scale:g} is over "
                f"{_MOST_PIXELS:,} pixels; choose a smaller scale."
            )
        return _look(page, options.detect_scale, detector, options)
    effort = EFFORTS[options.quality]
    scale = _first_scale(height, width, effort)
    quads = _look(page, scale, detector, options)
    if not len(quads):
        return NO_QUADS if is_blank(page) else _search(page, scale, detector, options)
    largest = thicknesses(quads).max()
    quads = _with_small_text(page, quads, scale, detector, options)
    if largest * scale > 1.5 * LARGE_TEXT:
        distant = _look(page, 0.6 * LARGE_TEXT / largest, detector, options)
        quads = merge_looks(distant[thicknesses(distant) * scale > LARGE_TEXT], quads, scale)
    return join_overlapping(without_fragments(quads))


def _first_scale(height: int, width: int, effort: Effort) -> float:
    # The short side sets the scale, so that a long receipt or screenshot keeps its detail.
    short, long = sorted((height, width))
    scale = float(np.clip(effort.first_side / short, _LEAST_SCALE, 1))
    if long * scale < 4 * TILE_STEP:
        return scale
    return round(long * scale / TILE_STEP) * TILE_STEP / long  # fill the tile


def _search(page: Array, scale: float, detector: Network, options: Options) -> Array:
    """Nothing showed at first sight, so any text is very large or very small."""
    small = _with_small_text(page, NO_QUADS, scale, detector, options)
    if len(small):
        return small
    distant = _look(page, scale / 3, detector, options)
    if len(distant):
        return _with_small_text(page, distant, scale, detector, options)
    return _look(page, _affordable(page, 2 * scale), detector, options)


def _with_small_text(
    page: Array, quads: Array, scale: float, detector: Network, options: Options
) -> Array:
    effort = EFFORTS[options.quality]
    signs = np.concatenate([quads, _unseen(page, quads, scale)])
    if not len(signs):
        return quads
    sizes = thicknesses(signs)
    letters = np.maximum(lengths(signs), heights(signs)) / sizes
    small = sizes * scale < effort.small_text
    if letters[small].sum() >= min(effort.small_letters, letters.sum() / 4):
        wanted = effort.wanted_text / weighted_median(sizes[small], letters[small])
    elif scale <= _HIDING_SCALE and np.ptp(signs, axis=(0, 1)).prod() < _SPARSE * page[..., 0].size:
        # From afar a few small lines can pass for one large one, and here a check is cheap.
        small, wanted = np.ones_like(small), 2 * scale
    else:
        return quads
    left, top, right, bottom = _region(signs, small, page.shape[1], page.shape[0])
    region = page[top:bottom, left:right]
    closer = _affordable(region, wanted)
    if not region.size or closer < 1.2 * scale:
        return quads
    inside = contains(rectangle(left, top, right, bottom), quads.mean(axis=1))
    found = _look(region, closer, detector, options) + np.array([left, top], np.float32)
    return np.concatenate([quads[~inside], merge_looks(quads[inside], found, closer)])


def _unseen(page: Array, quads: Array, scale: float) -> Array:
    if scale > _HIDING_SCALE:
        return NO_QUADS
    zoom = min(1.0, 2 * scale)
    size = round(page.shape[1] * zoom), round(page.shape[0] * zoom)
    return unexplained_print(_resized(page, size), quads * zoom) / zoom


def _affordable(image: Array, scale: float) -> float:
    return min(scale, _MOST_SCALE, math.sqrt(_MOST_PIXELS / 4 / max(1, image.size // 3)))


def _region(quads: Array, chosen: Array, width: int, height: int) -> list[int]:
    """A rectangle around the chosen quads, grown until it cuts through no other."""
    lows, highs = quads.min(axis=1), quads.max(axis=1)
    # Text at the edge of sight is only partly found, so take in its surroundings.
    reach = 6 * np.median(thicknesses(quads[chosen]))
    low, high = lows[chosen].min(axis=0) - reach, highs[chosen].max(axis=0) + reach
    while True:
        touched = ((lows < high) & (highs > low)).all(axis=1)
        grown = (
            np.minimum(low, lows[touched].min(axis=0)),
            np.maximum(high, highs[touched].max(axis=0)),
        )
        if np.array_equal(grown, (low, high)):
            corners = np.clip([low - _MARGIN, high + _MARGIN], 0, (width, height))
            return [int(value) for value in corners.flat]
        low, high = grown


def _look(page: Array, scale: float, detector: Network, options: Options) -> Array:
    height, width = page.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = _resized(page, size)
    margin = _MARGIN if min(size) < _TIGHT_CROP else 0
    if margin:
        colour = border_colour(image)
        image = cv2.copyMakeBorder(
            image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=colour
        )
    quads = find_quads(text_map(image, detector), options)
    return np.asarray((quads - margin) * np.divide((width, height), size), np.float32)


def _resized(image: Array, size: tuple[int, int]) -> Array:
    # Halving averages every pixel, like INTER_AREA at any ratio, and is ten times faster.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    enlarging = size[0] > 1.1 * image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if enlarging else cv2.INTER_LINEAR)
