"""The pass that lengthens a box whose end cuts off a letter.

On paper, detection finds such ink by itself. On a sign or a screen only the recogniser can.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ocrtet_ocr.geometry import section, turned
from ocrtet_ocr.pixels import sampled
from ocrtet_ocr.readings import Character
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.orientation import SURE
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.row_index import RowIndex
from ocrtet_ocr.views import negative

# In heights of the line.
_REACH = 0.55
_SHOWN = 4
_LIKE_RULES = "Il1i"


def lengthen_clipped(draft: Draft, read: Read) -> Draft:
    """Where two views of the longer end add the same letter to the word that was there."""
    quads = RowIndex(np.reshape([line.quad for line in draft.lines], (-1, 4, 2)))
    ends = [
        (index, at_end)
        for index, line in enumerate(draft.lines)
        if len(line.reading.text) > 2 and line.reading.confidence >= SURE
        for at_end in (False, True)
        if _ink_goes_on(draft, line, at_end, quads)
    ]
    strips = [_longer_end(draft, draft.lines[index], at_end) for index, at_end in ends]
    readings = iter(read([replace(x, filters=f) for x in strips for f in ((), (negative,))]))
    lines = list(draft.lines)
    for index, at_end in ends:
        step = -1 if at_end else 1  # everything is looked at from the outside in
        known, views = draft.lines[index].reading.text[::step], [next(readings), next(readings)]
        texts = [view.text[::step] for view in views]
        if all(x[1:3] == known[:2] and x[0] == texts[0][0] and x[:3] != known[:3] for x in texts):
            added = [view.characters[::step][0] for view in views]
            letter = added[0].text.isalpha() and added[0].text not in _LIKE_RULES
            if letter and min(character.confidence for character in added) >= SURE:
                lines[index] = _lengthened(draft, lines[index], at_end, added[0])
    return replace(draft, lines=lines)


def _ink_goes_on(draft: Draft, line: Line, at_end: bool, quads: RowIndex) -> bool:
    strip = draft.strip(line, line.turn)
    reach = 0.3 / strip.aspect
    outside = section(strip.quad, *((1, 1 + reach) if at_end else (-reach, 0)))
    spreads = [sampled(draft.pixels[..., 1], x, 16, 16)[4:-4].std() for x in (outside, strip.quad)]
    return spreads[0] > 0.5 * spreads[1] and not len(quads.around(outside.mean(axis=0)))


def _longer_end(draft: Draft, line: Line, at_end: bool) -> Strip:
    strip = draft.strip(line, line.turn)
    reach, shown = _REACH / strip.aspect, min(1, _SHOWN / strip.aspect)
    span = (1 - shown, 1 + reach) if at_end else (-reach, shown)
    return replace(strip, quad=section(strip.quad, *span))


def _lengthened(draft: Draft, line: Line, at_end: bool, added: Character) -> Line:
    strip = draft.strip(line, line.turn)
    reach = _REACH / strip.aspect
    share = reach / (1 + reach)
    if at_end:
        old = line.reading.moved(0, 1 - share).characters
        characters = [*old, added._replace(start=old[-1].end, end=1 - share / 4)]
    else:
        old = line.reading.moved(share, 1).characters
        characters = [added._replace(start=share / 4, end=old[0].start), *old]
    quad = turned(section(strip.quad, *((0, 1 + reach) if at_end else (-reach, 1))), -line.turn)
    return replace(line, quad=quad, readings={line.turn: line.reading.of(characters)})
