"""The input shapes that the networks run at.

An NPU is compiled for each shape, and OpenVINO keeps kernels for each, so the lists are short.
The pipeline works with whichever gears its networks report.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from ocrtet import Shape

LINE_HEIGHT = 48
COLUMN_WIDTH = 8
"""Pixels of a line for each column of the recogniser's output."""
TILE_STEP = 160


def _tiles(sides: Sequence[int]) -> list[Shape]:
    return [(1, height, width, 3) for height, width in product(sides, sides)]


def _lines(batches_by_width: dict[int, Sequence[int]]) -> list[Shape]:
    return [
        (batch, LINE_HEIGHT, width, 3)
        for width, batches in batches_by_width.items()
        for batch in batches
    ]


CPU_GEARS = {
    "detector": _tiles(range(TILE_STEP, 1281, TILE_STEP)),
    # Only short lines gain from sharing a batch on a CPU.
    "recognizer": _lines(
        dict.fromkeys((48, 80, 112, 144), (1, 2, 4))
        | dict.fromkeys((192, 240, 288, 352, 416, 480, 576, 672, 800, 960, 1120, 1280), (1,))
    ),
}

NPU_GEARS = {
    "detector": _tiles((320, 800, 1280)),
    "recognizer": _lines(dict.fromkeys((96, 192, 320, 480, 800, 1280), (4, 16))),
}
