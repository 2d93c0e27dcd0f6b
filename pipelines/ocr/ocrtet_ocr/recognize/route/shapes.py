"""What the ink of a few words shows before any recogniser for their script has read them."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.recognize.ink import LineInk

_CUT = 0.25  # the fraction of a box's top or bottom edge that is ink when it cuts through something
_SHARP = 0.22  # the change in darkness for each pixel across the edge of a stroke
_MOST_GLYPHS = 7  # for each line height of length
_FLAT = 0.25  # the height of a dash or a bar, in line heights
_PERIODIC = 0.6  # correlation
_JOINED = 0.4  # the fraction of the inked length that a horizontal stroke runs along
_STROKE = np.ones((1, LINE_HEIGHT // 3), np.uint8)


def could_be_words(ink: LineInk) -> bool:
    """Not so for a blot, a field of specks, bars alone, or a row of one sign such as #####."""
    most = _MOST_GLYPHS * ink.grey.shape[1] / LINE_HEIGHT
    is_tall = np.ptp(ink.glyphs[:, 1::2], axis=1) > _FLAT * LINE_HEIGHT
    return bool(is_tall.any()) and len(ink.glyphs) <= most and not _repeats_itself(ink)


def is_cut(ink: LineInk) -> bool:
    """Whether its box runs through a picture, a stamp or another row of text."""
    return bool(max(ink.mask[:2].mean(), ink.mask[-2:].mean()) > _CUT)


def is_sharp(ink: LineInk) -> bool:
    """Where print is blurred or tiny, that alone explains a poor reading."""
    darkness = ink.darkness
    slopes = np.hypot(*np.gradient(darkness))[np.abs(darkness - 0.5) < 0.2]
    return not slopes.size or bool(np.percentile(slopes, 75) >= _SHARP)


def joined_script(ink: LineInk) -> str | None:
    """Devanagari letters hang from a stroke, and Arabic ones stand on one."""
    strokes = cv2.morphologyEx(ink.mask.view(np.uint8), cv2.MORPH_OPEN, _STROKE).sum(axis=1)
    row = int(strokes.argmax())
    if strokes[row] < _JOINED * ink.mask.any(axis=0).sum():
        return None
    return "Deva" if ink.mask[:row].sum() < ink.mask[row:].sum() / 2 else "Arab"


def _repeats_itself(ink: LineInk) -> bool:
    darkness = cv2.GaussianBlur(ink.darkness, (0, 0), 1)
    width = darkness.shape[1]
    spectrum = np.fft.rfft(darkness - darkness.mean(axis=1, keepdims=True), 2 * width)
    alike = np.fft.irfft((np.abs(spectrum) ** 2).sum(axis=0))[: width // 3]
    # The first peak, at no shift, is passed over.
    past_the_peak = np.maximum.accumulate(np.diff(alike) > 0)
    return bool((alike[1:][past_the_peak] > _PERIODIC * alike[:1]).any())
