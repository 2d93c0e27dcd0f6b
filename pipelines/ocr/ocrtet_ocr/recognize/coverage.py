"""How much of a line's ink its reading explains.

Confidence alone does not show an unknown script: the few letters that look Latin are read surely,
and the rest as nothing.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.pixels import sampled
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.crops import crop_line
from ocrtet_ocr.recognize.draft import Draft, Line

_STEPS = 8  # samples along each height of a line
_WIDEST = 30_000


@dataclass(frozen=True, slots=True, eq=False)
class Coverage:
    """Samples along a line."""

    inked: Array
    """Whether each has ink as thick as a letter's."""
    sure: Array
    """The confidence of the character that was read there, or 0."""

    @property
    def share(self) -> float:
        """Of the inked length, that which lies under characters, by their confidence."""
        return self.share_within(0, 1) if self.inked.mean() >= 0.3 else 1.0

    def share_within(self, start: float, end: float) -> float:
        part = slice(int(start * len(self.inked)), round(end * len(self.inked)))
        return float(self.sure[part][self.inked[part]].mean()) if self.inked[part].any() else 1.0

    def worst_stretch(self, length: float) -> tuple[float, float, float]:
        """The start and end of the least explained stretch, in fractions of the line, and how
        much of it is unread ink. That and `length` are in heights."""
        size = min(round(_STEPS * length), len(self.inked))
        unread = np.convolve(self.inked * (1 - self.sure), np.ones(size), "valid")
        first = int(unread.argmax())
        return first / len(self.inked), (first + size) / len(self.inked), unread[first] / _STEPS

    def under(self, reading: Reading) -> Coverage:
        """The same ink under another reading."""
        sure = np.zeros(len(self.inked), np.float32)
        for character in reading.characters:
            if character.text != " ":
                reach = _STEPS * (0.6 if is_cjk(character.text) else 0.35)
                middle = character.middle * len(sure)
                span = slice(max(0, round(middle - reach)), round(middle + reach))
                sure[span] = np.maximum(sure[span], character.confidence)
        return Coverage(self.inked, sure)


def coverage_of(draft: Draft, line: Line) -> Coverage:
    strip = draft.strip(line, line.turn)
    width = max(1, round(_STEPS * strip.aspect))
    grey = sampled(draft.pixels[..., 1], strip.quad, 3 * width, 24)[4:-4].astype(np.float32)
    ink = np.abs(grey - np.median(grey))
    marked = (ink > max(30, 0.45 * np.percentile(ink, 98))).reshape(16, width, 3).any(axis=2)
    # Rules, dashes and dots are thinner than letters.
    inked = marked.sum(axis=0) >= 5
    return Coverage(inked, np.zeros(width)).under(line.reading)


def ink_of(draft: Draft, line: Line) -> Array:
    """bool [48, W]: the line's ink, at its natural width."""
    strip = draft.strip(line, line.turn)
    crop = crop_line(strip.image, strip.quad, min(strip.natural_width, _WIDEST), soften=False)
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    contrast = cv2.absdiff(grey, np.full_like(grey, np.median(grey[::2, ::4])))
    return np.asarray(contrast > max(30, 0.4 * np.percentile(contrast[::2, ::2], 99)))
