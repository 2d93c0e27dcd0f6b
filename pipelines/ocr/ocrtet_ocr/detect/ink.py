"""A page's ink, to check the detector's boxes against."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.caching import cached_property
from ocrtet_ocr.geometry import directions, lengths, refined_skew, thicknesses, weighted_median
from ocrtet_ocr.pixels import quantiles, resized

_TEXT_HEIGHT = 28  # pixels: a page with larger text is scaled down to this
_MOST_PIXELS = 40_000_000
_INK = 0.4  # of the contrast of the page's text
_LEAST_CONTRAST = 30
_NOISE = 24
_SHADING = 25  # grey levels


@dataclass(frozen=True)
class Ink:
    """Masks are uint8 [H, W] of 0 and 1, at `zoom` times the page's size."""

    zoom: float
    height: float
    """That of a typical line's box, in the masks' pixels."""
    skew: float
    """The direction of the page's lines, in radians."""
    paper: Array
    """The grey of the background, at each pixel."""
    marks: Array
    """Darker or lighter than the paper around it, by about as much as the text is."""
    faint_marks: Array
    """The same at half of that contrast, which takes in faint marks."""
    boxed: Array
    """What the quads cover."""
    components: Array
    """The bounding boxes of the connected components of `marks`."""

    def is_paper(self, area: tuple[slice, slice] = np.s_[:, :], fraction: float = 0.5) -> bool:
        """Whether this much of an area has the even background that the page's text has."""
        background = self.paper[area][::4, ::4]
        return bool((np.abs(background - self.paper_level) < _SHADING).mean() >= fraction)

    @cached_property
    def is_on_paper(self) -> bool:
        """Whether the area of the text as a whole is, unlike that of a photographed scene."""
        left, top, width, height = cv2.boundingRect(self.boxed)
        return bool(width) and self.is_paper(np.s_[top : top + height, left : left + width])

    @cached_property
    def paper_level(self) -> float:
        under_text = self.paper[::2, ::2][self.boxed[::2, ::2] > 0]
        return float(np.median(under_text)) if len(under_text) else 255.0

    @cached_property
    def rules(self) -> tuple[Array, Array]:
        """Masks of the horizontal and the vertical runs of ink that are longer than a letter."""
        thick = cv2.dilate(self.faint_marks, np.ones((3, 3), np.uint8))
        kernels = self.kernel(0, 1.4), self.kernel(0.95, 0)
        horizontal, vertical = (cv2.morphologyEx(thick, cv2.MORPH_OPEN, x) for x in kernels)
        return horizontal, vertical

    def kernel(self, across: float, along: float) -> Array:
        """A rectangle for morphology, measured in line heights."""
        return np.ones([2 * round(x * self.height / 2) + 1 for x in (across, along)], np.uint8)


def find_ink(page: Array, quads: Array) -> Ink:
    height = weighted_median(thicknesses(quads), np.sqrt(lengths(quads)))
    zoom = min(1, _TEXT_HEIGHT / max(height, 1), math.sqrt(_MOST_PIXELS / page[..., 0].size))
    size = max(1, round(page.shape[1] * zoom)), max(1, round(page.shape[0] * zoom))
    grey = cv2.cvtColor(resized(page, size), cv2.COLOR_RGB2GRAY)
    coarse = cv2.resize(grey, [-(-side // 4) for side in size], interpolation=cv2.INTER_AREA)
    paper = cv2.resize(cv2.medianBlur(coarse, 11), size)
    contrast = cv2.absdiff(grey, paper)
    boxed = np.zeros_like(grey)
    for quad in (quads * zoom - 0.5).round().astype(np.int32, order="C"):
        cv2.fillConvexPoly(boxed, quad, [1])
    least = max(_LEAST_CONTRAST, _INK * quantiles(contrast, 0.97, mask=boxed)[0])
    marks, faint_marks = (
        (contrast > level).view(np.uint8) for level in (least, max(_NOISE, least / 2))
    )
    skew = refined_skew(quads, weighted_median(directions(quads), lengths(quads) ** 2))
    return Ink(zoom, height * zoom, skew, paper, marks, faint_marks, boxed, components(marks))


def components(mask: Array) -> Array:
    """int [N, 4]: the left, top, width and height of each connected part, nested ones too."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = np.flatnonzero(hierarchy[0, :, 3] < 0) if contours else np.empty(0, int)
    return np.array([cv2.boundingRect(contours[index]) for index in outer], int).reshape(-1, 4)


def painted(boxes: Array, like: Array) -> Array:
    """A mask of the shape of `like`, with these components' rectangles filled."""
    mask = np.zeros_like(like)
    for left, top, width, height in boxes.tolist():
        mask[top : top + height, left : left + width] = 1
    return mask
