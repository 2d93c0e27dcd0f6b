"""The pass that reads dark text through a coloured seal or a pale watermark."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.recognize.crops import crop_line
from ocrtet_ocr.recognize.draft import Draft, Read

_PROBE_HEIGHT = 24
# Brightness, as a share of the way from the darkest ink to the paper.
_DARK = 0.4
_FAINTEST = 0.87
_PALEST_KEPT = 0.65
_COLOURED = 0.3  # the same, between the red and the blue channel
_OVERLAP = 0.4  # in heights: the length over which both inks must share columns


def read_through_overprint(draft: Draft, read: Read) -> Draft:
    """A line stays as it was if it reads less well without the other ink."""
    cleaned = {}
    for index, line in enumerate(draft.lines):
        strip = draft.strip(line, line.turn)
        width = max(1, min(4000, round(_PROBE_HEIGHT * strip.aspect)))
        if _overprinted_columns(crop_line(strip.image, strip.quad, width, _PROBE_HEIGHT))[0].any():
            cleaned[index] = replace(line, filters=(without_overprint, *line.filters))
    readings = read([draft.strip(x, x.turn, draft.width_scale) for x in cleaned.values()])
    return draft.with_lines(
        {
            index: line.with_reading(reading)
            for (index, line), reading in zip(cleaned.items(), readings, strict=True)
            if reading.evidence >= 0.9 * line.reading.evidence
            and reading.confidence >= line.reading.confidence - 0.01
        }
    )


def without_overprint(line: Array) -> Array:
    """Only where the other ink lies over the text. A coloured or grey word beside it stays."""
    columns, brightness = _overprinted_columns(line)
    paper = np.percentile(line[::2, ::2].reshape(-1, 3), 85, axis=0)
    cleaned = np.clip(brightness / _PALEST_KEPT, 0, 1)[..., None] * paper
    return np.where(columns[None, :, None], cleaned, line).astype(np.uint8)


def _overprinted_columns(line: Array) -> tuple[Array, Array]:
    """Which columns have both inks, or lie near one that has; and each pixel's brightness."""
    height = len(line)
    red, green, blue = cv2.split(line)
    # Coloured ink is light in its own channel, and black ink is dark in all three.
    brightness, dimmest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    darkest, paper = np.percentile(brightness[::2, ::2], (1, 85))
    contrast = max(paper - darkest, 1)
    shares = (brightness.astype(np.float32) - darkest) / contrast
    if contrast < 0.4 * paper or np.median(shares[::2, ::2]) < 0.5:  # faint, or light on dark
        return np.zeros(line.shape[1], bool), shares
    dark = (shares < _DARK + 0.15).view(np.uint8)
    size = 2 * round(height / 12) + 1
    halo = cv2.dilate(dark, np.ones((size, size), np.uint8))
    other = (dimmest < np.percentile(dimmest[::2, ::2], 85) - (1 - _FAINTEST) * contrast) & (
        halo == 0
    )
    # Screens fringe black text with both red and blue, where a seal has one colour.
    warmth = red.astype(np.int16) - blue
    warmth -= np.int16(np.median(warmth[::2, ::2]))
    fewer, more = sorted(
        (warmth > _COLOURED * contrast, warmth < -_COLOURED * contrast), key=np.sum
    )
    if more.sum() > 4 * fewer.sum():
        other |= more
    middle = slice(height // 4, -height // 4)
    both = (other.sum(axis=0) >= height / 10) & (shares[middle] < _DARK).any(axis=0)
    both &= both.sum() >= _OVERLAP * height
    near = cv2.dilate(both[None].view(np.uint8), np.ones((1, 2 * height + 1), np.uint8))
    return near[0].astype(bool), shares
