"""Run Table Transformer: one network finds a page's tables, and another a table's grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from ocrtet import Array, Network, Shape, run_in_gears
from ocrtet_structure.boxes import Rect
from ocrtet_structure.layout import LayoutBox, PredictedGrid

DETECTOR_LABELS = ["table", "table rotated"]
STRUCTURE_LABELS = ["table", "column", "row", "header", "group title", "merged cell"]
DETECTOR_GEARS: list[Shape] = [(1, 800, 608, 3), (1, 608, 800, 3)]
STRUCTURE_GEARS: list[Shape] = [
    *((1, height, 800, 3) for height in (192, 288, 416, 576, 800)),
    *((1, 800, width, 3) for width in (576, 416)),
]

_MAX_STRETCH = 1.15  # a page that differs more from the gear's shape gets white margins
_MAX_ASPECT = 3  # the text of a longer page would be too small
_MIN_TABLE_SCORE, _MIN_PART_SCORE = 0.3, 0.5


def detect_tables(page: Array, network: Network) -> list[LayoutBox]:
    height, width = page.shape[:2]
    if max(height, width) > _MAX_ASPECT * min(height, width):
        return []
    _, rows, columns, _ = DETECTOR_GEARS[width > height]
    zoom = _MAX_STRETCH * min(rows / height, columns / width)
    margins = [
        max(0, round((room / zoom - side) / 2)) for room, side in ((columns, width), (rows, height))
    ]
    seen = Rect(0, 0, width, height).padded(*margins)
    across, down = round(margins[0] * zoom), round(margins[1] * zoom)
    small = _resized(page, columns - 2 * across, rows - 2 * down)
    pixels = np.pad(small, ((down, down), (across, across), (0, 0)), constant_values=255)
    return _objects(pixels, network, seen, DETECTOR_LABELS, _MIN_TABLE_SCORE)


def read_grid(table: Array, network: Network) -> PredictedGrid:
    height, width = table.shape[:2]
    # In doubt the table is made taller, since rows are harder to tell apart than columns.
    wanted = 1.1 * height / width
    _, down, across, _ = min(STRUCTURE_GEARS, key=lambda x: abs(math.log(x[1] / x[2] / wanted)))
    seen = Rect(0, 0, width, height)
    found = _objects(
        _resized(table, across, down), network, seen, STRUCTURE_LABELS, _MIN_PART_SCORE
    )
    rows = sorted(_distinct(found, "row", _vertical_overlap), key=lambda row: row.y)
    columns = sorted(_distinct(found, "column", _horizontal_overlap), key=lambda column: column.x)
    spans = [
        (_covered(rows, box, _vertical_overlap), _covered(columns, box, _horizontal_overlap))
        for box in found
        if box.label in ("merged cell", "group title")
    ]
    headers = (_covered(rows, box, _vertical_overlap) for box in found if box.label == "header")
    return PredictedGrid(
        rows=sorted((a.bottom + b.top) / 2 for a, b in pairwise(rows)),
        columns=sorted((a.right + b.left) / 2 for a, b in pairwise(columns)),
        spans=[span for span in spans if len(span[0]) * len(span[1]) > 1],
        header_rows=max((len(header) for header in headers if 0 in header), default=0),
    )


def _resized(image: Array, width: int, height: int) -> Array:
    method = cv2.INTER_AREA if image.shape[1] > width else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=method)


def _objects(
    pixels: Array, network: Network, seen: Rect, labels: Sequence[str], min_score: float
) -> list[LayoutBox]:
    """The likeliest first. `seen` is the area that `pixels` show."""
    (scores,), (boxes,) = run_in_gears(network, pixels[None])
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    edges = np.hstack([centres - sizes / 2, centres + sizes / 2])
    edges = edges * ((seen.width, seen.height) * 2) + (seen.left, seen.top) * 2
    found = [
        LayoutBox(left, top, right, bottom, labels[own.argmax()], float(own.max()))
        for (left, top, right, bottom), own in zip(edges.tolist(), scores, strict=True)
        if own.max() > min_score
    ]
    return sorted(found, key=lambda box: -box.score)


_Overlap = Callable[[Rect, Rect], float]


def _vertical_overlap(row: Rect, other: Rect) -> float:
    return row.shared_height(other) / max(row.height, 1)


def _horizontal_overlap(column: Rect, other: Rect) -> float:
    return column.shared_width(other) / max(column.width, 1)


def _distinct(found: list[LayoutBox], label: str, overlap: _Overlap) -> list[Rect]:
    """Non-maximum suppression."""
    kept: list[Rect] = []
    for box in (box for box in found if box.label == label):
        if all(max(overlap(box, other), overlap(other, box)) < 0.5 for other in kept):
            kept.append(box)
    return kept


def _covered(strips: list[Rect], box: Rect, overlap: _Overlap) -> range:
    numbers = [n for n, strip in enumerate(strips) if overlap(strip, box) > 0.5]
    return range(numbers[0], numbers[-1] + 1) if numbers else range(0)
