"""Detect again on a flattened copy of a sheet whose lines bend, or that lies at its own angle.

No rectangle fits a bent line, but the detector's map still shows where its centre runs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_document.slants import is_overlaid
from ocrtet_ocr.detect.centre_lines import NO_SEGMENTS, centre_segments
from ocrtet_ocr.geometry import (
    NO_QUADS,
    directions,
    heights,
    is_sideways,
    lengths,
    rectangle,
    usual_thickness,
    weighted_median,
)
from ocrtet_ocr.photos.curl import Curl
from ocrtet_ocr.photos.fitting import fit_curl, upright_frame
from ocrtet_ocr.photos.pieces import cut_into_pieces
from ocrtet_ocr.photos.sheets import Sheets, find_sheets
from ocrtet_ocr.photos.warping import can_flatten, flattened

_STIFFNESS = 1.0
_LEAST_SEGMENTS = 15  # about a letter each
_LEAST_LINES = 7
_DENSE = 0.2  # of the area between the outermost lines
_LONG_LINE = 12  # heights
# The sag, in line heights, and the explained variance that it needs: a slight curl must be clear.
_CURLED = (0.4, 0.6), (0.25, 0.8), (0.15, 0.85)
_SETTLED = 0.2  # line heights of sag that may be left in the flattened copy
_MOST_ROUNDS = 3
_OWN_ANGLE = np.radians(3)


@dataclass(frozen=True, slots=True, eq=False)
class Pass:
    """The detector's map of part of a page. Its point p is at `origin + p * size` on the page."""

    text: Array
    origin: Array
    size: Array


@dataclass(slots=True, eq=False)
class Detection:
    quads: Array = field(default_factory=lambda: NO_QUADS)
    passes: list[Pass] = field(default_factory=list)

    def segments(self, sideways: bool) -> Array:
        """Stretches [N, 2, 2] of centre line in the page's pixels, from every pass."""
        found = [NO_SEGMENTS]
        for each in self.passes:
            own = centre_segments(each.text.T if sideways else each.text)
            found.append(each.origin + (own[..., ::-1] if sideways else own) * each.size)
        return np.concatenate(found)


Detect = Callable[[Array], Detection]


def following_the_paper(page: Array, detect: Detect) -> Array:
    """The quads of each sheet. A bent line is a chain of them, as `photos/pieces.py` describes."""
    first = detect(page)
    if not len(first.quads):
        return first.quads
    if not (sheets := find_sheets(page, first.quads)):
        whole = rectangle(0, 0, *page.shape[1::-1])
        segments = first.segments(is_sideways(first.quads))
        pieces = _bent_lines(page, _Sheet(first.quads, whole), segments, detect)
        return first.quads if pieces is None else pieces

    numbers, found = sheets.at(first.quads.mean(axis=1)), []
    segments_by_way = [first.segments(sideways) for sideways in (False, True)]
    for number in np.unique(numbers[numbers > 0]).tolist():
        sheet = _Sheet(first.quads[numbers == number], sheets.outline(number), sheets, number)
        segments = segments_by_way[is_sideways(sheet.quads)]
        quads = _bent_lines(page, sheet, segments, detect)
        if quads is None and _has_own_angle(sheet.quads, first.quads):
            quads = _detected_alone(page, sheet, detect)
        found.append(sheet.quads if quads is None else quads)
    return np.concatenate([*found, first.quads[numbers == 0]])


@dataclass(frozen=True, slots=True, eq=False)
class _Sheet:
    quads: Array
    """From the detection of the whole page."""
    outline: Array
    among: Sheets | None = None
    number: int = 0

    def holds(self, shapes: Array) -> Array:
        """Which of these quads or segments have their middles on it."""
        if not self.among:
            return np.ones(len(shapes), bool)
        return np.asarray(self.among.at(shapes.mean(axis=1)) == self.number)


def _bent_lines(page: Array, sheet: _Sheet, segments: Array, detect: Detect) -> Array | None:
    """None if the sheet is flat."""
    sideways, segments = is_sideways(sheet.quads), segments[sheet.holds(segments)]
    segments = segments[~is_overlaid(segments[..., ::-1] if sideways else segments)]
    if len(segments) < _LEAST_SEGMENTS:
        return None
    line_height = _line_height(sheet.quads, segments)
    if not (sheet.among or _is_like_a_page(sheet.quads, line_height)):
        return None
    fit = fit_curl(segments, upright_frame(segments, sideways), line_height, _STIFFNESS)
    if not (fit and any(fit.sag > sag and fit.explained > part for sag, part in _CURLED)):
        return None
    for _ in range(_MOST_ROUNDS):
        curl = fit.curl.around(sheet.outline)
        if not can_flatten(page, curl):
            return None
        found = detect(flat := flattened(page, curl))
        quads = found.quads[sheet.holds(curl.to_page(found.quads))]
        # Where the bend was steepest, the lines may only now have been found.
        segments = curl.to_page(found.segments(sideways))
        segments = segments[sheet.holds(segments)]
        if not (len(quads) and len(segments)):
            return None
        line_height = _line_height(quads, segments)
        fit = fit_curl(segments, upright_frame(segments, sideways), line_height, _STIFFNESS)
        if not fit or _disagreement(curl, fit.curl, quads) < _SETTLED * line_height:
            break
    return cut_into_pieces(quads, flat, curl)


def _line_height(quads: Array, segments: Array) -> float:
    """Quads overstate the height of bent lines. A segment is about one line height long."""
    spans = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
    return min(usual_thickness(quads), 1.25 * float(np.median(spans)))


def _is_like_a_page(quads: Array, line_height: float) -> bool:
    """The signs of a street each have their own slant, but they are few, short and far apart."""
    covered = (lengths(quads) * heights(quads)).sum()
    hull = cv2.contourArea(cv2.convexHull(quads.reshape(-1, 2)))
    extents = np.maximum(lengths(quads), heights(quads)) / line_height
    has_prose = extents[extents > _LONG_LINE].sum() > 2 * _LONG_LINE
    return bool(has_prose or (len(quads) >= _LEAST_LINES and covered > _DENSE * hull))


def _disagreement(used: Curl, better: Curl, quads: Array) -> float:
    """How far the rows of one curl stray from those of the other, across the text."""
    across = int(used.is_sideways)
    low, high = quads.min(axis=(0, 1)), quads.max(axis=(0, 1))
    rows = np.repeat(np.linspace(low, high, 7)[1:-1, None], 17, axis=1)
    rows[..., across] = np.linspace(low[across], high[across], 17)
    return float(np.ptp(better.to_flat(used.to_page(rows))[..., 1 - across], axis=1).max())


def _has_own_angle(own: Array, quads: Array) -> bool:
    """If so, its short words were given the wrong angle, and its ink was checked along that."""
    skews = [
        weighted_median(directions(x), np.maximum(lengths(x), heights(x))) for x in (own, quads)
    ]
    return is_sideways(own) != is_sideways(quads) or abs(skews[0] - skews[1]) > _OWN_ANGLE


def _detected_alone(page: Array, sheet: _Sheet, detect: Detect) -> Array | None:
    left, top, width, height = cv2.boundingRect(sheet.outline.astype(np.int32))
    quads = detect(page[top : top + height, left : left + width]).quads + np.array(
        [left, top], np.float32
    )
    return quads[sheet.holds(quads)] if sheet.holds(quads).any() else None
