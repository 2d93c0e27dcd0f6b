"""Bound the work that follows a page's first reading.

A line that reads badly is read up to a dozen times more, and one that reads well hardly at all.
So boxes that hold no text get no second reading, and only so many other bad lines do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocrtet_ocr.geometry import contains, thicknesses
from ocrtet_ocr.recognize.specks import specks_among
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, LineState, PageState, SkipReason
from ocrtet_ocr.row_index import RowIndex

MOST_BAD_LINES = 300
"""How many are read again, in addition to one for each line of the page that reads well."""
_MARK_SIZE = 0.75  # of its line's height


def limit_rereading(parts: Sequence[PageState]) -> list[PageState]:
    """Move the lines that are not to be read again from `lines` to `skipped`."""
    lines = [line for part in parts for line in part.lines]
    specks = specks_among(lines, parts[0].pixels)
    reasons: dict[LineState, SkipReason] = dict.fromkeys(specks, "specks")
    reasons |= dict.fromkeys(
        _over_the_limit([x for x in lines if x not in specks]), "unchecked_text"
    )
    return [
        replace(
            part,
            lines=_without_stray_marks(part, [x for x in part.lines if x not in reasons]),
            skipped={x: reasons[x] for x in part.lines if x in reasons},
        )
        for part in parts
    ]


def _over_the_limit(lines: Sequence[LineState]) -> list[LineState]:
    """Those in which the least was read, since a second reading is least likely to save them."""
    bad = [line for line in lines if line.reading.confidence < LOW_CONFIDENCE]
    bad.sort(key=lambda line: -line.reading.score)
    return bad[MOST_BAD_LINES + len(lines) - len(bad) :]


def _without_stray_marks(page: PageState, lines: list[LineState]) -> list[LineState]:
    """Drop each box on a vowel or tone mark that the profile's margin takes into its own line."""
    long = [page.crop(x).quad for x in lines if page.profile.margin and len(x.reading.text) > 2]
    if not long:
        return lines
    index = RowIndex(np.array(long))

    def is_stray(line: LineState) -> bool:
        if len(line.reading.text) > 1 or line.reading.text.isdigit():
            return False
        around = index.around(centre := line.quad.mean(axis=0))
        is_small = np.ptp(line.quad, axis=0).max() < _MARK_SIZE * thicknesses(around)
        return bool((contains(around, centre) & is_small).any())

    return [line for line in lines if not is_stray(line)]
