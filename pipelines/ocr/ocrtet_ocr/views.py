"""Other ways to show a line to the recogniser. It makes different mistakes in each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array

Filter = Callable[[Array], Array]
"""From the uint8 RGB pixels of a crop to others of the same shape."""

_LEAST_CONTRAST = 40


@dataclass(frozen=True, slots=True)
class View:
    name: str
    filters: tuple[Filter, ...] = ()
    width: float = 1.0
    """As a fraction of the width that the characters need."""
    margin: float = 0.0
    """Added to the box's height, as a fraction of it."""


def full_contrast(line: Array) -> Array:
    darkest, lightest = np.percentile(line[::2, ::2, 1], (0.5, 99.5))
    gain = 255 / max(lightest - darkest, _LEAST_CONTRAST)
    return cv2.addWeighted(line, gain, line, 0, -gain * darkest)


def negative(line: Array) -> Array:
    return cv2.cvtColor(255 - cv2.cvtColor(line, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def blurred(line: Array) -> Array:
    """Joins the broken strokes of worn print."""
    return cv2.GaussianBlur(line, (0, 0), 1.5)


def dots_joined(line: Array) -> Array:
    """Makes strokes of dot-matrix print."""
    return full_contrast(cv2.GaussianBlur(line, (0, 0), 1.8))


def faded(line: Array) -> Array:
    return cv2.convertScaleAbs(cv2.GaussianBlur(line, (0, 0), 1.1), alpha=0.45, beta=90)


def sheared(line: Array) -> Array:
    """Like italics, which separates upright stems that touch."""
    matrix = np.array([[1, 0.15, -0.15 * len(line) / 2], [0, 1, 0]])
    return cv2.warpAffine(line, matrix, (line.shape[1], len(line)), borderMode=cv2.BORDER_REPLICATE)


PLAIN = View("plain")
NEGATIVE = View("negative", (negative, full_contrast), width=1.1)
WIDE = View("wide", width=1.3)
FADED = View("faded", (faded,), width=1.15)
SHEARED = View("sheared", (sheared,), width=1.15)
BLURRED = View("blurred", (blurred, full_contrast))
LOOSE = View("loose", margin=0.25)
NARROW = View("narrow", (full_contrast,), width=0.9)
WIDE_NEGATIVE = View("wide negative", (blurred, negative), width=1.3)
