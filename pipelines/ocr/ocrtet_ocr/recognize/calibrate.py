"""Read a sample of the page's longest lines, to choose how all of them are read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

import numpy as np

from ocrtet_ocr.geometry import aspects
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import mean_confidence
from ocrtet_ocr.recognize.orient.rotation import ELONGATED, TALLEST_CHARACTER, reads_better
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState
from ocrtet_ocr.recognize.widths import page_width_scale
from ocrtet_ocr.views import dots_joined

_SAMPLE_LINES = 4
_MUCH_TEXT = 150  # the length of all lines, in line heights
_CLEAR_PRINT = 0.93  # median confidence
_IS_TEXT = 0.6  # mean confidence; rules and barcodes stay under it, and show no orientation
_WELL_COVERED = 0.75  # the fraction of a line's ink
_TRY_BLUR = 0.04  # mean uncertainty
_BLUR_HELPS = 0.6  # times the uncertainty without it


def calibrate_page(page: PageState) -> PageState:
    """Choose the height, orientation and width of crops, the recogniser, and whether to blur."""
    if page.uses_quick_reader and page.is_scene:  # few lines, and all of them hard
        page = replace(page, lines=[LineState(x.quad) for x in page.lines], uses_quick_reader=False)
    calibrated, sample = choose_orientation_and_width(choose_height(page))
    if page.uses_quick_reader and _is_mostly_unread(calibrated, sample):
        # The quick recogniser has a smaller alphabet, with no kana for example.
        unread = [LineState(line.quad) for line in page.lines]
        page = replace(page, lines=unread, height=LINE_HEIGHT, uses_quick_reader=False)
        calibrated, sample = choose_orientation_and_width(page)
    return choose_blur(calibrated, sample)


def read_sample(page: PageState, flipped: bool = False) -> tuple[PageState, list[LineState]]:
    """The page with the readings kept, and its longest lines along the axis of most text."""
    shapes = aspects(np.array([line.quad for line in page.lines]))
    across, down = shapes[shapes >= ELONGATED], 1 / shapes[shapes <= 1 / TALLEST_CHARACTER]
    axis = int(down.sum() > across.sum())
    if axis and not page.options.orientation:
        return page, []
    along = 1 / shapes if axis else shapes
    longest = np.argsort(-along, kind="stable")[:_SAMPLE_LINES].tolist()
    chosen = [page.lines[index] for index in longest if along[index] >= ELONGATED]
    sample = page.read_lines(line.oriented(axis + 2 * flipped) for line in chosen)
    read = dict(zip(chosen, sample, strict=True))
    return page.with_lines(read.get(line, line) for line in page.lines), sample


def choose_height(page: PageState) -> PageState:
    """With `quality=fast`, read a long page of clear print at the model's lowest height."""
    lowest = min(page.active_reader.profile.heights)
    if lowest == page.height or not page.preset.low_height:
        return page
    if sum(max(line.aspect, 1 / line.aspect) for line in page.lines) <= _MUCH_TEXT:
        return page
    low, sample = read_sample(replace(page, height=lowest))
    is_clear = sample and median(line.reading.confidence for line in sample) >= _CLEAR_PRINT
    return low if is_clear else page


def choose_orientation_and_width(page: PageState) -> tuple[PageState, list[LineState]]:
    """Also return the sample, in the orientation that was chosen."""
    page, sample = read_sample(page)
    if not sample:
        return page, sample
    readings = [line.reading for line in sample]
    if page.options.orientation and mean_confidence(readings) < HIGH_CONFIDENCE:
        page, flipped = read_sample(page, flipped=True)
        if reads_better([line.reading for line in flipped], readings):
            sample = flipped
    if mean_confidence([line.reading for line in sample]) < _IS_TEXT:
        return page, [x.oriented(0) for x in sample if 0 in x.readings]
    return calibrated_on(page, sample), sample


def calibrated_on(page: PageState, sample: Sequence[LineState]) -> PageState:
    """With the orientation of these lines, and the width that their type needs."""
    width_scale = page_width_scale(page, sample)
    return replace(page, orientation=sample[0].orientation, width_scale=width_scale)


def choose_blur(page: PageState, sample: Sequence[LineState]) -> PageState:
    """Blur every line if the sample reads clearly better so, as dot-matrix print does."""

    def blurred(lines: Sequence[LineState]) -> list[LineState]:
        return [replace(line, readings={}, filters=(dots_joined,)) for line in lines]

    if not sample or _uncertainty(sample) < _TRY_BLUR:
        return page
    helps = _uncertainty(page.read_lines(blurred(sample))) < _BLUR_HELPS * _uncertainty(sample)
    return page.with_lines(blurred(page.lines)) if helps else page


def _uncertainty(lines: Sequence[LineState]) -> float:
    """1 less the mean confidence of their letters and digits."""
    characters = [c for line in lines for c in line.reading.characters if c.text.isalnum()]
    return 1 - fmean([c.confidence for c in characters] or [0])


def _is_mostly_unread(page: PageState, sample: Sequence[LineState]) -> bool:
    return 2 * sum(page.coverage(line).fraction < _WELL_COVERED for line in sample) > len(sample)
