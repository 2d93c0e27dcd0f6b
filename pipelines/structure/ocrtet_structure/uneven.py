"""Level the rows of a photo that no rotation makes level: a curled page, or tilted receipts.

The OCR pipeline has followed the paper, so the rows of the page's `text` are right where the boxes'
heights would put an amount beside the wrong label.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ocrtet import Array
from ocrtet_client import Page
from ocrtet_document.slants import is_overlaid

_TILTED = 0.025, 0.7  # slopes
_STEEP = 0.25
_MANY = 0.25  # of the text; less may be a stamp or a watermark


def is_uneven(page: Page, quads: Array) -> bool:
    """`quads` are the lines' boxes after deskewing."""
    if not page.lines or any(line.source == "pdf" for line in page.lines):
        return False
    if is_overlaid(quads[:, :2]).any():  # either direction may be the watermark's
        quads = quads[
            abs(quads[:, 1, 1] - quads[:, 0, 1]) < _STEEP * abs(quads[:, 1, 0] - quads[:, 0, 0])
        ]
    runs, rises = abs(quads[:, 1] - quads[:, 0]).T
    is_tilted = (rises > _TILTED[0] * runs + 1) & (rises < _TILTED[1] * runs)
    return bool(runs[is_tilted].sum() > _MANY * runs.sum())


def word_height(words: Array, line_height: float) -> float:
    """The box of a bent line is taller than its text, but those of its words are not."""
    heights = np.linalg.norm(words[:, 3] - words[:, 0], axis=1)
    return float(np.median(heights)) if len(words) else line_height


def rows_in_text(page: Page) -> Iterator[range]:
    """The indices of the lines of each row, for as long as `text` and `lines` agree."""
    first = 0
    for row in filter(None, page.text.split("\n")):
        end, length = first, -1
        while end < len(page.lines) and length < len(row):
            end, length = end + 1, length + 1 + len(page.lines[end].text)
        if " ".join(line.text for line in page.lines[first:end]) != row:
            return
        yield range(first, end)
        first = end
