"""Split a line that the detector ran across a narrow gutter into the next column."""

from __future__ import annotations

from itertools import pairwise
from statistics import fmean

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.geometry import directions, heights, lengths, rotation, slice_quad
from ocrtet_ocr.lines import RecognizedLine
from ocrtet_ocr.row_index import RowIndex

# In heights of the line.
_GAP = 0.4
_WIDE_GAP = 0.55
_SHORTEST_PART = 3
_NEARBY = 6
_ALIGNED = 0.6


def split_at_gutters(lines: list[RecognizedLine]) -> list[RecognizedLine]:
    """A gap in a line is a gutter if the lines around it start where it ends, and few cross it."""
    quads = np.array([line.quad for line in lines])
    gaps = [_gaps(line, _GAP) for line in with_progress(lines)]
    if not any(gaps):
        return lines
    # Where most lines ran across, only their own wide gaps, one under another, show the gutter.
    pieces = RowIndex(
        np.array([part.quad for line in lines for part in _parts(line, _gaps(line, _WIDE_GAP))])
    )
    wholes = RowIndex(quads)

    def is_gutter(quad: Array, end: float) -> bool:
        beside, across = _lines_around(wholes, quad, end)
        if beside >= max(3, across / 2):
            return True
        beside, across = _lines_around(pieces, quad, end)
        return beside >= max(4, 3 * across)

    parts = []
    for line, quad, own in with_progress(zip(lines, quads, gaps, strict=True)):
        cuts = [(a, b) for a, b in own if is_gutter(quad, line.spans[b][0])]
        parts += _parts(line, cuts)
    return parts


def _gaps(line: RecognizedLine, least: float) -> list[tuple[int, int]]:
    """The characters to the left and right of each gap of at least this many heights."""
    if line.vertical or not len(line.text) == len(line.spans) == len(line.confidences):
        return []
    quad = np.array(line.quad)
    height = float(heights(quad)) / max(1.0, float(lengths(quad)))  # as a fraction of the length
    inked = [index for index, character in enumerate(line.text) if character != " "]
    inked.sort(key=line.spans.__getitem__)  # right-to-left text is not read as it stands
    return [
        (before, after)
        for before, after in pairwise(inked)
        if line.spans[after][0] - line.spans[before][1] > least * height
        and _SHORTEST_PART * height < line.spans[after][0] < 1 - _SHORTEST_PART * height
    ]


def _lines_around(index: RowIndex, quad: Array, end: float) -> tuple[int, int]:
    """How many nearby rows break where this gap ends, and how many run across it."""
    origin = slice_quad(quad, end, end).mean(axis=0)
    size = max(1.0, float(heights(quad)))
    quads = index.close_to(origin, 2 * _NEARBY * size)
    deskewed = (quads - origin) @ rotation(float(directions(quad))) / size
    rows = np.abs(deskewed[..., 1].mean(axis=1))
    near = deskewed[(rows > 0.5) & (rows < _NEARBY)]
    left, right = near[..., 0].min(axis=1), near[..., 0].max(axis=1)
    starting = np.count_nonzero(np.abs(left + 0.25) < _ALIGNED)  # a quad begins before its ink
    ending = np.count_nonzero((right < 0) & (right > -2 * _SHORTEST_PART))
    crossing = np.count_nonzero((left < -1) & (right > 1))
    return min(starting, ending), crossing


def _parts(line: RecognizedLine, cuts: list[tuple[int, int]]) -> list[RecognizedLine]:
    if not cuts:
        return [line]
    quad = np.array(line.quad)
    margin = _GAP / 4 * float(heights(quad) / lengths(quad))
    starts = [0.0, *(line.spans[right][0] - margin for _, right in cuts)]
    ends = [*(line.spans[left][1] + margin for left, _ in cuts), 1.0]
    borders = [(start + end) / 2 for start, end in zip(starts[1:], ends, strict=False)]
    places = np.searchsorted(borders, np.mean(line.spans, axis=1))
    parts = []
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        own = _without_outer_spaces(np.flatnonzero(places == number).tolist(), line.text)
        text, confidences = "".join(line.text[n] for n in own), [line.confidences[n] for n in own]
        inked = [value for letter, value in zip(text, confidences, strict=True) if letter != " "]
        parts.append(
            RecognizedLine(
                quad=slice_quad(quad, start, end).tolist(),
                text=text,
                confidence=round(fmean(inked), 4),
                spans=((np.array(line.spans)[own] - start) / (end - start)).tolist(),
                confidences=confidences,
                word_confidences=[x for n in own for x in line.word_confidences[n : n + 1]],
                corrected=[own.index(index) for index in line.corrected if index in own],
                struck_out=[own.index(index) for index in line.struck_out if index in own],
                source=line.source,
            )
        )
    return parts


def _without_outer_spaces(indices: list[int], text: str) -> list[int]:
    inked = [place for place, index in enumerate(indices) if text[index] != " "]
    return indices[inked[0] : inked[-1] + 1]
