"""Part sheets that touch or overlap, and rejoin one that a fold or a shadow has parted.

Areas are int [H, W], numbered from 1, with 0 for what is in none.
"""

from __future__ import annotations

from itertools import combinations

import cv2
import numpy as np

from ocrtet import Array

# In line heights.
_FOLD = 1.0
_NOTCH = 0.6
_NARROWEST_SHEET = 6
_SHADOW_EDGE = 2

_MOST_NOTCHES = 12
_SHARP = np.cos(np.radians(130))
_SHADE = 20  # grey levels


def joined_across_folds(paper: Array, line_height: float) -> Array:
    """Close a narrow gap in the mask if the outline runs on past both its ends, as past a fold."""
    paper, reach = paper.copy(), np.ones([2 * max(3, round(_FOLD * line_height / 2)) + 1] * 2)
    closed = cv2.morphologyEx(paper, cv2.MORPH_CLOSE, reach)
    for outline in cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if not _notches(outline, line_height):
            cv2.fillPoly(paper, [outline], [1])
    return paper


def cut_at_notches(paper: Array, text: Array, line_height: float) -> Array:
    """Where two sheets overlap, their common outline has a notch at either end of the overlap.

    `paper` and `text` are masks. The result is `paper`, cut from notch to notch clear of the text.
    """
    paper = paper.copy()
    for outline in cv2.findContours(paper, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        notches = _notches(outline, line_height)
        if len(notches) > _MOST_NOTCHES:
            continue  # it is torn or crumpled
        points, used = outline[:, 0], set[int]()
        pairs = sorted(
            combinations(notches, 2), key=lambda x: np.hypot(*(points[x[0]] - points[x[1]]))
        )
        for first, second in pairs:
            halves = np.split(np.roll(points, -first, axis=0), [(second - first) % len(points)])
            narrowest = min(min(cv2.minAreaRect(half)[1]) for half in halves)
            x, y = np.linspace(points[first], points[second], len(points)).round().astype(int).T
            is_free = used.isdisjoint((first, second)) and not text[y, x].any()
            if is_free and narrowest > _NARROWEST_SHEET * line_height:
                cv2.line(paper, points[first].tolist(), points[second].tolist(), [0], 3)
                used |= {first, second}
    return paper


def _notches(outline: Array, line_height: float) -> list[int]:
    """The indices of an outline's sharp inward corners."""
    points, reach = outline[:, 0].astype(float), max(4, round(_NOTCH * line_height))
    before, after = (np.roll(points, shift, axis=0) - points for shift in (reach, -reach))
    cosines = (before * after).sum(axis=1) / np.maximum(1, np.hypot(*before.T) * np.hypot(*after.T))
    cosines[before[:, 0] * after[:, 1] > before[:, 1] * after[:, 0]] = -1  # it turns outwards
    sharp = np.flatnonzero(cosines > _SHARP)
    runs = np.split(sharp, np.flatnonzero(np.diff(sharp) > reach) + 1)
    return [int(run[cosines[run].argmax()]) for run in runs if len(run)]


def joined_across_shadows(sheets: Array, grey: Array, line_height: float) -> Array:
    """Between two sheets lies table. Between light and shade the paper only fades."""
    reach = np.ones([2 * round(_SHADOW_EDGE * line_height) + 1] * 2, np.uint8)
    near = {n: cv2.dilate((sheets == n).view(np.uint8), reach) for n in range(1, sheets.max() + 1)}
    joined, numbers = sheets.copy(), np.arange(sheets.max() + 1)
    for one, other in combinations(near, 2):
        between = np.logical_and(near[one], near[other])
        if not between.any():
            continue
        levels = [grey[between & (sheets == n)] for n in (one, other, 0)]
        if all(map(len, levels)):
            *sides, gap = map(np.median, levels)
            if min(sides) < gap < max(sides) and max(sides) - min(sides) > _SHADE:
                joined[between & (sheets == 0)] = one
                numbers[numbers == numbers[other]] = numbers[one]
    return np.asarray(np.unique(numbers, return_inverse=True)[1][joined])
