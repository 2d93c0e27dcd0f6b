"""Which way text runs, settled by reading it both ways.

A `turn` counts clockwise quarters from a detected quad to the direction of reading: 0 runs right,
1 down, 2 left and 3 up. The recogniser is the judge, since it is far surer of upright text, and
PP-OCR's own 180-degree classifier flips clean upright lines.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import Array
from ocrtet_ocr.crops import crop_line
from ocrtet_ocr.ctc import Reading
from ocrtet_ocr.gears import LINE_HEIGHT
from ocrtet_ocr.geometry import heights, lengths, section
from ocrtet_ocr.scripts import is_cjk

SURE = 0.9
"""Text read the wrong way round does not reach this confidence."""

LIKELY = 0.8
"""The least confidence with which one line may run against its page."""

_SAMPLE = 4
_ELONGATED = 1.5
_TALLEST_CHARACTER = 2.5
_CELLS = 6


def aspects(quads: Array) -> Array:
    return np.asarray(np.maximum(lengths(quads), 1e-3) / np.maximum(heights(quads), 1e-3))


def sample_lines(quads: Array) -> tuple[int, list[int]]:
    """The axis (0 level, 1 upright) along which most text runs, and its most telling lines."""
    shapes = aspects(quads)
    level, upright = shapes[shapes >= _ELONGATED], 1 / shapes[shapes <= 1 / _TALLEST_CHARACTER]
    axis = int(upright.sum() > level.sum())
    along = 1 / shapes if axis else shapes
    longest = np.argsort(-along, kind="stable")[:_SAMPLE]
    return axis, [int(index) for index in longest if along[index] >= _ELONGATED]


def first_turn(aspect: float, page_turn: int) -> int:
    """The page's direction, unless the quad plainly runs across it."""
    along = 1 / aspect if page_turn % 2 else aspect
    return page_turn if along > 1 / _TALLEST_CHARACTER else 1 - page_turn % 2


def other_turns(aspect: float, turn: int, page_turn: int, reading: Reading) -> list[int]:
    """The directions still worth trying for a line that has been read in one."""
    along = 1 / aspect if turn % 2 else aspect
    if along < 1 / _ELONGATED:  # one tall character, or a short word across the page
        return [1 - turn % 2, 3 - turn % 2]
    if reading.confidence >= SURE and len(reading.characters) >= along / 3:
        return []
    flipped = [(turn + 2) % 4] if along >= _ELONGATED else []
    return flipped if turn == page_turn else [*flipped, page_turn]


def is_better(rival: Sequence[Reading], holder: Sequence[Reading]) -> bool:
    """Whether to give up one direction for another. In doubt, the holder stays."""
    if sum(len(reading.characters) for reading in rival) < 2:
        return False
    surer = mean_confidence(rival) > max(0.7, mean_confidence(holder) + 0.05)
    gained, held = (sum(reading.evidence for reading in side) for side in (rival, holder))
    return gained > (1.15 * held + 0.1 if surer else 2 * held + 0.5)


def mean_confidence(readings: Sequence[Reading]) -> float:
    weights = [max(1, len(reading.characters)) for reading in readings]
    return float(np.average([reading.confidence for reading in readings], weights=weights))


def cells_both_ways(page: Array, quad: Array, reading: Reading) -> tuple[Array, Array] | None:
    """A few of a line's CJK characters in a row: as they lie, and each turned clockwise.

    The recogniser reads a vertical column lying on its side as readily as a level line, so only
    this tells vertical writing from a turned page: its characters read better once turned.
    """
    characters = [c for c in reading.characters if is_cjk(c.text) and c.text.isalpha()][:_CELLS]
    if len(characters) < 2:
        return None
    half = 0.45 / float(aspects(quad))
    cells = [
        crop_line(page, section(quad, middle - half, middle + half), LINE_HEIGHT)
        for middle in ((c.start + c.end) / 2 for c in characters)
    ]
    return np.hstack(cells), np.hstack([np.rot90(cell, -1) for cell in cells])
