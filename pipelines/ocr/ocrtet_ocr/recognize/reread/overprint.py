"""Read dark text through a coloured seal or a pale watermark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.pixels import quantiles
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.engine.crops import crop_line
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import PageState

_PREVIEW_HEIGHT, _PREVIEW_WIDTH = 24, 4000  # at which every line is searched for a second ink
# Brightness, from 0 for the darkest ink to 1 for the paper.
_DARK = 0.4
_FAINTEST = 0.87
_PALEST_KEPT = 0.65
_COLOURED = 0.3  # the difference between the red and the blue channel, on the same scale
_OVERLAP = 0.4  # the length, in line heights, over which both inks must share columns


def read_through_overprint(page: PageState) -> PageState:
    """The line keeps the filter that removes the second ink, unless it reads worse with it."""
    wanted = {}
    for whole in Span.whole_lines(page):
        crop, line = page.crop(whole.line), whole.line
        width = max(1, min(_PREVIEW_WIDTH, round(_PREVIEW_HEIGHT * crop.aspect)))
        if _overprinted_columns(crop_line(crop.image, crop.quad, width, _PREVIEW_HEIGHT))[0].any():
            cleaned = replace(whole, line=replace(line, filters=(without_overprint, *line.filters)))
            wanted[cleaned] = [cleaned.variant(page, width_scale=page.width_scale)]
    return reread_spans(page, wanted, _merge)


def _merge(whole: Span, readings: list[Reading]) -> Sequence[Character] | None:
    old, (new,) = whole.line.reading, readings
    is_as_good = new.score >= 0.9 * old.score and new.confidence >= old.confidence - 0.01
    return new.characters if is_as_good else None


def without_overprint(line: Array) -> Array:
    """Remove the second ink where it overlaps the text. A coloured word beside the text stays."""
    columns, brightness = _overprinted_columns(line)
    paper = np.percentile(line[::2, ::2].reshape(-1, 3), 85, axis=0)
    cleaned = np.clip(brightness / _PALEST_KEPT, 0, 1)[..., None] * paper
    return np.where(columns[None, :, None], cleaned, line).astype(np.uint8)


def _overprinted_columns(line: Array) -> tuple[Array, Array]:
    """Which columns have both inks, or lie near one that has; and each pixel's brightness."""
    height = len(line)
    red, green, blue = cv2.split(line)
    # Coloured ink is light in its own channel, and black ink is dark in all three.
    lightest, dimmest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    darkest, middle, paper = quantiles(lightest[::2, ::2], 0.01, 0.5, 0.85)
    contrast = max(paper - darkest, 1)
    brightness = (lightest.astype(np.float32) - darkest) / contrast
    if contrast < 0.4 * paper or middle - darkest < contrast / 2:  # faint, or light on dark
        return np.zeros(line.shape[1], bool), brightness
    # The edges of dark strokes are pale too, and are no second ink.
    size = 2 * round(height / 12) + 1
    halo = cv2.dilate((brightness < _DARK + 0.15).view(np.uint8), np.ones((size, size), np.uint8))
    is_marked = dimmest < quantiles(dimmest[::2, ::2], 0.85)[0] - (1 - _FAINTEST) * contrast
    second_ink = is_marked & (halo == 0)
    # Screens fringe black text with both red and blue, whereas a seal has one colour.
    if not np.array_equal(red, blue):
        warmth = red.astype(np.int16) - blue
        warmth -= np.int16(np.median(warmth[::2, ::2]))
        least = _COLOURED * contrast
        fewer, more = sorted((warmth > least, warmth < -least), key=np.count_nonzero)
        if np.count_nonzero(more) > 4 * np.count_nonzero(fewer):
            second_ink |= more
    has_text = (brightness[height // 4 : -height // 4] < _DARK).any(axis=0)
    both = (second_ink.sum(axis=0) >= height / 10) & has_text
    both &= both.sum() >= _OVERLAP * height
    near = cv2.dilate(both[None].view(np.uint8), np.ones((1, 2 * height + 1), np.uint8))
    return near[0].astype(bool), brightness
