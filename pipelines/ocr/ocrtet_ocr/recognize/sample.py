"""Passes that read a few of the page's longest lines, to settle how the rest are read."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean, median

import numpy as np

from ocrtet_ocr.geometry import aspects
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Reading, mean_confidence
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.orientation import ELONGATED, SURE, TALLEST_CHARACTER, reads_better
from ocrtet_ocr.recognize.widths import page_width_scale
from ocrtet_ocr.views import dots_joined

_SIZE = 4
_MUCH_TEXT = 150  # the length of all lines, in line heights
_CLEAR = 0.93
_DOTTED = 0.04  # the mean doubt from which the sample is tried blurred
_IS_TEXT = 0.6  # rules and barcodes read less surely, and say nothing of the page's direction


def choose_height(draft: Draft, read: Read) -> Draft:
    """With `quality=fast`, read a long, clear page at the model's lowest height."""
    lowest, (axis, sample) = min(draft.profile.heights), _sample(draft)
    length = sum(max(line.aspect, 1 / line.aspect) for line in draft.lines)
    if lowest == LINE_HEIGHT or not draft.effort.low_height or length <= _MUCH_TEXT or not sample:
        return draft
    low, readings = _read_sample(replace(draft, height=lowest), sample, axis, read)
    return low if median(x.confidence for x in readings) >= _CLEAR else draft


def sampled_lines(draft: Draft, read: Read) -> tuple[Draft, list[Line]]:
    """The sample, read along the page's axis, though perhaps from the wrong end."""
    turn, sample = _sample(draft)
    draft, _ = _read_sample(draft, sample, turn, read)
    return draft, [replace(draft.lines[index], turn=turn) for index in sample]


def choose_turn_and_width(draft: Draft, read: Read) -> Draft:
    """Find which way the page runs, and how far its lines may be narrowed."""
    turn, sample = _sample(draft)
    if not sample:
        return draft
    draft, readings = _read_sample(draft, sample, turn, read)
    if draft.options.orientation and mean_confidence(readings) < SURE:
        draft, backwards = _read_sample(draft, sample, turn + 2, read)
        if reads_better(backwards, readings):
            turn, readings = turn + 2, backwards
    if mean_confidence(readings) < _IS_TEXT:
        return draft
    natural = [draft.strip(draft.lines[index], turn).natural_width for index in sample]
    return replace(draft, turn=turn, width_scale=page_width_scale(readings, natural, draft))


def choose_blur(draft: Draft, read: Read) -> Draft:
    """Blur every line if the sample reads clearly better so, as print made of dots does."""
    sample = [x for x in draft.lines if draft.turn in x.readings]
    sharp = [line.readings[draft.turn] for line in sample]
    if not sample or _doubt(sharp) < _DOTTED:
        return draft
    lines = [replace(line, readings={}, filters=(dots_joined,)) for line in draft.lines]
    strips = [
        replace(draft.strip(x, draft.turn, draft.width_scale), filters=(dots_joined,))
        for x in sample
    ]
    return replace(draft, lines=lines) if _doubt(read(strips)) < 0.6 * _doubt(sharp) else draft


def _doubt(readings: list[Reading]) -> float:
    doubts = [1 - c.confidence for x in readings for c in x.characters if c.text.isalnum()]
    return fmean(doubts or [1])


def _sample(draft: Draft) -> tuple[int, list[int]]:
    """The axis along which most text runs (0 level, 1 upright), and its longest lines."""
    shapes = aspects(np.array([line.quad for line in draft.lines]))
    level, upright = shapes[shapes >= ELONGATED], 1 / shapes[shapes <= 1 / TALLEST_CHARACTER]
    axis = int(upright.sum() > level.sum())
    if axis and not draft.options.orientation:
        return 0, []
    along = 1 / shapes if axis else shapes
    longest = np.argsort(-along, kind="stable")[:_SIZE]
    return axis, [int(index) for index in longest if along[index] >= ELONGATED]


def _read_sample(
    draft: Draft, sample: list[int], turn: int, read: Read
) -> tuple[Draft, list[Reading]]:
    draft = draft.read_turns([(index, turn) for index in sample], read)
    return draft, [draft.lines[index].readings[turn] for index in sample]
