"""Find the separate sheets of paper in a photo, such as receipts on a table.

A sheet is an area that holds text and has an edge all around it. The panels, boxes and table cells
of one page have edges too, but they touch each other, or have text between them, or are exactly
parallel and stand out from their page less than paper does from a table. Where edges do not show
the sheets, the angles of their text may.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import heights, lengths, thicknesses, usual_thickness
from ocrtet_ocr.photos.angles import sheets_by_angle
from ocrtet_ocr.photos.touching import cut_at_notches, joined_across_folds, joined_across_shadows
from ocrtet_ocr.pixels import resized

_LINE_HEIGHT = 8  # pixels, in the small copy of the photo that is searched
_LONGEST_SIDE = 640
_EDGES = 0.3, 0.12, 0.04  # steps in brightness, as fractions of it, from strong to faint
_LEAST_LINES = 3
_MOST_SHEETS = 32
_ON_SHEETS = 0.9  # of all text
_SOLID = 0.75  # of its convex hull
_RECTANGULAR = 0.88  # of the rectangle around it
_PARALLEL = 0.8  # degrees
_LOGARITHM = (np.log1p(np.arange(256) / 24) * 100).astype(np.uint8)  # shade scales brightness


@dataclass(frozen=True, slots=True)
class Sheets:
    numbers: Array
    """uint8 [H, W], at `zoom` times the page's size: the sheet from 1, or 0 for the table."""
    zoom: float

    def at(self, points: Array) -> Array:
        """The number of the sheet under each of the page's points [..., 2]."""
        return _values_at(self.numbers, points * self.zoom)

    def outline(self, number: int) -> Array:
        """The convex hull [N, 2] of a sheet, in the page's pixels."""
        hull = cv2.convexHull(cv2.findNonZero((self.numbers == number).view(np.uint8)))
        return np.asarray((hull[:, 0] + 0.5) / self.zoom)


def find_sheets(page: Array, quads: Array) -> Sheets | None:
    """None unless the text lies on two sheets or more."""
    if len(quads) < 2 * _LEAST_LINES:
        return None
    extents = np.maximum(lengths(quads), heights(quads))
    zoom = min(1, _LINE_HEIGHT / usual_thickness(quads), _LONGEST_SIDE / max(page.shape[:2]))
    size = round(page.shape[1] * zoom), round(page.shape[0] * zoom)
    if min(size) < _LINE_HEIGHT:
        return None
    photo = _SmallPhoto(resized(page, size), quads * zoom, extents / extents.sum())
    numbers = _between_edges(photo)
    if numbers is None:
        numbers = _around_text(sheets_by_angle(quads * zoom), size)
    return Sheets(photo.widened(numbers), zoom) if 1 < numbers.max() <= _MOST_SHEETS else None


def _around_text(sheets: list[Array], size: tuple[int, int]) -> Array:
    numbers = np.zeros(size[::-1], np.int32)
    for number, quads in enumerate(sheets, 1):
        cv2.fillConvexPoly(numbers, cv2.convexHull(quads.reshape(-1, 2).astype(np.int32)), [number])
    return numbers


def _between_edges(photo: _SmallPhoto) -> Array | None:
    """The areas of the sheets, if edges show several."""
    finest = photo.areas_with_text(_EDGES[-1])
    if photo.shares(finest)[1:].max(initial=0) >= _ON_SHEETS:
        return None  # most pages end here
    # The strongest edges that enclose the text decide, so that a fold or a shadow splits no sheet.
    for edge in _EDGES:
        numbers = photo.sheets_among(finest if edge == _EDGES[-1] else photo.areas_with_text(edge))
        if photo.shares(numbers)[1:].sum() >= _ON_SHEETS:
            is_several = 1 < numbers.max() <= _MOST_SHEETS and photo.lie_on_a_table(numbers)
            return numbers if is_several else None
    return None


class _SmallPhoto:
    """Areas of it are int [H, W], numbered from 1, with 0 for what is in none."""

    def __init__(self, pixels: Array, quads: Array, weights: Array) -> None:
        """`weights` are each line's fraction of the text."""
        self._grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        self._centres, self._weights = quads.mean(axis=1), weights
        self._line_height = float(np.median(thicknesses(quads)))
        self._text = text = np.zeros_like(self._grey)
        for quad in quads.round().astype(np.int32, order="C"):
            cv2.fillConvexPoly(text, quad, [1])
        # Near text, closing wipes out the strokes and keeps any edge of the paper.
        paper = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, _square(7))
        self._paper = cv2.cvtColor(paper, cv2.COLOR_RGB2GRAY)
        levels = cv2.LUT(cv2.copyTo(paper, cv2.dilate(text, _square(5)), pixels.copy()), _LOGARITHM)
        self._gradients = [cv2.Sobel(levels, cv2.CV_16S, *axis) for axis in ((1, 0), (0, 1))]

    def shares(self, areas: Array) -> Array:
        """The fraction of the text in each area."""
        return np.bincount(_values_at(areas, self._centres), self._weights, areas.max() + 1)

    def areas_with_text(self, edge: float) -> Array:
        """The areas between edges that hold text. Those that only one edge divides are joined."""
        across, down = self._gradients
        edges = cv2.Canny(across, down, 150 * edge, 300 * edge, L2gradient=True)
        _, areas = cv2.connectedComponents(~cv2.dilate(edges, _square(3)), connectivity=4)
        shares = self.shares(areas)
        border = np.concatenate([areas[0], areas[-1], areas[:, 0], areas[:, -1]])
        is_table = np.bincount(border, minlength=len(shares)) > 0.25 * len(border)
        has_text = shares > np.where(is_table, 1 - _ON_SHEETS, 0)
        has_text[0] = False
        paper = cv2.dilate(has_text.view(np.uint8)[areas], _square(5))
        paper = joined_across_folds(paper, self._line_height)
        return cv2.connectedComponents(cut_at_notches(paper, self._text, self._line_height))[1]

    def sheets_among(self, areas: Array) -> Array:
        """The areas that have the shape of a sheet and a few lines, with their holes filled."""
        paper = (areas > 0).view(np.uint8)
        lines = np.bincount(_values_at(areas, self._centres), minlength=areas.max() + 1)
        sheets, count = np.zeros_like(areas), 0
        for contour in cv2.findContours(paper, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            area, hull = cv2.contourArea(contour), cv2.contourArea(cv2.convexHull(contour))
            x, y = contour[0, 0]
            if lines[areas[y, x]] >= _LEAST_LINES and _SOLID * hull < area < 0.92 * areas.size:
                count += 1
                cv2.fillPoly(sheets, [contour], [count])
        if not 1 < count <= _MOST_SHEETS:
            return sheets
        return joined_across_shadows(sheets, self._paper, self._line_height)

    def lie_on_a_table(self, sheets: Array) -> bool:
        """Whether they are sheets, and not the panels of a page or a screen."""
        masks = [(sheets == number).view(np.uint8) for number in range(1, sheets.max() + 1)]
        rectangles = [cv2.minAreaRect(cv2.findNonZero(mask)) for mask in masks]
        angles = np.array([angle for _, _, angle in rectangles])
        contrast = min(self._contrast(mask, sheets == 0) for mask in masks)
        if np.ptp((angles - angles[0] + 45) % 90) > _PARALLEL:
            # On a table as light as the paper, only their shape shows what they are.
            filled = (x.sum() / np.prod(y[1]) for x, y in zip(masks, rectangles, strict=True))
            return contrast > 10 or min(filled) > _RECTANGULAR
        # The columns of a table may be panels too, but they are narrow, and it has a heading.
        narrowest = min(min(sides) for _, sides, _ in rectangles)
        if narrowest < 7 * self._line_height or self.shares(sheets)[0] > 0.02:
            return False
        grain = cv2.morphologyEx(self._grey, cv2.MORPH_GRADIENT, _square(3))[sheets == 0]
        return contrast > (10 if np.median(grain) else 60)

    def widened(self, sheets: Array) -> Array:
        """As uint8, with a margin: text under a shadow at a sheet's edge is still its own."""
        numbers = sheets.astype(np.uint8)
        for _ in range(3):
            grown = cv2.dilate(numbers, _square(2 * round(self._line_height / 3) + 1))
            numbers = np.where(numbers > 0, numbers, grown)
        return numbers

    def _contrast(self, sheet: Array, table: Array) -> float:
        """How many grey levels lighter a sheet is than the table just around it."""
        inside = self._grey[sheet > cv2.erode(sheet, _square(13))]
        outside = self._grey[(cv2.dilate(sheet, _square(9)) > 0) & table]
        return float(np.median(inside) - np.median(outside)) if len(inside) * len(outside) else 0


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def _values_at(image: Array, points: Array) -> Array:
    x, y = (points[..., axis].astype(int).clip(0, image.shape[1 - axis] - 1) for axis in (0, 1))
    return np.asarray(image[y, x])
