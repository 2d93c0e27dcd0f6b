"""Find the lines of a page, each at a scale that suits its size.

A first detection pass at a modest scale shows how large the text is. Text that was too small for
it gets a pass at a larger scale, and text so large that it fell into words gets one at a smaller.
"""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array, Network
from ocrtet_client import ImageTooLarge, Options
from ocrtet_ocr.detect import scales
from ocrtet_ocr.detect.boxes import find_quads
from ocrtet_ocr.detect.merging import LARGE_TEXT, join_overlapping, merge_passes, without_fragments
from ocrtet_ocr.detect.tiles import text_map
from ocrtet_ocr.effort import EFFORTS
from ocrtet_ocr.geometry import NO_QUADS, contains, rectangle, thicknesses
from ocrtet_ocr.pixels import border_colour, is_blank, resized

_TIGHT_CROP = 320  # an image with a side this short may have text right up to its edges


def detect_lines(page: Array, detector: Network, options: Options) -> Array:
    """Quads [N, 4, 2], each with its top edge within 45 degrees of level."""
    height, width = page.shape[:2]
    if options.mode == "recognize":
        return rectangle(0, 0, width, height)[None]
    if options.detect_scale:
        if height * width * options.detect_scale**2 > scales.MOST_PIXELS:
            raise ImageTooLarge(
                f"{width}x{height} at detect_scale={options.detect_scale:g} is over "
                f"{scales.MOST_PIXELS:,} pixels; choose a smaller scale."
            )
        return _detect_at(page, options.detect_scale, detector, options)
    scale = scales.first_scale(height, width, EFFORTS[options.quality])
    quads = _detect_at(page, scale, detector, options)
    if not len(quads):
        return NO_QUADS if is_blank(page) else _search(page, scale, detector, options)
    largest = thicknesses(quads).max()
    quads = _with_small_text(page, quads, scale, detector, options)
    if largest * scale > 1.5 * LARGE_TEXT:
        coarse = _detect_at(page, 0.6 * LARGE_TEXT / largest, detector, options)
        quads = merge_passes(coarse[thicknesses(coarse) * scale > LARGE_TEXT], quads, scale)
    return join_overlapping(without_fragments(quads))


def _search(page: Array, scale: float, detector: Network, options: Options) -> Array:
    """The first pass found nothing, so any text is very large or very small."""
    small = _with_small_text(page, NO_QUADS, scale, detector, options)
    if len(small):
        return small
    coarse = _detect_at(page, scale / 3, detector, options)
    if len(coarse):
        return _with_small_text(page, coarse, scale, detector, options)
    return _detect_at(page, scales.capped_scale(page, 2 * scale), detector, options)


def _with_small_text(
    page: Array, quads: Array, scale: float, detector: Network, options: Options
) -> Array:
    wanted = scales.small_text_region(page, quads, scale, EFFORTS[options.quality])
    if not wanted:
        return quads
    (left, top, right, bottom), larger = wanted
    inside = contains(rectangle(left, top, right, bottom), quads.mean(axis=1))
    fine = _detect_at(page[top:bottom, left:right], larger, detector, options)
    fine = fine + np.array([left, top], np.float32)
    return np.concatenate([quads[~inside], merge_passes(quads[inside], fine, larger)])


def _detect_at(page: Array, scale: float, detector: Network, options: Options) -> Array:
    """One detection pass. The quads are in the pixels of `page`."""
    height, width = page.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = resized(page, size)
    margin = scales.MARGIN if min(size) < _TIGHT_CROP else 0
    if margin:
        colour = border_colour(image)
        image = cv2.copyMakeBorder(
            image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=colour
        )
    quads = find_quads(text_map(image, detector), options)
    return np.asarray((quads - margin) * np.divide((width, height), size), np.float32)
