"""The pass that tells vertical CJK writing from a page that lies on its side.

The recogniser reads a vertical column lying on its side as readily as a level line. What differs
is that the column's characters read better once each is turned by itself.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import aspects, rectangle, section, turned
from ocrtet_ocr.language.scripts import is_cjk, mostly_cjk
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.recognize.crops import crop_line
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.reader import Strip

_CHARACTERS = 6  # of each line that is tried


def find_vertical_writing(draft: Draft, read: Read) -> Draft:
    """Lines that run the same way are judged together, by the clearest few."""
    for turn in range(4) if draft.options.orientation else ():
        group = {
            index: line
            for index, line in enumerate(draft.lines)
            if line.turn == turn and mostly_cjk(line.reading.text)
        }
        clearest = sorted(group.values(), key=lambda x: -x.reading.evidence)[: 3 if turn else 1]
        images = [image for line in clearest for image in _characters_both_ways(draft, line)]
        if not images:
            continue
        readings = read([Strip(x, rectangle(0, 0, *x.shape[1::-1])) for x in images])
        lying, standing = (sum(r.evidence for r in readings[side::2]) for side in (0, 1))
        # Text that runs down the page is likelier to be vertical than any other is.
        if standing > lying * (0.85 if turn == 1 else 1.0):
            draft = draft.with_lines({n: replace(x, vertical=True) for n, x in group.items()})
    return draft


def _characters_both_ways(draft: Draft, line: Line) -> list[Array]:
    """A few of a line's CJK characters in a row: as they lie, and each turned clockwise."""
    characters = [c for c in line.reading.characters if is_cjk(c.text) and c.text.isalpha()]
    if len(characters) < 2:
        return []
    quad = turned(line.quad, line.turn)
    half, soften = 0.45 / float(aspects(quad)), draft.profile.soften_edges
    cells = [
        crop_line(draft.pixels, section(quad, at - half, at + half), LINE_HEIGHT, soften=soften)
        for at in ((c.start + c.end) / 2 for c in characters[:_CHARACTERS])
    ]
    return [np.hstack(cells), np.hstack([np.rot90(cell, -1) for cell in cells])]
