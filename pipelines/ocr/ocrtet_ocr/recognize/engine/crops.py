"""Cut a quad out of a page."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import heights, rectangle
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.pixels import border_colour

_LONGEST_SIDE = 30_000  # OpenCV's warps take no source past 32,767


def crop_line(
    page: Array, quad: Array, width: int, height: int = LINE_HEIGHT, soften: bool = True
) -> Array:
    """uint8 [height, width, 3], horizontal and upright. Outside the page it is background."""
    limits = np.array(page.shape[1::-1])
    low = np.clip(np.floor(quad.min(axis=0)).astype(int) - 2, 0, limits - 1)
    high = np.clip(np.ceil(quad.max(axis=0)).astype(int) + 2, low + 1, limits)
    patch, corners = page[low[1] : high[1], low[0] : high[0]], quad - low
    # A warp only samples, so large text is averaged down first.
    shrink = max(float(heights(quad)) / height, (high - low).max() / _LONGEST_SIDE * 2)
    if shrink > 1.5:
        size = np.maximum(1, np.round((high - low) / shrink)).astype(int)
        patch = cv2.resize(patch, size.tolist(), interpolation=cv2.INTER_AREA)
        corners = corners * size / (high - low)
    # Repeating the edge of a tight crop would smear its ink into the margin.
    overhangs = quad.min() < -1 or bool((quad > limits + 1).any())
    target = rectangle(0, 0, width, height)
    # OpenCV counts from pixel centres, and quads from pixel edges.
    matrix = cv2.getPerspectiveTransform(target - 0.5, (corners - 0.5).astype(np.float32))
    line = cv2.warpPerspective(
        patch,
        matrix,
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_CONSTANT if overhangs else cv2.BORDER_REPLICATE,
        borderValue=border_colour(patch) if overhangs else [0],
    )
    if not soften or shrink < 0.6 or height < LINE_HEIGHT:
        return line
    # On the hard edges of a sharp or bilevel scan, the recogniser sees stems as extra letters.
    return cv2.GaussianBlur(line, (0, 0), 0.7, sigmaY=1.0)


def paper_gaps(line: Array) -> Array:
    """For each of the recogniser's columns, the width in columns of the gap centred in it."""
    band = cv2.extractChannel(line[len(line) // 6 : -len(line) // 6], 1)
    contrast = band.max(axis=0) - band.min(axis=0)
    blank = contrast < 0.4 * contrast.max()
    fenced = np.concatenate([[False], blank, [False]])
    starts, ends = np.flatnonzero(fenced[1:] != fenced[:-1]).reshape(-1, 2).T
    gaps = np.zeros(-(-line.shape[1] // COLUMN_WIDTH), np.float32)
    np.maximum.at(gaps, (starts + ends - 1) // (2 * COLUMN_WIDTH), (ends - starts) / COLUMN_WIDTH)
    return gaps
