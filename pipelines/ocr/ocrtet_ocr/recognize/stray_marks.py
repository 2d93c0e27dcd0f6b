"""The pass that drops a box on a vowel or tone mark, which its own line has read already."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ocrtet_ocr.geometry import contains, loosened, thicknesses, turned
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.row_index import RowIndex

_SMALL = 0.75  # of its line's height


def drop_stray_marks(draft: Draft, read: Read) -> Draft:
    long = [line for line in draft.lines if len(line.reading.text) > 2]
    if not (draft.profile.margin and long):
        return draft
    index = RowIndex(
        np.array([loosened(turned(x.quad, x.turn), draft.profile.margin) for x in long])
    )

    def is_stray(line: Line) -> bool:
        if len(line.reading.text) > 1 or line.reading.text.isdigit():
            return False
        around = index.around(centre := line.quad.mean(axis=0))
        is_small = np.ptp(line.quad, axis=0).max() < _SMALL * thicknesses(around)
        return bool((contains(around, centre) & is_small).any())

    return replace(draft, lines=[line for line in draft.lines if not is_stray(line)])
