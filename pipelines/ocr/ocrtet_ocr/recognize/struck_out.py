"""Mark the characters that are struck out, in OCR's lines and in a PDF's own text alike."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocrtet import Array, report_progress
from ocrtet_client import PageWarning
from ocrtet_document.grouping import runs
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.geometry import heights, lengths, slice_quad, whole_pixels
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.recognize.strokes import MARGIN, LineImage, Stroke, runs_of

# Arabic and the scripts of India join their letters with a stroke of their own.
_SEPARATE_LETTER = re.compile(r"[^\W_\u0600-\u0fff\ufb50-\ufeff]")
_MORE_OF_THE_WORD = re.compile(r"\S?[^\W_]")
_LONG_WORD = re.compile(r"[0-9A-Za-zÀ-ԯ]{4,}")
_COVERED = 0.8  # of the width of its letters, at the least
# Heights of a line, in pixels.
_LEGIBLE = 11
_SHARP = 24  # in smaller print, blur joins a few letters in a row
_CROSSING = 2.0  # pixels by which a letter must stand out on both sides of the stroke
_DETAIL = (
    "Some text is struck out. `text` holds it like any other; its words have `struck_out` in JSON, "
    "and Markdown, HTML, Excel and CSV mark it."
)


class _Evidence(NamedTuple):
    length: float
    """The stroke's, as a fraction of the width of its letters."""
    strength: float
    """Its contrast where that is weakest, as a fraction of its usual one."""
    bare: float
    """The fraction of the places between and beside its letters at which it is the only ink."""
    height: float
    """The most that is allowed, from the letters' feet at 0 to their tops at 1."""


# By the number of letters. The fewer they are, the likelier their own strokes line up.
_NEEDED = {
    1: _Evidence(0.93, 0.85, 0.5, 0.65),
    2: _Evidence(0.85, 0.8, 0.6, 0.7),
    3: _Evidence(0.85, 0.78, 0.4, 0.7),
    4: _Evidence(0.85, 0.78, 0.4, 0.77),
    5: _Evidence(_COVERED, 0.72, 0.2, 0.77),
}


@dataclass(frozen=True, slots=True, eq=False)
class _Strike:
    line: int
    characters: list[int]
    ends: Array
    """[2, 2]: where the stroke enters and leaves the line's image, on the page."""
    runs_on: tuple[bool, bool]
    """Whether it goes on beyond each of those."""
    along: Array
    """The direction of its line, as a unit vector."""
    height: float


_Piece = tuple[float, float, _Strike]  # with where it starts and ends along its row


def mark_struck_out(page: Recognized, pixels: Array) -> Recognized:
    strikes = [x for n, line in enumerate(page.lines) for x in _strikes(n, line, pixels)]
    struck: dict[int, set[int]] = {}
    for strike in _without_rules(strikes):
        struck.setdefault(strike.line, set()).update(strike.characters)
    if not struck:
        return page
    lines = [_marked(x, struck[n]) if n in struck else x for n, x in enumerate(page.lines)]
    first = lines[min(struck)]
    spans = np.array(first.spans)[first.struck_out]
    quad = slice_quad(np.array(first.quad), spans.min(), spans.max())
    (box,) = whole_pixels(quad[None], *pixels.shape[1::-1])
    warning = PageWarning(code="struck_out_text", detail=_DETAIL, box=box)
    return page.model_copy(update={"lines": lines, "warnings": [*page.warnings, warning]})


def _strikes(number: int, line: RecognizedLine, pixels: Array) -> Iterator[_Strike]:
    report_progress()
    quad, text = np.array(line.quad), line.text
    letters = np.array([found.start() for found in _SEPARATE_LETTER.finditer(text)], int)
    height = float(heights(quad))
    if line.vertical or not len(letters) or len(line.spans) != len(text) or height < _LEGIBLE:
        return
    image = LineImage(pixels, quad)
    along = (quad[1] - quad[0]) / max(1.0, float(lengths(quad)))
    spans = image.column(np.array(line.spans))
    middles = spans.mean(axis=1)
    letters = letters[np.argsort(middles[letters])]
    could_be_struck = partial(_could_be_struck, text, is_sharp=height >= _SHARP)
    candidates = image.candidates()
    # Most candidates are a part of one letter. Sorting those out first saves most of the time.
    first, end = np.searchsorted(middles[letters], candidates).T
    widths = spans[letters[end - 1], 1] - spans[letters[first % len(letters)], 0]
    is_wide = (end > first) & (np.diff(candidates)[:, 0] > _COVERED * widths)
    for candidate, a, b in zip(candidates[is_wide], first[is_wide], end[is_wide], strict=True):
        for stroke in image.strokes(*candidate) if could_be_struck(letters[a:b]) else ():
            own = letters[slice(*np.searchsorted(middles[letters], (stroke.left, stroke.right)))]
            if could_be_struck(own) and _crosses(stroke, spans[own], text, own):
                ends = np.array([(stroke.left, stroke.rows[0]), (stroke.right, stroke.rows[-1])])
                runs_on = stroke.left < 2, stroke.right > image.length + 2 * MARGIN - 2
                yield _Strike(
                    number,
                    _covered(stroke, middles, line),
                    image.on_page(ends),
                    runs_on,
                    along,
                    height,
                )


def _could_be_struck(text: str, letters: Array, is_sharp: bool) -> bool:
    """Neighbouring letters often touch, so a part of a word must be longer than a whole one."""
    own = "".join(text[n] for n in letters)
    if not own.strip("ft") or (len(own) == 1 and not own.isdecimal()):
        return False  # the bars of f and t run together
    if len(own) == 2 and own.islower() and not is_sharp:
        return False  # blur closes two small letters to a band, as in `we`
    is_ligature = not own.strip("ftil")  # as in ffi, whose bar runs through all three
    if not is_ligature and len(own) >= (8 if not is_sharp else 2 if own.isdecimal() else 3):
        return True
    start, end = int(letters.min()), int(letters.max()) + 1
    sides = text[max(0, start - 2) : start][::-1], text[end : end + 2]
    return not any(_MORE_OF_THE_WORD.match(side) and not is_cjk(side[0]) for side in sides)


def _crosses(stroke: Stroke, spans: Array, text: str, letters: Array) -> bool:
    """Whether it runs through the middle of these letters, and is no part of them."""
    bounds = np.clip(np.sort(spans) - stroke.left, 0, len(stroke.rows) - 1).astype(int)
    reach = np.array(
        [[x[a : b + 1].max() for x in (stroke.above, stroke.below)] for a, b in bounds]
    )
    if (reach.min(axis=1) >= _CROSSING).mean() < 0.7:
        return False
    above, below = np.median(reach, axis=0)
    # The bars of 4 and of A are lower than a strike, and can touch from one letter to the next.
    lowest = 0.36 if all(text[n] in "4A" for n in letters) else 0.26
    is_bare = np.maximum(stroke.above, stroke.below) < _CROSSING
    bridged = sum(stroke.is_alone[a : b + 1].any() for a, b in pairwise(bounds.sum(axis=1) // 2))
    needed = _NEEDED[min(len(letters), max(_NEEDED))]
    return bool(
        lowest <= below / (above + below) <= needed.height
        and 2 * bridged >= len(letters) - 1
        and len(stroke.rows) >= needed.length * np.ptp(spans)
        and np.percentile(stroke.strength[2:-2], 3) >= needed.strength
        and len(runs_of(is_bare)) >= needed.bare * (len(letters) + 1)
    )


def _covered(stroke: Stroke, middles: Array, line: RecognizedLine) -> list[int]:
    """The characters under it. OCR places a word's first and last letter only roughly."""
    is_covered = (stroke.left < middles) & (middles < stroke.right)
    for word in _LONG_WORD.finditer(line.text) if line.source == "ocr" else ():
        if is_covered[slice(*word.span())].sum() == len(word[0]) - 1:
            is_covered[slice(*word.span())] = True
    return [int(n) for n in np.flatnonzero(is_covered)]


def _without_rules(strikes: list[_Strike]) -> Iterator[_Strike]:
    """A strike begins and ends beside text, even across a row. A form's rule does not."""
    ends = np.array([strike.ends for strike in strikes])
    for strike in strikes:
        report_progress()
        if not any(strike.runs_on):
            yield strike
            continue
        along = strike.along
        places, offsets = ((ends - strike.ends[0]) @ x for x in (along, (-along[1], along[0])))
        in_row = np.flatnonzero(np.abs(offsets.mean(axis=1)) < strike.height / 2)
        row = sorted(((*places[n], strikes[n]) for n in in_row), key=lambda piece: piece[0])
        for pieces in runs(row, _is_one_stroke):
            first, last = pieces[0][2], max(pieces, key=lambda piece: piece[1])[2]
            if any(x is strike for *_, x in pieces) and not (first.runs_on[0] or last.runs_on[1]):
                yield strike


def _is_one_stroke(pieces: list[_Piece], piece: _Piece) -> bool:
    (_, end, last), (start, _, strike) = pieces[-1], piece
    return start < end or (last.runs_on[1] and strike.runs_on[0])


def _marked(line: RecognizedLine, struck: set[int]) -> RecognizedLine:
    """Tracked changes set a new figure right against the old one, so a space is put between."""
    text, spans, confidences = list(line.text), list(line.spans), list(line.confidences)
    borders = [
        n
        for n in range(1, len(text))
        if (n in struck) != (n - 1 in struck) and line.text[n - 1 : n + 1].isdecimal()
    ]
    for n in reversed(borders):
        text.insert(n, " ")
        spans.insert(n, (spans[n][0], spans[n][0]))
        confidences[n:n] = confidences[n : n + 1]
    changes = {"text": "".join(text), "spans": spans, "confidences": confidences}
    for name, indices in (("struck_out", sorted(struck)), ("corrected", line.corrected)):
        changes[name] = [n + bisect(borders, n) for n in indices]
    return line.model_copy(update=changes)
