"""Read a column of vertical writing with its characters upright and side by side.

When the column is read lying on its side, small kana and full stops are lost.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import slice_quad
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.engine.crops import crop_line
from ocrtet_ocr.recognize.engine.reader import LineCrop
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.reread.spans import Span, Variant, reread_spans
from ocrtet_ocr.recognize.reread.voting import vote
from ocrtet_ocr.recognize.state import LineState, PageState
from ocrtet_ocr.views import negative

_LONGEST = 20_000  # pixels
_OVERHANG = 1.2  # line heights at either end, since a last full stop often lies outside the box
_PRINTED_ROTATED = "ー—…「」『』（）《》〜～"


def read_columns_upright(page: PageState) -> PageState:
    columns = [whole for whole in Span.whole_lines(page) if whole.line.vertical]
    wanted = {whole: x for whole in columns if (x := _variants(page, whole.line))}
    return reread_spans(page, wanted, _merge)


def _variants(page: PageState, line: LineState) -> list[Variant]:
    crop, middles = page.crop(line), [c.middle for c in line.reading.characters]
    if len(middles) < 3 or crop.natural_width > _LONGEST:
        return []
    pitch = float(np.percentile(np.diff(middles), 40)) * crop.natural_width
    if not 0.5 * LINE_HEIGHT < pitch < 1.5 * LINE_HEIGHT:
        return []
    spare = _OVERHANG / crop.aspect
    width = round(crop.natural_width * (1 + 2 * spare))
    lying = crop_line(page.pixels, slice_quad(crop.quad, -spare, 1 + spare), width, soften=False)
    cuts = _cuts(LineInk.of(lying), pitch)
    start, end = cuts[[0, -1]] / width * (1 + 2 * spare) - spare
    upright = LineCrop.of_image(_side_by_side(lying, cuts, pitch), page.characters)
    return [
        Variant(page.reader, replace(upright, filters=x), start, end) for x in ((), (negative,))
    ]


def _cuts(ink: LineInk, rough_pitch: float) -> Array:
    """The evenly spaced pixel columns that cross the least ink."""
    profile, inset = ink.contrast.mean(axis=0), 0.8 * LINE_HEIGHT
    grids = (
        np.arange(inset + phase - pitch / 2, len(profile) - inset + 0.6 * pitch, pitch)
        for pitch in rough_pitch * np.linspace(0.86, 1.14, 57)
        for phase in range(0, round(pitch), 2)
    )
    columns = (grid.clip(0, len(profile) - 1).astype(int) for grid in grids)
    return min(columns, key=lambda cuts: float(profile[cuts].mean()))


def _side_by_side(lying: Array, cuts: Array, pitch: float) -> Array:
    """The margins that were beside the column go above and below the characters."""
    trim = max(0, round((LINE_HEIGHT - pitch) / 2) - 2)
    body = lying[trim : LINE_HEIGHT - trim]
    cells = [np.rot90(body[:, a:b], -1) for a, b in pairwise(cuts) if b > a]
    height = max(LINE_HEIGHT, *map(len, cells))
    row = np.empty((height, len(cells), len(body), 3), np.uint8)
    row[:] = np.median(lying, axis=(0, 1)).round()
    for number, cell in enumerate(cells):
        top = (height - len(cell)) // 2
        row[top : top + len(cell), number] = cell
    return row.reshape(height, -1, 3)


def _merge(whole: Span, upright: list[Reading]) -> list[Character] | None:
    lying = whole.line.reading
    if upright[0].score < 0.9 * lying.score:
        return None
    # Long vowels and brackets are printed rotated in a column, so the lying reading has them right.
    signs = [c for c in lying.characters if c.text in _PRINTED_ROTATED]

    def with_signs(reading: Reading) -> Reading:
        rest = [
            c for c in reading.characters if not any(x.start <= c.middle <= x.end for x in signs)
        ]
        return Reading(sorted([*rest, *signs], key=lambda c: c.middle))

    return vote([*map(with_signs, upright), lying])
