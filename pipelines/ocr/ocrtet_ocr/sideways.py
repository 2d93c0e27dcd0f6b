"""Text that runs across its page, such as a stamp in the margin, is detected in bits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ocrtet import Array
from ocrtet_ocr.ctc import Reading
from ocrtet_ocr.geometry import rectangle
from ocrtet_ocr.orientation import SURE
from ocrtet_ocr.scripts import mostly_cjk

_WIDEST_GAP = 1.4  # in widths: the detector often misses a character or two between the bits


def is_bit(aspect: float, turn: int, reading: Reading) -> bool:
    """A stretch read across the page, or a lone character that is wider than tall."""
    return turn % 2 == 1 or (1.05 < aspect < 2 and len(reading.characters) <= 2)


def stacks(quads: Array) -> Iterator[tuple[list[int], Array]]:
    """Runs of like-sized quads one below another, each with a quad that has room for lost ends."""
    lows, highs = quads.min(axis=1), quads.max(axis=1)
    widths, middles = (highs - lows)[:, 0], (highs + lows)[:, 0] / 2
    free = np.ones(len(quads), bool)
    order = np.argsort(lows[:, 1], kind="stable")
    for first in order:
        if not free[first]:
            continue
        width, members, bottom = widths[first], [], highs[first, 1]
        alike = free & (np.abs(middles - middles[first]) < 0.3 * width)
        alike &= np.abs(widths - width) < 0.5 * width
        for index in order[alike[order]]:
            if lows[index, 1] - bottom > _WIDEST_GAP * width:
                break
            members.append(int(index))
            bottom = max(bottom, highs[index, 1])
        free[members] = False
        if len(members) > 1:
            left, right = np.median(lows[members, 0]), np.median(highs[members, 0])
            yield members, rectangle(left, lows[first, 1] - width, right, bottom + width)


def is_whole(joined: Reading, bits: Sequence[Reading]) -> bool:
    """Whether the bits read at least as well together. A column of a table does not."""
    apart = sum(bit.evidence for bit in bits)
    return (
        joined.confidence >= SURE
        and joined.evidence >= 0.85 * apart
        and not mostly_cjk(joined.text)
    )
