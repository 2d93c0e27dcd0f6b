"""Small squares and circles in a picture, and whether something is drawn in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ocrtet.tensors import Array

_SIDES = 0.42, 2.6  # in line heights, the shortest and the longest
_MAX_STROKES = 20_000
_MARKED = 0.045
_COLOUR_DIFFERENCE = 45  # of 255, which lets the pale blue of a PDF's fields pass


class Square(NamedTuple):
    """In pixels, with the outer edges of its strokes."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def side(self) -> float:
        return (self.right - self.left + self.bottom - self.top) / 2

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def grown(self, by: float) -> Square:
        step = round(by)
        return Square(self.left - step, self.top - step, self.right + step, self.bottom + step)


class Ink:
    def __init__(self, image: Array, line_height: float, words: Iterable[Square]) -> None:
        """Nothing is looked for in `words`, which saves most of the time."""
        self._image = image
        grey = self._grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        block = 2 * round(1.5 * line_height) + 1
        self.mask = cv2.adaptiveThreshold(
            grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, block, 24
        )
        self._unread = self.mask.copy()
        for left, top, right, bottom in words:
            self._unread[max(0, top) : max(0, bottom), max(0, left) : max(0, right)] = 0
        self._shortest, self._longest = (round(x * line_height) for x in _SIDES)

    def patch(self, area: Square) -> Array:
        left, top, right, bottom = (max(0, edge) for edge in area)
        return self.mask[top:bottom, left:right]

    def squares(self) -> Iterator[tuple[Square, float]]:
        """Each with how whole its weakest side is, from 0 to 1. A tick may cross the top."""
        run = np.ones((1, max(3, self._shortest - 2) | 1), np.uint8)
        strokes = cv2.morphologyEx(self._unread, cv2.MORPH_OPEN, run)
        outlines = cv2.findContours(strokes, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        stats = np.array(sorted(map(cv2.boundingRect, outlines), key=lambda x: x[1]), int).reshape(
            -1, 4
        )
        fits = (stats[:, 2] >= self._shortest - 2) & (stats[:, 2] <= self._longest)
        flat = stats[fits & (stats[:, 3] <= 0.45 * stats[:, 2])][:_MAX_STROKES, :4]
        x, y, width, height = flat.T
        for n in range(len(flat)):
            first, last = np.searchsorted(y, y[n] + width[n] * np.array([0.5, 1.4]))
            slack = 0.22 * width[n] + 1
            is_under = (abs(x[first:last] - x[n]) < slack) & (
                abs(width[first:last] - width[n]) < 1.5 * slack
            )
            for m in first + np.flatnonzero(is_under)[-1:]:
                right = max(x[n] + width[n], x[m] + width[m])
                square = Square(*map(int, (min(x[n], x[m]), y[n], right, y[m] + height[m])))
                if wholeness := self._wholeness(square):
                    yield square, wholeness

    def like(self, model: Square, near: Sequence[Square]) -> Iterator[Square]:
        """Squares of one size in the rows and columns of others, even if a cross blots them."""
        width, height = model.right - model.left, model.bottom - model.top
        edge = max(2, round(0.2 * model.side))
        ring = np.ones((height, width), np.float32)
        ring[edge:-edge, edge:-edge] = 0
        own = self.patch(model) * ring
        reach, (rows, columns) = round(0.4 * model.side), self.mask.shape
        bands = {Square(0, x.top - reach, columns, x.bottom + reach) for x in near}
        bands |= {Square(x.left - reach, 0, x.right + reach, rows) for x in near}
        for band in bands:
            patch = cv2.dilate(self.patch(band), np.ones((2, 2), np.uint8)).astype(np.float32)
            if patch.shape[0] <= height or patch.shape[1] <= width or not own.any():
                continue
            covered = cv2.matchTemplate(patch, own, cv2.TM_CCORR) / own.sum()
            is_peak = covered == cv2.dilate(covered, np.ones((height, width), np.uint8))
            for y, x in np.argwhere(is_peak & (covered > 0.86))[:200]:
                left, top = int(x) + max(0, band.left), int(y) + max(0, band.top)
                square = Square(left, top, left + width, top + height)
                if self._is_apart(square, 0.3):
                    yield square

    def circles(self) -> Iterator[Square]:
        contours, hierarchy = cv2.findContours(
            self._unread, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
        )
        for contour, (_, _, child, parent) in zip(
            contours, hierarchy[0] if contours else [], strict=True
        ):
            if parent < 0 <= child:
                x, y, width, height = cv2.boundingRect(contour)
                if (
                    1.2 * self._shortest < width < 0.7 * self._longest
                    and abs(width - height) < 0.1 * width + 1
                ):
                    radius = cv2.minEnclosingCircle(contour)[1]
                    # The outline of a small circle loses half a pixel all round.
                    if cv2.contourArea(contour) > 0.9 * np.pi * (radius - 0.5) ** 2:
                        yield Square(x, y, x + width, y + height)

    def marked_share(self, square: Square) -> float:
        """The ink inside it or across its sides that is not its own outline, against its area."""
        area = square.grown(0.4 * square.side)._replace(right=square.right)  # its label is there
        left, top, right, bottom = (max(0, edge) for edge in area)
        grey = self._grey[top:bottom, left:right]
        own = np.s_[
            square.top - top : square.bottom - top, square.left - left : square.right - left
        ]
        if not grey[own].size:
            return 0
        # Blur fattens the mask's strokes, so this takes only what is nearly as dark as they are.
        dark = np.percentile(grey[own], 10)
        ink = (grey < dark + 0.6 * (grey.max() - dark)).astype(np.uint8)
        labels = cv2.connectedComponents(ink)[1]
        ink *= np.isin(labels, labels[own])
        inside = ink[own].copy()
        ink[max(0, own[0].start - 2) : own[0].stop + 2, max(0, own[1].start - 2) :] = 0
        ink[ink.mean(axis=1) > 0.8] = 0  # a rule that it stands on
        ink[:, : own[1].start] *= int(
            ink[:, 0].sum() < 0.3 * square.side
        )  # a letter that touches it
        longest = max(1, round(0.25 * square.side))
        for _ in range(4):
            strokes = np.flatnonzero(inside[:longest].sum(axis=1) > 0.5 * inside.shape[1])
            inside = np.rot90(inside[max(strokes, default=0) + 2 + int(0.04 * square.side) :])
        return float(
            (inside.sum() + 0.7 * ink.sum()) / max(1.5 * inside.size, 0.4 * square.side**2)
        )

    def is_coloured(self, square: Square) -> bool:
        """Whether its inside differs from the paper all over, as in the key to a chart."""
        inside, around = (
            self._image[max(0, x.top) : x.bottom, max(0, x.left) : x.right].reshape(-1, 3)
            for x in (square.grown(-0.22 * square.side), square.grown(0.3 * square.side))
        )
        difference = np.percentile(around, 85, axis=0) - np.percentile(inside, 85, axis=0)
        return bool(difference.max() > _COLOUR_DIFFERENCE)

    def is_marked(self, square: Square) -> bool:
        return self.marked_share(square) > _MARKED

    def has_a_dot(self, circle: Square) -> bool:
        return bool(self.patch(circle.grown(-0.3 * circle.side)).mean() > 0.5)

    def _wholeness(self, square: Square) -> float:
        """0 unless it stands apart and has sharp corners, which O and D lack."""
        patch, edge = self.patch(square), max(2, round(0.17 * square.side))
        if not 0.68 <= patch.shape[0] / patch.shape[1] <= 1.3:
            return 0
        weaker, stronger = sorted(x.any(axis=1).mean() for x in (patch[:, :edge], patch[:, -edge:]))
        tip = max(2, round(0.11 * square.side))
        ends = slice(0, tip), slice(-tip, None)
        corners = sum(patch[rows, columns].any() for rows in ends for columns in ends)
        is_square = stronger > 0.85 and corners >= (4 if weaker > 0.8 else 2)
        return max(0.01, weaker) if is_square and self._is_apart(square, 0.2) else 0

    def _is_apart(self, square: Square, most: float) -> bool:
        """Whether little ink lies just around it, and no rule of a table runs on from it."""
        inner, outer = (
            square.grown(max(least, share * square.side)) for least, share in ((1, 0.08), (3, 0.28))
        )
        around = self.patch(outer)
        ring = around.size - self.patch(inner).size
        if (
            min(outer) < 0
            or not ring
            or (int(around.sum()) - int(self.patch(inner).sum())) / ring > most
        ):
            return False
        return not any(
            line.any(axis=1).mean() == 1
            for line in (
                self.patch(Square(x - 2, square.top - far, x + 3, square.bottom + far))
                for far in [round(0.5 * square.side)]
                for x in (square.left + 1, square.right - 1)
            )
            if line.size
        )
