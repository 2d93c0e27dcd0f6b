"""A line's ink, against which its reading is checked.

Places along a line are fractions of its length. Rows are pixels at `LINE_HEIGHT`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.caching import cached_property
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.geometry import aspects
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.pixels import quantiles
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.engine.crops import crop_line

GARBLED = 0.55
"""A reading that covers less than this fraction of its line's ink is not what is printed."""
UNREAD_INK = 0.45
"""This length of unread ink, in line heights, is about one letter."""

_INK = 0.4  # of the contrast of the line's darkest strokes
_LEAST_CONTRAST = 30  # grey levels
_WIDEST = 30_000  # pixels; OpenCV's warps stop at 32,767
_SAMPLES = 8  # of coverage, for each line height of length
_THINNEST_LETTER = 0.2  # of the line's height; rules, dashes and dots are thinner
_CACHED_LINES = 128


class PageInk:
    """Measures a page's lines when asked, and keeps the most recent ones."""

    def __init__(self, pixels: Array) -> None:
        @lru_cache(_CACHED_LINES)
        def measure(corners: bytes) -> LineInk:
            quad = np.frombuffer(corners, np.float32).reshape(4, 2)
            width = min(max(1, round(LINE_HEIGHT * float(aspects(quad)))), _WIDEST)
            return LineInk.of(crop_line(pixels, quad, width, soften=False))

        self._measure = measure

    def of_line(self, quad: Array) -> LineInk:
        return self._measure(quad.astype(np.float32).tobytes())


@dataclass(frozen=True, eq=False)
class LineInk:
    grey: Array
    """uint8 [LINE_HEIGHT, W]: the line at its natural width, or its part from `start` to `end`."""
    start: float = 0
    end: float = 1

    @classmethod
    def of(cls, crop: Array) -> LineInk:
        return cls(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))

    def part(self, start: float, end: float) -> LineInk:
        """With its own levels of paper and ink, as those can vary along a line."""
        columns = self.columns(start, end)
        return LineInk(self.grey[:, columns], self.place(columns.start), self.place(columns.stop))

    def columns(self, start: float, end: float) -> slice:
        """The pixel columns between two places, and at least one."""
        width = self.grey.shape[1]
        left, right = (
            int((x - self.start) / (self.end - self.start) * width) for x in (start, end)
        )
        left = min(max(0, left), width - 1)
        return slice(left, min(max(left, right) + 1, width))

    def place(self, column: float) -> float:
        return self.start + float(column) / int(self.grey.shape[1]) * (self.end - self.start)

    @property
    def contrast(self) -> Array:
        """How far each pixel is from the paper, so that light text on dark is ink too."""
        return cv2.absdiff(self.grey, np.full_like(self.grey, self._paper))

    @property
    def darkness(self) -> Array:
        """0 for paper, and about 1 for the darkest strokes."""
        return self.contrast / np.float32(self._stroke_contrast)

    @cached_property
    def mask(self) -> Array:
        return self.contrast > max(_LEAST_CONTRAST, _INK * self._stroke_contrast)

    @cached_property
    def components(self) -> Array:
        """int [N, 4]: the left, top, right and bottom of each connected piece, from the left."""
        boxes: Array = cv2.connectedComponentsWithStats(self.mask.view(np.uint8))[2][1:, :4]
        boxes[:, 2:] += boxes[:, :2]
        return boxes[np.argsort(boxes[:, 0])]

    @cached_property
    def glyphs(self) -> Array:
        """The components without ruling lines, specks, and pieces of the lines above and below."""
        (height, width), (left, top, right, bottom) = self.grey.shape, self.components.T
        is_rule = (right - left > 0.95 * width) | (bottom - top > 0.9 * height)
        is_outside = (bottom < height / 5) | (top > 4 * height / 5)
        is_speck = np.maximum(right - left, bottom - top) <= 3
        return np.asarray(self.components[~(is_rule | is_outside | is_speck)])

    def runs(self, gap: float = 0, rows: slice = np.s_[:]) -> list[slice]:
        """The runs of inked columns that more than `gap` line heights of paper separate."""
        inked = np.flatnonzero(self.mask[rows].any(axis=0))
        runs = np.split(inked, np.flatnonzero(np.diff(inked) > gap * LINE_HEIGHT + 1) + 1)
        return [slice(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]

    def coverage(self, reading: Reading) -> Coverage:
        confidence = [0.0] * len(self._inked)
        for character in reading.characters:
            if character.text != " ":
                reach = _SAMPLES * (0.6 if is_cjk(character.text) else 0.35)
                middle = character.middle * len(confidence)
                under = slice(max(0, round(middle - reach)), round(middle + reach))
                confidence[under] = [max(x, character.confidence) for x in confidence[under]]
        return Coverage(self._inked, np.array(confidence, np.float32))

    @cached_property
    def _paper(self) -> int:
        return quantiles(self.grey, 0.5)[0]

    @cached_property
    def _stroke_contrast(self) -> int:
        return max(1, quantiles(self.contrast, 0.99)[0])

    @cached_property
    def _inked(self) -> Array:
        body = self.mask[LINE_HEIGHT // 6 : -LINE_HEIGHT // 6]
        count = max(1, round(_SAMPLES * body.shape[1] / LINE_HEIGHT))
        starts = np.arange(count) * body.shape[1] // count
        rows = np.logical_or.reduceat(body, starts, axis=1).sum(axis=0)
        return np.asarray(rows >= _THINNEST_LETTER * LINE_HEIGHT)


@dataclass(frozen=True, slots=True, eq=False)
class Coverage:
    """How much of a line's ink a reading explains, as samples along the line.

    Confidence alone does not reveal an unknown script: the few letters that look Latin are read
    confidently, and the rest as nothing.
    """

    inked: Array
    """Whether each sample has ink as thick as a letter's."""
    confidence: Array
    """That of the character that was read there, or 0."""

    @property
    def fraction(self) -> float:
        """Of the whole line. A box with little ink, such as a row of dashes, counts as covered."""
        return self.between(0, 1) if self.inked.mean() >= 0.3 else 1.0

    def between(self, start: float, end: float) -> float:
        """The fraction of the inked length that lies under characters, weighted by confidence."""
        part = slice(int(start * len(self.inked)), round(end * len(self.inked)))
        inked = self.inked[part]
        return float(self.confidence[part][inked].mean()) if inked.any() else 1.0

    def least_covered(self, length: float) -> tuple[float, float, float]:
        """The start and end of the worst part of this length, and the length of its unread ink.

        Both lengths are in line heights.
        """
        size = min(round(_SAMPLES * length), len(self.inked))
        unread = np.convolve(self.inked * (1 - self.confidence), np.ones(size), "valid")
        first = int(unread.argmax())
        return first / len(self.inked), (first + size) / len(self.inked), unread[first] / _SAMPLES
