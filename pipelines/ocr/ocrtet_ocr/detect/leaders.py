"""Cut dot leaders out of the boxes.

They are no text, yet they make the longest boxes on a contents page, read as well upside down, and
take the page number with them.
"""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.detect.ink import Ink, components, painted
from ocrtet_ocr.geometry import heights, lengths, slice_quad
from ocrtet_ocr.pixels import sampled

_DOT = 0.42  # of the height of the page's letters
# In heights of a line's box.
_WIDEST_STEP = 0.7
_SHORTEST = 2.5
_ROWS = 16  # to which a box is scaled, to find the leaders in it


def without_leaders(ink: Ink, quads: Array) -> Array:
    leaders = _leaders(ink)
    if not leaders.any():
        return quads
    text = (ink.faint_marks > cv2.dilate(leaders, ink.kernel(0.3, 0.1))).view(np.uint8)
    parts = [
        part for quad in with_progress(quads * ink.zoom) for part in _parts(quad, leaders, text)
    ]
    return np.array(parts, np.float32).reshape(-1, 4, 2) / np.float32(ink.zoom)


def _leaders(ink: Ink) -> Array:
    """A mask of long rows of dots."""
    # Closing first makes whole letters of dot-matrix print.
    found = components(cv2.morphologyEx(ink.faint_marks, cv2.MORPH_CLOSE, ink.kernel(0.2, 0)))
    left, top, width, height = found.T
    letters = (ink.boxed[top + height // 2, left + width // 2] > 0) & (height > 0.3 * ink.height)
    letters &= height < ink.height
    if not letters.any():
        return np.zeros_like(ink.faint_marks)
    usual = np.median(height[letters])
    dots: Array = painted(found[height <= _DOT * usual], ink.faint_marks) & ink.faint_marks
    rows = cv2.morphologyEx(dots, cv2.MORPH_CLOSE, ink.kernel(0, _WIDEST_STEP))
    rows = cv2.dilate(rows, ink.kernel(0.1, 0))
    return cv2.morphologyEx(rows, cv2.MORPH_OPEN, ink.kernel(0, _SHORTEST))


def _parts(quad: Array, leaders: Array, text: Array) -> list[Array]:
    """What remains of a quad without the parts that hold leaders and nothing else."""
    width = max(1, round(_ROWS * float(lengths(quad)) / max(1, float(heights(quad)))))
    dotted = sampled(leaders, quad, width, _ROWS)[3:-1].any(axis=0)
    if not dotted.any():
        return [quad]
    inked = sampled(text, quad, width, _ROWS)[2:-2].sum(axis=0) > 1
    edges = np.flatnonzero(np.diff(inked, prepend=True, append=True)).reshape(-1, 2)
    cuts = [
        (start, end)
        for start, end in edges.tolist()
        if dotted[start:end].sum() >= (_ROWS / 8 if start == 0 or end == width else 1.5 * _ROWS)
    ]
    margin = _ROWS / 10
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), width]
    return [
        slice_quad(quad, max(0, start - margin) / width, min(width, end + margin) / width)
        for start, end in zip(starts, ends, strict=True)
        if end > start
    ]
