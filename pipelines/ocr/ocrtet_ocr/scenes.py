"""Tell a photograph of a street or a shop, with a few signs in it, from a page of text."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array

_MOST_SIGNS = 40
_SAMPLES = 48  # along each side
_SAME_COLOUR = 30  # levels in each channel
_EVEN = 0.5  # the fraction of a page that has the colour behind its text
_ONE_SHEET = 0.85  # the fraction of the lines' corners that have it, where the page is small
_FEWEST_ON_A_SHEET = 4  # lines
_SPARSE = 0.2  # the fraction of a scene that its signs cover, at most


def is_scene(pixels: Array, quads: Array) -> bool:
    """Whether it has little text, and no background that the text shares with most of the rest."""
    if not 0 < len(quads) <= _MOST_SIGNS:
        return False
    height, width = pixels.shape[:2]
    if sum(map(cv2.contourArea, quads.astype(np.float32))) > _SPARSE * height * width:
        return False
    # From a line's corners, where there is seldom ink.
    x, y = np.clip(quads.reshape(-1, 2), 0, (width - 1, height - 1)).astype(int).T
    behind = pixels[y, x].astype(int)
    everywhere = pixels[:: -(-height // _SAMPLES), :: -(-width // _SAMPLES)].reshape(-1, 3)
    usual = np.median(behind, axis=0)

    def alike(colours: Array) -> float:
        return float((np.abs(colours - usual).max(axis=1) < _SAME_COLOUR).mean())

    is_on_one_sheet = len(quads) >= _FEWEST_ON_A_SHEET and alike(behind) > _ONE_SHEET
    return not is_on_one_sheet and alike(everywhere) < _EVEN
