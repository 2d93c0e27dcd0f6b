"""Find marks over letters that were read as plain ones."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet_ocr.geometry import loosened
from ocrtet_ocr.pixels import sampled
from ocrtet_ocr.recognize.draft import Draft, Line

_HEIGHT = 40
_LOOSER = 0.25  # a tight box cuts through the accents
_MAY_BEAR_ONE = frozenset("aeounszcrgyAEIOUNSZCRG")
_DOTTED = frozenset("ij!?:;'\"%")
_MARKS = (0.1, 0.9)  # the least and greatest size of an accent, in heights of a small letter


def lost_accents(draft: Draft, line: Line) -> list[float]:
    """Their places, in fractions of the line."""
    strip, characters = draft.strip(line, line.turn), line.reading.characters
    if not any(c.text in _MAY_BEAR_ONE for c in characters):
        return []
    width = max(1, round(_HEIGHT * strip.aspect / (1 + _LOOSER)))
    grey = sampled(draft.pixels[..., 1], loosened(strip.quad, _LOOSER), width, _HEIGHT)
    ink = cv2.absdiff(grey, np.full_like(grey, np.median(grey[:, ::4])))
    marked = (ink > max(30, 0.45 * ink.max())).view(np.uint8)
    left, top, wide, high, _ = cv2.connectedComponentsWithStats(marked)[2][1:].T
    rows = marked.sum(axis=1)
    band = np.flatnonzero(rows >= rows.max() / 2)  # where the small letters stand
    size = np.maximum(wide, high) / (np.ptp(band) + 1)
    is_above = (top > 0) & (top + high <= band[0] + 1) & (top > band[0] - np.ptp(band))
    is_mark = is_above & (size > _MARKS[0]) & (size < _MARKS[1])
    middles = np.array([c.middle for c in characters])
    places = []
    for place in (left + wide / 2)[is_mark] / width:
        distances = np.abs(middles - place) * strip.aspect
        near = {characters[n].text for n in np.flatnonzero(distances < 0.2)}
        if characters[distances.argmin()].text in _MAY_BEAR_ONE and near.isdisjoint(_DOTTED):
            places.append(float(place))
    return places
