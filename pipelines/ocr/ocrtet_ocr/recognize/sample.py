"""Passes that read a few of the page's longest lines, to settle how the rest are read."""

from __future__ import annotations

from dataclasses import replace
from statistics import median

import numpy as np

from ocrtet_ocr.geometry import aspects
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Reading, mean_confidence
from ocrtet_ocr.recognize.draft import Draft, Read
from ocrtet_ocr.recognize.orientation import ELONGATED, SURE, TALLEST_CHARACTER, reads_better
from ocrtet_ocr.recognize.widths import page_width_scale

_SIZE = 4
_MUCH_TEXT = 150  # the length of all lines, in line heights
_IS_TEXT = 0.6  # rules and barcodes read less surely, and say nothing of the page's direction


def choose_height(draft: Draft, read: Read) -> Draft:
    """Read a long, clear page at the model's lowest height, which is faster."""
    lowest, (axis, sample) = min(draft.profile.heights), _sample(draft)
    length = sum(max(line.aspect, 1 / line.aspect) for line in draft.lines)
    if lowest == LINE_HEIGHT or draft.effort.clear > 1 or length <= _MUCH_TEXT or not sample:
        return draft
    low, readings = _read_sample(replace(draft, height=lowest), sample, axis, read)
    return low if median(x.confidence for x in readings) >= draft.effort.clear else draft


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
