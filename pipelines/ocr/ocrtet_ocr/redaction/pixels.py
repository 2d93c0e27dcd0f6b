"""Find the areas of an image that a step painted over, blurred or excluded from reading.

A step that only enhances the image keeps its strokes, whatever it does to brightness and contrast.
So an area counts as masked if the strokes before and after the step are no longer correlated.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import NO_QUADS, heights, lengths, rectangle, rotated

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_MAX_PIXELS = 9_000_000  # a larger image is scaled down to this for the comparison
_WINDOW = 15  # the side of the square in which strokes are compared, in pixels
# Strokes are lost if they correlate less than this, or keep less than this part of their contrast.
_MIN_CORRELATION, _MIN_CONTRAST_KEPT = 0.7, 0.15
# The contrast of the faintest stroke and of distinct print, as root mean squares in grey levels.
_FAINT, _DISTINCT = 1.0, 9.0
_WHOLE_IMAGE = 0.9  # a step that touches more of the print than this changes the whole image
_MIN_LOSS = 0.2  # a changed patch is masked if it has lost more than this part of its strokes
_SPECK = 6  # an area of at most this many pixels a side cannot hold a character
_MAX_RECTANGLES = 1000


def masked_areas(before: Array, after: Array) -> Array:
    """Compare two RGB images. Return quads in fractions of the width and height."""
    if np.array_equal(before, after):
        return NO_QUADS
    scale = min(1, math.sqrt(_MAX_PIXELS / (before.shape[0] * before.shape[1])))
    size = max(1, round(before.shape[1] * scale)), max(1, round(before.shape[0] * scale))
    before, after = (cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in (before, after))
    changed = (before != after).any(axis=2)
    old, new = _strokes(before), _strokes(after)
    old_variance, new_variance = _local_mean(old * old), _local_mean(new * new)
    covariance = _local_mean(old * new)
    is_lost = covariance <= _MIN_CORRELATION * np.sqrt(old_variance * new_variance)
    is_lost |= covariance < _MIN_CONTRAST_KEPT * old_variance
    is_print = old_variance > _DISTINCT**2
    is_touched = _local_mean(changed) > 0.5 / _WINDOW**2  # at least one pixel of the window
    masked = _dilated(_morphology(is_lost & is_print, cv2.MORPH_OPEN, _WINDOW // 3))
    # A step that changes the whole image may be cleaning the paper, so only distinct print counts.
    # If it changes chosen patches, faint strokes count too, and the patches give exact outlines.
    if not (is_print & ~is_lost).any() or is_touched[is_print].mean() <= _WHOLE_IMAGE:
        patches = _morphology(changed, cv2.MORPH_CLOSE, _WINDOW)
        has_strokes = changed & (np.maximum(old_variance, new_variance) > _FAINT**2)
        masked = (masked & patches) | _masked_patches(patches, has_strokes & is_lost, has_strokes)
    kept_print = (np.abs(old) > _DISTINCT) & ~is_lost & ~_dilated(masked)
    quads = [rectangle(*bounds) for bounds in _covering_rectangles(masked, kept_print)]
    return np.divide(np.reshape(quads, (-1, 4, 2)), size)


def unread_areas(before: Array, after: Array, width: int, height: int) -> Array:
    """Return what the quads `before` cover and those `after` do not, in fractions of the page."""
    kept = {quad.tobytes() for quad in after}
    dropped = [quad for quad in before if quad.tobytes() not in kept]
    if not dropped:
        return NO_QUADS
    covered = np.zeros((height, width), np.uint8)
    for quad in after:
        cv2.fillConvexPoly(covered, np.rint(quad).astype(np.int32), (1,))
    parts = [part for quad in dropped for part in _uncovered_parts(quad, covered)]
    return np.divide(np.reshape(parts, (-1, 4, 2)), (width, height))


def _uncovered_parts(quad: Array, covered: Array) -> Iterator[Array]:
    """Look only along the line's centre, so that a quad that was merely tightened loses nothing."""
    if heights(quad) > lengths(quad):
        quad = rotated(quad, -1)
    length, thickness = float(lengths(quad)), float(heights(quad))
    steps = np.linspace(0, 1, round(length) + 2)[:, None]
    top, bottom = quad[0] + steps * (quad[1] - quad[0]), quad[3] + steps * (quad[2] - quad[3])
    x, y = np.clip((top + bottom) / 2, 0, np.subtract(covered.shape[::-1], 1)).astype(int).T
    edges = np.flatnonzero(np.diff(covered[y, x] == 0, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        if end - start > thickness / 2:
            yield np.array([top[start], top[end - 1], bottom[end - 1], bottom[start]])


def _strokes(image: Array) -> Array:
    """Filter out single-pixel noise and gradual shading, which leaves the strokes."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.subtract(cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 3))


def _local_mean(values: Array) -> Array:
    """Average over each window. The sign is dropped, since an inverted image keeps its strokes."""
    return np.abs(cv2.blur(values.astype(np.float32, copy=False), (_WINDOW, _WINDOW)))


def _morphology(mask: Array, operation: int, side: int) -> Array:
    return cv2.morphologyEx(mask.view(np.uint8), operation, np.ones((side, side), np.uint8)) > 0


def _dilated(mask: Array) -> Array:
    return _morphology(mask, cv2.MORPH_DILATE, _WINDOW + 4)


def _masked_patches(patches: Array, lost: Array, strokes: Array) -> Array:
    """Keep the connected patches that have lost enough of their strokes."""
    count, labels = cv2.connectedComponents(patches.view(np.uint8))
    losses, totals = (np.bincount(labels[x], minlength=count) for x in (lost, strokes))
    is_masked = losses > _MIN_LOSS * totals
    is_masked[0] = False  # the background
    return np.asarray(is_masked[labels])


def _covering_rectangles(masked: Array, kept_print: Array) -> list[Rectangle]:
    """Cover the masked pixels. A rectangle that would also cover print that was kept is halved.

    Otherwise a step that removes a table's frame would have the whole table redacted.
    """
    _, _, patches, _ = cv2.connectedComponentsWithStats(masked.view(np.uint8))
    queue = [(x, y, x + w, y + h) for x, y, w, h, _ in patches[1:].tolist() if max(w, h) > _SPECK]
    if len(queue) > _MAX_RECTANGLES:
        lefts, tops, rights, bottoms = zip(*queue, strict=True)
        queue = [(min(lefts), min(tops), max(rights), max(bottoms))]
    done: list[Rectangle] = []
    while queue:
        left, top, right, bottom = queue.pop(0)
        x, y, width, height = cv2.boundingRect(masked[top:bottom, left:right].view(np.uint8))
        if not width:
            continue
        left, top, right, bottom = left + x, top + y, left + x + width, top + y + height
        is_final = max(width, height) <= _WINDOW or len(done) + len(queue) >= _MAX_RECTANGLES
        if is_final or np.count_nonzero(kept_print[top:bottom, left:right]) < _SPECK**2:
            done.append((left, top, right, bottom))
        elif width > height:
            middle = left + width // 2
            queue += [(left, top, middle, bottom), (middle, top, right, bottom)]
        else:
            middle = top + height // 2
            queue += [(left, top, right, middle), (left, middle, right, bottom)]
    return done
