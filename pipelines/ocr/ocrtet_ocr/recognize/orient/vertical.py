"""Tell vertical CJK writing from a rotated page.

The recogniser reads a vertical column lying on its side almost as well as a horizontal line. The
difference is that a column's characters read better once each is stood upright.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ocrtet_document.text.scripts import is_cjk, mostly_cjk
from ocrtet_ocr.geometry import rotated, slice_quad
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.recognize.engine.crops import crop_line
from ocrtet_ocr.recognize.engine.reader import LineCrop
from ocrtet_ocr.recognize.state import LineState, PageState

_SAMPLE_CHARACTERS = 6  # of each line that is tried
_DOWNWARD_BIAS = 0.85  # text that runs down the page is likelier to be vertical than any other


def find_vertical_writing(page: PageState) -> PageState:
    """The lines of one orientation are judged together, by the few that read best."""
    for orientation in range(4):
        group = [
            x for x in page.lines if x.orientation == orientation and mostly_cjk(x.reading.text)
        ]
        best = sorted(group, key=lambda line: -line.reading.score)[: 3 if orientation else 1]
        if crops := [crop for line in best for crop in _lying_and_standing(page, line)]:
            readings = page.read([(page.reader, crop) for crop in crops])
            lying, standing = (sum(x.score for x in readings[side::2]) for side in (0, 1))
            if standing > lying * (_DOWNWARD_BIAS if orientation == 1 else 1):
                columns = {line: replace(line, vertical=True) for line in group}
                page = page.with_lines(columns.get(line, line) for line in page.lines)
    return page


def _lying_and_standing(page: PageState, line: LineState) -> list[LineCrop]:
    """A few of the line's ideographs in a row: as they lie, and each rotated clockwise."""
    characters = [c for c in line.reading.characters if is_cjk(c.text) and c.text.isalpha()]
    if len(characters) < 2:
        return []
    quad, soften = rotated(line.quad, line.orientation), page.profile.soften_edges
    # Newspapers set flattened characters, so a square would take in parts of the next ones.
    pitch = np.median(np.diff([c.middle for c in line.reading.characters]))
    half = min(0.45 / line.aspect, 0.55 * pitch)
    quads = (
        slice_quad(quad, c.middle - half, c.middle + half) for c in characters[:_SAMPLE_CHARACTERS]
    )
    cells = [crop_line(page.pixels, x, LINE_HEIGHT, soften=soften) for x in quads]
    return [LineCrop.of_image(np.hstack(x)) for x in (cells, [np.rot90(y, -1) for y in cells])]
