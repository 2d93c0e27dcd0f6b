"""The flattened picture of a curled sheet. `curl.py` maps points, and so needs no OpenCV."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.photos.curl import Curl
from ocrtet_ocr.pixels import border_colour

_LONGEST_SIDE = 32_000  # OpenCV warps nothing longer
_MOST_GROWTH = 4  # of the pixels; a long, narrow page grows enormously when it is turned
_BAND = 256  # rows of pixels that are flattened at once, to bound the memory


def can_flatten(page: Array, curl: Curl) -> bool:
    width, height = curl.size
    is_short = max(width, height, *page.shape) < _LONGEST_SIDE
    return is_short and width * height < _MOST_GROWTH * max(page[..., 0].size, 1000 * 1000)


def flattened(page: Array, curl: Curl) -> Array:
    """The curl's area with level rows. What lies outside the page is background."""
    xs, rows = curl.mesh
    width, height = (max(1, round(side)) for side in curl.size)
    x = xs[0] + np.arange(width) + 0.5
    levels = (np.arange(height) + 0.5) * (len(rows) - 1) / curl.size[1]
    wide = np.array([np.interp(x, xs, row) for row in rows], np.float32)
    inverse, background = np.linalg.inv(curl.frame), border_colour(page)
    flat = np.empty((height, width, 3), np.uint8)
    for top in with_progress(range(0, height, _BAND)):
        row = levels[top : top + _BAND].astype(int).clip(0, len(rows) - 2)
        between = (levels[top : top + _BAND] - row).astype(np.float32)[:, None]
        places = np.empty((len(row), width, 2), np.float32)
        places[..., 0], places[..., 1] = x, wide[row] + (wide[row + 1] - wide[row]) * between
        # OpenCV counts from pixel centres, and quads from pixel edges.
        sources = cv2.perspectiveTransform(places, inverse) - np.float32(0.5)
        flat[top : top + _BAND] = cv2.remap(
            page, sources, np.empty(0), cv2.INTER_CUBIC, borderValue=background
        )
    return cv2.transpose(flat) if curl.is_sideways else flat
