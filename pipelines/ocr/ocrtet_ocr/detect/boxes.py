"""The detector's probability map to rectangles around lines."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_client import Options
from ocrtet_ocr.geometry import NO_QUADS, directions, rectangle, rotation, weighted_median

_LEAST_CORE = 2  # pixels
_WORD = 5  # the length of a typical word's core, in thicknesses
_ELONGATED = 2.5
"""A shape this many times longer than thick has a direction that can be trusted."""


def find_quads(text: Array, options: Options) -> Array:
    """Quads [N, 4, 2] in the map's pixels, each with its top edge within 45° of horizontal."""
    inked = (text > options.detect_threshold * 255).view(np.uint8)
    mask = cv2.dilate(inked, np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cores = [
        contour[:, 0].astype(np.float32)
        for contour in with_progress(contours)
        # Holes run the other way round. They are listed so that text inside a frame is, too.
        if cv2.contourArea(contour, oriented=True) <= -(_LEAST_CORE**2)
        and _mean_inside(text, contour) >= options.box_threshold * 255
    ]
    if not cores:
        return NO_QUADS
    quads = [
        _grown_rectangle(core, angle, options.unclip_ratio)
        for core, angle in with_progress(zip(cores, _angles(cores), strict=True))
    ]
    return np.array(quads, np.float32)


def _mean_inside(text: Array, contour: Array) -> float:
    left, top, width, height = cv2.boundingRect(contour)
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [contour], [1], offset=(-left, -top))
    return float(cv2.mean(text[top : top + height, left : left + width], inside)[0])


def _angles(cores: list[Array]) -> Array:
    """Each core's skew. A blob of a character or two takes that of the page's longer lines."""
    rectangles = [cv2.minAreaRect(core) for core in cores]
    skews = directions(np.array([cv2.boxPoints(found) for found in rectangles]))
    skews = (skews + np.pi / 4) % (np.pi / 2) - np.pi / 4
    short, long = np.sort([found[1] for found in rectangles], axis=1).T
    trusted = long >= _ELONGATED * short
    skew = weighted_median(skews[trusted], long[trusted]) if trusted.any() else 0.0
    return np.where(trusted, skews, skew)


def _grown_rectangle(core: Array, angle: float, unclip_ratio: float) -> Array:
    """The detector marks a shrunken core; grow it back as the DB paper does."""
    turn = rotation(angle)
    deskewed = core @ turn
    low, high = deskewed.min(axis=0), deskewed.max(axis=0)
    width, height = high - low
    length = max(width, height)
    # Its mean thickness, since the rectangle around a bent line is much thicker than the line.
    thickness = min(width, height, 1.1 * cv2.contourArea(core) / length)
    # By the paper's rule a long line gets a wider margin, which only takes in its neighbours.
    extents = np.array([length, min(length, _WORD * thickness)])[:: 1 if width >= height else -1]
    margins = unclip_ratio * extents * thickness / (2 * (extents + thickness))
    return np.asarray(rectangle(*(low - margins), *(high + margins)) @ turn.T)
