"""Notice print that was too small for the detector to see at all."""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import rectangle

_LOWEST, _HIGHEST = 6, 16  # in pixels: a rule is thinner, and anything taller would have been seen
_CONTRAST = 30


def unexplained_print(image: Array, known: Array) -> Array:
    """Quads around thin, busy rows of marks outside the `known` quads.

    `image` is the page at twice the detector's scale. This only says where to detect again.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    # Strokes change the grey from left to right, which a rule along the row does not.
    strokes = (cv2.absdiff(grey[:, 1:], grey[:, :-1]) > _CONTRAST).view(np.uint8)
    for quad in known.round().astype(np.int32):
        cv2.fillConvexPoly(strokes, quad, [0])
    rows = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, _LOWEST + 1), np.uint8))
    found = []
    for contour in cv2.findContours(rows, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        area = np.s_[top : top + height, left : left + width]
        if _LOWEST <= height <= _HIGHEST and width >= 5 * height and strokes[area].mean() > 0.2:
            found.append(rectangle(left, top, left + width, top + height))
    return np.array(found, np.float32).reshape(-1, 4, 2)
