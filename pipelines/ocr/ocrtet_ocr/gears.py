"""The input shapes that the networks run at.

An NPU is compiled for each shape, and OpenVINO keeps kernels for each, so the lists are short.
The pipeline works with whichever gears its networks report.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ocrtet import Shape

LINE_HEIGHT = 48
QUICK_HEIGHT = 32
"""PP-OCR is trained at this height too. v6 reads clear print as well there, and v4 does not."""
COLUMN_WIDTH = 8
"""Pixels of a line for each column of the recogniser's output."""
TILE_STEP = 160


# Height and width: crops and strips, then pages either way up.
_TILES = [
    (160, 320), (160, 960), (320, 320), (320, 640), (320, 1280), (640, 320), (480, 640), (640, 480),
    (640, 960), (960, 640), (800, 960), (960, 800), (800, 1120), (1120, 800), (736, 1280),
    (1280, 800), (1120, 1120),
]  # fmt: skip
_WIDTHS = (56, 96, 136, 184, 240, 312, 400, 512, 656, 840, 1080)


def _gears(batches: Callable[[int], Sequence[int]]) -> dict[str, list[Shape]]:
    return {
        "detector": [(1, height, width, 3) for height, width in _TILES],
        "recognizer": [(n, LINE_HEIGHT, width, 3) for width in _WIDTHS for n in batches(width)],
    }


# The two differ only in their batches, so that a page reads the same on either.
CPU_GEARS = _gears(lambda width: (1, 4) if width < 320 else (1,))  # only short lines gain
NPU_GEARS = _gears(lambda width: (4, 16) if width < 320 else (4,))


def gears_for(network: str, model: str, table: dict[str, list[Shape]]) -> list[Shape]:
    """A network's gears from one of the tables, with the quick height where the model suits it."""
    gears = table[network]
    if network != "recognizer" or "v6" not in model.lower():
        return gears
    return [*gears, *((batch, QUICK_HEIGHT, width, 3) for batch, _, width, _ in gears)]
