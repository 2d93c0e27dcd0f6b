"""The gears of the two networks: the static input shapes that they are compiled for.

An NPU is compiled for each shape, and OpenVINO keeps kernels for each, so the lists are short.
The pipeline works with whichever gears its networks report.
"""

from __future__ import annotations

from ocrtet import Shape
from ocrtet_ocr.networks.profiles import Profile

COLUMN_WIDTH = 8
"""Pixels of a line for each column of the recogniser's output."""
TILE_STEP = 160

# Height and width: crops and single lines, then pages either way up.
_TILES = [
    (160, 320), (160, 960), (320, 320), (320, 640), (320, 1280), (640, 320), (480, 640), (640, 480),
    (640, 960), (960, 640), (800, 960), (960, 800), (800, 1120), (1120, 800), (736, 1280),
    (1280, 800), (1120, 1120),
]  # fmt: skip
DETECTOR_GEARS: list[Shape] = [(1, height, width, 3) for height, width in _TILES]

_SHORT_LINE = 320  # only lines narrower than this gain from a large batch


def recognizer_gears(profile: Profile, npu: bool = False) -> list[Shape]:
    """A CPU's and an accelerator's differ only in batch size, so a page reads alike on either."""
    # A page has few lines of most widths. Without a batch of one, a third would be padding.
    any_line, short_line = ((1, 4), (1, 4, 16)) if npu else ((1,), (1, 4))
    return [
        (batch, height, width, 3)
        for height in profile.heights
        for width in profile.widths
        for batch in (short_line if width < _SHORT_LINE else any_line)
    ]
