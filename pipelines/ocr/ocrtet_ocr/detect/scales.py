"""The scales at which a page is shown to the detector."""

from __future__ import annotations

import math

import numpy as np

from ocrtet import Array
from ocrtet_ocr.detect.small_print import unexplained_print
from ocrtet_ocr.geometry import NO_QUADS, heights, lengths, thicknesses, weighted_median
from ocrtet_ocr.networks.gears import TILE_STEP
from ocrtet_ocr.pixels import resized
from ocrtet_ocr.quality import QualityPreset

MOST_PIXELS = 160_000_000
"""That one detection pass may take in."""
MARGIN = 16

_LEAST_SCALE, _MOST_SCALE = 0.25, 2.0
_HIDING_SCALE = 0.6  # below this, legible print can become too small for the detector
_SPARSE = 0.05  # of a page's area


def first_scale(height: int, width: int, preset: QualityPreset) -> float:
    # The short side sets the scale, so that a long receipt or screenshot keeps its detail.
    short, long = sorted((height, width))
    scale = float(np.clip(preset.first_side / short, _LEAST_SCALE, 1))
    if long * scale < 4 * TILE_STEP:
        return scale
    return round(long * scale / TILE_STEP) * TILE_STEP / long  # fill the tile


def capped_scale(image: Array, scale: float) -> float:
    """No larger than helps the detector, or than memory allows."""
    return min(scale, _MOST_SCALE, math.sqrt(MOST_PIXELS / 4 / max(1, image.size // 3)))


def small_text_region(
    page: Array, quads: Array, scale: float, preset: QualityPreset
) -> tuple[list[int], float] | None:
    """The left, top, right and bottom of text that was too small at `scale`, and a better scale."""
    signs = np.concatenate([quads, _undetected(page, quads, scale)])
    if not len(signs):
        return None
    sizes = thicknesses(signs)
    letters = np.maximum(lengths(signs), heights(signs)) / sizes
    small = sizes * scale < preset.small_text
    if letters[small].sum() >= min(preset.small_letters, letters.sum() / 4):
        wanted = preset.wanted_text / weighted_median(sizes[small], letters[small])
    elif scale <= _HIDING_SCALE and np.ptp(signs, axis=(0, 1)).prod() < _SPARSE * page[..., 0].size:
        # At a small scale a few small lines can pass for one large one, and here a check is cheap.
        small, wanted = np.ones_like(small), 2 * scale
    else:
        return None
    left, top, right, bottom = bounds = _bounds(signs, small, page.shape[1], page.shape[0])
    region = page[top:bottom, left:right]
    larger = capped_scale(region, wanted)
    return (bounds, larger) if region.size and larger >= 1.2 * scale else None


def _undetected(page: Array, quads: Array, scale: float) -> Array:
    if scale > _HIDING_SCALE:
        return NO_QUADS
    zoom = min(1.0, 2 * scale)
    size = round(page.shape[1] * zoom), round(page.shape[0] * zoom)
    return unexplained_print(resized(page, size), quads * zoom) / zoom


def _bounds(quads: Array, chosen: Array, width: int, height: int) -> list[int]:
    """A rectangle around the chosen quads, grown until it cuts through no other."""
    lows, highs = quads.min(axis=1), quads.max(axis=1)
    # Text that is barely large enough is only partly found, so take in its surroundings.
    reach = 6 * np.median(thicknesses(quads[chosen]))
    low, high = lows[chosen].min(axis=0) - reach, highs[chosen].max(axis=0) + reach
    while True:
        touched = ((lows < high) & (highs > low)).all(axis=1)
        grown = (
            np.minimum(low, lows[touched].min(axis=0)),
            np.maximum(high, highs[touched].max(axis=0)),
        )
        if np.array_equal(grown, (low, high)):
            corners = np.clip([low - MARGIN, high + MARGIN], 0, (width, height))
            return [int(value) for value in corners.flat]
        low, high = grown
