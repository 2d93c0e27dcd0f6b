"""Run PaddlePaddle's PicoDet, which is quick and finds all kinds of region, but is often wrong."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ocrtet import Array, Network, run_in_gears
from ocrtet_structure.layout import LayoutBox

GEAR = (1, 800, 608, 3)
STRIDES = (8, 16, 32, 64)
LABELS = [
    "text", "title", "figure", "figure_caption", "table", "table_caption",
    "header", "footer", "reference", "equation",
]  # fmt: skip

_MIN_SCORE = 0.3
_MAX_OVERLAP = 0.4  # intersection over union, for non-maximum suppression
_MAX_ASPECT = 3  # a longer page would be too distorted in the network's input


def detect_layout(
    image: Array, network: Network, labels: Sequence[str] = LABELS
) -> list[LayoutBox]:
    """The network gives `scores` [1, places, labels] and `sides` [1, places, 4], in strides."""
    height, width = image.shape[:2]
    if max(height, width) > _MAX_ASPECT * min(height, width):
        return []
    _, rows, columns, _ = GEAR
    pixels = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    (scores,), (sides,) = run_in_gears(network, pixels[None])
    places, kinds = np.nonzero(scores > _MIN_SCORE)
    centres, strides = _anchors()
    boxes = np.tile(centres[places], 2) + sides[places] * strides[places] * [-1, -1, 1, 1]
    boxes = boxes.clip(0, (columns, rows) * 2) * ((width / columns, height / rows) * 2)
    if not (found := scores[places, kinds].tolist()):
        return []
    sizes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(sizes.tolist(), found, kinds.tolist(), _MIN_SCORE, _MAX_OVERLAP)
    return [
        LayoutBox(left, top, right, bottom, labels[kinds[n]], found[n])
        for n, (left, top, right, bottom) in zip(kept, boxes[list(kept)].tolist(), strict=True)
    ]


def _anchors() -> tuple[Array, Array]:
    centres, strides = [], []
    for stride in STRIDES:
        down, across = np.mgrid[: -(-GEAR[1] // stride), : -(-GEAR[2] // stride)]
        centres.append((np.column_stack([across.ravel(), down.ravel()]) + 0.5) * stride)
        strides.append(np.full((down.size, 1), stride))
    return np.concatenate(centres), np.concatenate(strides)
