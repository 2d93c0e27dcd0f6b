"""Find the areas that OCR must read: those that still have ink once embedded text is erased."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet.tensors import Array
from ocrtet_document.boxes import Bounds

_DPI = 100  # the page is searched at this resolution, and these lengths are in its pixels
_RULE = 60  # a straight edge this long is no part of a letter
_SPECK = 6  # a mark that is no larger is dirt
_MARGIN = 16
_APART = 100  # areas that are closer are merged
_CONTRAST = 24  # grey levels
_MAX_AREAS = 3


def inked_areas(erased: Array, dpi: int) -> list[Bounds]:
    """Bands of the page, from the top. Ruling lines, shading and bullets do not count."""
    height, width = erased.shape[:2]
    zoom = min(1, _DPI / dpi)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    grey = cv2.resize(cv2.cvtColor(erased, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    bands: list[list[int]] = []
    for left, top, right, bottom in sorted(_marks(grey), key=lambda box: box[1]):
        if bands and (top < bands[-1][3] + _APART or len(bands) == _MAX_AREAS):
            last = bands[-1]
            last[:] = min(last[0], left), last[1], max(last[2], right), max(last[3], bottom)
        else:
            bands.append([left, top, right, bottom])
    grown = (np.array(bands).reshape(-1, 4) + np.array([-1, -1, 1, 1]) * _MARGIN) / zoom
    areas = grown.round().clip(0, (width, height, width, height)).astype(int).tolist()
    if sum((r - x) * (b - y) for x, y, r, b in areas) > 0.6 * width * height:
        return [Bounds(0, 0, width, height)]  # so a scan reads the same with or without other text
    return list(map(Bounds._make, areas))


def _marks(grey: Array) -> list[Bounds]:
    square = np.ones((3, 3), np.uint8)
    edges = (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square) > _CONTRAST).view(np.uint8)
    horizontal, vertical = (
        cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for shape in ((1, _RULE + 1), (_RULE + 1, 1))
    )
    # Small print and photographs have long runs of edges too, but only a ruling line is thin.
    straight = cv2.max(horizontal, vertical)
    thick = cv2.morphologyEx(straight, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    rules = cv2.dilate(cv2.subtract(straight, thick), square)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(cv2.subtract(edges, rules))
    marks = []
    for x, y, across, down, _ in boxes[1:][boxes[1:, 2:4].min(axis=1) >= 3].tolist():
        around = np.s_[max(0, y - 2) : y + down + 2, max(0, x - 2) : x + across + 2]
        if max(across, down) <= _SPECK or down < 5:
            continue
        if min(across, down) <= _SPECK + 2 and rules[around].any():
            continue  # the short side of a cell, or a corner
        if not _is_bullet(grey[y : y + down, x : x + across]):
            marks.append(Bounds(x, y, x + across, y + down))
    return marks


def _is_bullet(mark: Array) -> bool:
    """Whether it is a small, filled disc or square."""
    if not (min(mark.shape) > 4 and max(mark.shape) < min(15, 1.3 * min(mark.shape))):
        return False
    return bool(np.ptp(mark[2:-2, 2:-2][1:-1]) < 40) if min(mark.shape) > 6 else True
