"""The layout network's guesses at what lies where. It is weak, so they only count as evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array, Network, run_in_gears
from ocrtet_structure.boxes import Rect

GEAR = (1, 800, 608, 3)
STRIDES = (8, 16, 32, 64)
LABELS = [
    "text", "title", "figure", "figure_caption", "table", "table_caption",
    "header", "footer", "reference", "equation",
]  # fmt: skip

_LEAST_SCORE = 0.3
_LONGEST = 3  # times its width: a longer page is squashed beyond recognition


@dataclass(eq=False, slots=True)
class Zone(Rect):
    label: str
    score: float


def find_zones(image: Array, network: Network, labels: Sequence[str] = LABELS) -> list[Zone]:
    """The network gives `scores` [1, places, labels] and `sides` [1, places, 4], in strides."""
    height, width = image.shape[:2]
    if max(height, width) > _LONGEST * min(height, width):
        return []
    _, rows, columns, _ = GEAR
    pixels = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    (scores,), (sides,) = run_in_gears(network, pixels[None])
    places, kinds = np.nonzero(scores > _LEAST_SCORE)
    centres, strides = _anchors()
    boxes = np.tile(centres[places], 2) + sides[places] * strides[places] * [-1, -1, 1, 1]
    boxes = boxes.clip(0, (columns, rows) * 2) * ((width / columns, height / rows) * 2)
    found, sizes = (
        scores[places, kinds].tolist(),
        np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]),
    )
    kept = (
        cv2.dnn.NMSBoxesBatched(sizes.tolist(), found, kinds.tolist(), _LEAST_SCORE, 0.4)
        if found
        else []
    )
    return [
        Zone(left, top, right, bottom, labels[kinds[n]], found[n])
        for n, (left, top, right, bottom) in zip(kept, boxes[list(kept)].tolist(), strict=True)
    ]


def support(zones: Sequence[Zone], area: Rect, *labels: str) -> float:
    """The best score of a zone with one of these labels that holds most of the area."""
    return max((z.score for z in zones if z.label in labels and area.share_in(z) > 0.6), default=0)


def _anchors() -> tuple[Array, Array]:
    centres, strides = [], []
    for stride in STRIDES:
        down, across = np.mgrid[: -(-GEAR[1] // stride), : -(-GEAR[2] // stride)]
        centres.append((np.column_stack([across.ravel(), down.ravel()]) + 0.5) * stride)
        strides.append(np.full((down.size, 1), stride))
    return np.concatenate(centres), np.concatenate(strides)
