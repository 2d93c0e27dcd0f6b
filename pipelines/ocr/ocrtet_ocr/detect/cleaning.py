"""Notice what misleads the detector, and make a copy of the page without it.

It joins the words of a watermark or a seal to the lines under them. Each function returns None for
a page that has none.
"""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.detect.ink import Ink
from ocrtet_ocr.geometry import aspects, directions, lengths
from ocrtet_ocr.pixels import resized, sampled

_SLANTS = np.radians((12, 78))
_PALE = 0.55  # of the contrast of the page's text
_LEAST_CONTRAST = 100
_SAMPLE = 12  # lines that show that contrast
_COLOURED = 50  # between a pixel's channels
_PAPER_NOISE = 20  # grey levels
_BARE = 0.35  # the least fraction of a seal's area that is paper


def without_watermark(page: Array, quads: Array, ink: Ink) -> Array | None:
    """A watermark is pale text at a slant. All ink as pale as that becomes paper."""
    long, angles = aspects(quads) > 2, directions(quads)
    slanted = long & (abs(angles - ink.skew) > _SLANTS[0]) & (abs(angles - ink.skew) < _SLANTS[1])
    if not slanted.any() or (long & ~slanted).sum() < 2 or not ink.is_on_paper:
        return None
    inks, papers = np.array([_levels(page[..., 1], quad) for quad in with_progress(quads)]).T
    body = np.argsort(-lengths(quads) * ~slanted)[:_SAMPLE]
    dark, paper = np.median(inks[body]), np.median(papers[body])
    is_pale = inks > paper - _PALE * (paper - dark)
    if paper - dark < _LEAST_CONTRAST or not (slanted & is_pale).any():
        return None
    level = np.median(inks[slanted & is_pale]) - 0.08 * (paper - dark)
    ramp = np.interp(np.arange(256), (0, dark, level), (0, dark, paper)).astype(np.uint8)
    return cv2.LUT(page, ramp)


def without_seals(page: Array, quads: Array, ink: Ink) -> Array | None:
    """A seal is a coloured ring over dark text. Inside it, coloured ink becomes paper."""
    red, green, blue = cv2.split(resized(page, (ink.marks.shape[1], len(ink.marks))))
    lightest, dimmest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    coloured = (cv2.subtract(lightest, dimmest) > _COLOURED).view(np.uint8)
    joined = cv2.dilate(coloured, ink.kernel(0.3, 0.3))  # the text cuts the ring into arcs
    cleaned = None
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if min(width, height) < max(2 * ink.height, 0.5 * max(width, height)):
            continue
        area = np.s_[top : top + height, left : left + width]
        is_round = 0.7 < cv2.contourArea(cv2.convexHull(contour)) / (width * height) < 0.88
        paper = float(np.percentile(dimmest[area], 80))
        if not (
            is_round
            and (np.abs(dimmest[area] - paper) < _PAPER_NOISE).mean() > _BARE
            and coloured[area].mean() < 0.45
            and (lightest[area] < paper / 2).mean() > 0.005
        ):
            continue
        low, high = (np.array(x) / ink.zoom for x in ((left, top), (left + width, top + height)))
        cleaned = page.copy() if cleaned is None else cleaned
        patch = cleaned[int(low[1]) : int(high[1]) + 1, int(low[0]) : int(high[0]) + 1]
        patch[:] = np.minimum(patch.max(axis=2, keepdims=True) * 1.25, paper)
    return cleaned


def _levels(grey: Array, quad: Array) -> tuple[float, float]:
    """The grey of a quad's ink and of its paper. A line that crosses it is too little to count."""
    ink, paper = np.percentile(sampled(grey, quad, 128, 24), (4, 75))
    return float(ink), float(paper)
