"""Find the strokes that run through a line's letters, as when they are struck out.

Such a stroke is thin, unbroken and nearly straight. Letters stand out above and below it, and
between them it stands alone. An underline has no letters below it, and a dash has none at all.
Lengths are in pixels of the line at `HEIGHT`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import aspects

HEIGHT = 32
MARGIN = 40
"""How far beyond each end of the line a stroke is followed."""

_WIDEST = 30_000  # OpenCV's warps stop at 32,767
_FINEST = 4  # samples for each pixel, along either side
_MIDDLE = slice(8, 25)  # the rows in which a stroke can lie
_LEAST_CONTRAST = 30  # grey levels
_INK = 0.25  # of the darkest ink's contrast. A hairline is much paler than the letters
_UNBROKEN = 0.6  # of the stroke's own contrast
_SHORTEST = 9
_TOO_THICK = 7
_REACH = 4  # how far above and below the stroke there must be paper, where it stands alone
_RISES = np.arange(-12, 13)  # from one end of a stroke to the other


@dataclass(frozen=True, slots=True, eq=False)
class Stroke:
    """Each array has a value for each of its columns."""

    left: int
    rows: Array
    is_alone: Array
    """Whether there is paper right above and below it."""
    above: Array
    """How far the ink that it touches reaches above its edge; `below` is the same downwards."""
    below: Array
    strength: Array
    """Its contrast, as a fraction of its usual one."""

    @property
    def right(self) -> int:
        return self.left + len(self.rows)


class LineImage:
    """A line's ink, with `MARGIN` more columns at each end."""

    def __init__(self, pixels: Array, quad: Array) -> None:
        self.length = int(np.clip(HEIGHT * aspects(quad), 1, _WIDEST // _FINEST))
        self._steps = np.array([(quad[1] - quad[0]) / self.length, (quad[3] - quad[0]) / HEIGHT])
        self._origin = quad[0] - MARGIN * self._steps[0]
        self._contrast = _contrast(self._sampled(pixels))
        darkest = int(self._contrast[_MIDDLE, MARGIN:-MARGIN].max())
        ink = (self._contrast > max(_LEAST_CONTRAST, _INK * darkest)).view(np.uint8)
        dark = (self._contrast > darkest // 2).view(np.uint8)
        self._long = _opened(ink, 1, _SHORTEST)[_MIDDLE]
        self._thin = self._long > _opened(dark, _TOO_THICK, 1)[_MIDDLE]

    def on_page(self, points: Array) -> Array:
        return np.asarray(self._origin + points @ self._steps)

    def column(self, place: Array) -> Array:
        """For places in fractions of the line."""
        return np.asarray(MARGIN + place * self.length)

    def candidates(self) -> Array:
        """[N, 2]: the first and the end column of each run of ink that could hold a stroke."""
        return runs_of(self._long.any(axis=0))

    def strokes(self, left: int, right: int) -> Iterator[Stroke]:
        """The unbroken parts of the two straight lines that best fit a candidate's thin ink.

        The best one may be an underline, or the foot of a letter.
        """
        ys, xs = np.nonzero(self._thin[:, left:right])
        for least in (_SHORTEST / 2, (right - left) / 3):
            if len(np.unique(xs)) < least:
                return
            path, on_path = _fitted(xs, ys + _MIDDLE.start, right - left)
            yield from self._along(path, left, xs[on_path])
            xs, ys = xs[~on_path], ys[~on_path]

    def _along(self, path: Array, left: int, thin: Array) -> Iterator[Stroke]:
        """`thin` are the places on the path at which the ink is thin."""
        right = left + len(path)
        columns = np.arange(left, right)
        near = np.clip(path + np.arange(-1, 2)[:, None], 0, HEIGHT - 1)
        across = self._contrast[near, columns].astype(int)
        # A thin stroke that falls between two rows is shared by them.
        contrast = across[1] + np.maximum(across[0], across[2])
        # The lower quartile, since the letters may be darker than the stroke.
        usual, level = (np.sort(x[thin])[len(thin) // 4] for x in (contrast, across.max(axis=0)))
        parts = [(a, b) for a, b in runs_of(contrast > _UNBROKEN * usual) if b - a >= _SHORTEST]
        if not parts:
            return
        # Measured at half its own contrast, so that blur does not thicken it.
        ink = (self._contrast[:, left:right] > max(_LEAST_CONTRAST, level / 2)).view(np.uint8)
        distance = np.arange(HEIGHT)[:, None] - path
        thickness = np.median((ink * (np.abs(distance) < 4)).sum(axis=0)[thin])
        edge = thickness / 2 + 1
        beside = (np.abs(distance) > edge) & (np.abs(distance) <= edge + _REACH)
        is_alone = ~(beside & (ink > 0)).any(axis=0)
        ink = (self._contrast[:, left:right] > max(_LEAST_CONTRAST, 0.4 * level)).view(np.uint8)
        labels = cv2.connectedComponents(ink)[1]
        touching = (ink > 0) & np.isin(labels, labels[near, columns - left])
        above, below = ((touching * x).max(axis=0) - thickness / 2 for x in (-distance, distance))
        values = path, is_alone, above, below, contrast / max(usual, 1)
        for start, end in parts:
            yield Stroke(left + start, *(x[start:end] for x in values))

    def _sampled(self, pixels: Array) -> Array:
        """Large print is sampled finely and averaged, or a hairline could fall between rows."""
        width, fine = self.length + 2 * MARGIN, math.ceil(math.hypot(*self._steps[1]) / 1.5)
        corners = self.on_page(np.array([(0, 0), (width, 0), (width, HEIGHT), (0, HEIGHT)])).clip(0)
        (left, top), (right, bottom) = (
            corners.min(axis=0).astype(int),
            corners.max(axis=0).astype(int),
        )
        part = pixels[top : bottom + 2, left : right + 2]
        if not part.size or max(part.shape) > _WIDEST:
            return np.zeros((HEIGHT, width), np.uint8)
        fine = min(max(fine, 1), _FINEST)
        steps = self._steps / fine
        matrix = np.column_stack([*steps, self._origin - (left, top) + steps.sum(axis=0) / 2 - 0.5])
        grey = cv2.warpAffine(
            cv2.cvtColor(part, cv2.COLOR_RGB2GRAY),
            matrix,
            (width * fine, HEIGHT * fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(cv2.resize(grey, (width, HEIGHT), interpolation=cv2.INTER_AREA))


def _opened(mask: Array, height: int, width: int) -> Array:
    """Only the parts into which a rectangle of this size fits."""
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((height, width), np.uint8)))


def runs_of(flags: Array) -> Array:
    """[N, 2]: the start and the end of each run of true values."""
    padded = np.concatenate([[False], flags, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def _contrast(grey: Array) -> Array:
    """How far each pixel is from the paper around it, for dark and for light text."""
    levels = np.sort(grey[:, MARGIN:-MARGIN:3], axis=None, kind="stable")
    is_dark = levels.mean() <= levels[len(levels) // 2]  # most of a line is paper
    kind = cv2.MORPH_BLACKHAT if is_dark else cv2.MORPH_TOPHAT
    return np.asarray(cv2.morphologyEx(grey, kind, np.ones((HEIGHT // 2 + 1,) * 2, np.uint8)))


def _fitted(xs: Array, ys: Array, length: int) -> tuple[Array, Array]:
    """The row in each column of the line through the most points, and which points lie on it."""
    rises = _RISES[np.abs(_RISES) <= length / 5]
    offsets = np.rint(ys - rises[:, None] * xs / length).astype(int) + HEIGHT
    bins = offsets + 3 * HEIGHT * np.arange(len(rises))[:, None]
    votes = np.convolve(np.bincount(bins.ravel()), (1, 2, 1), "same")
    rise, offset = divmod(int(votes.argmax()), 3 * HEIGHT)
    on_path = np.abs(offsets[rise] - offset) <= 2
    columns = np.arange(length)
    path = offset - HEIGHT + rises[rise] * columns / length
    # A pen wavers and paper bends, so the path follows the points nearby.
    window = np.ones(min(length, HEIGHT + 1))
    total, count = (
        np.convolve(np.bincount(xs[on_path], weights, length), window, "same")
        for weights in ((ys - path[xs])[on_path], None)
    )
    return np.rint(path + total / np.maximum(count, 1)).astype(int), on_path
