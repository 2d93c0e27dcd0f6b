"""Measure a line's font size, weight and colour in its pixels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_document.text.scripts import is_unspaced
from ocrtet_structure.boxes import Rect

_TALL = re.compile("[A-Z0-9bdfhklÀ-Þ]")
# Heights above the baseline, in ems.
_ASCENDER, _CAPITAL, _SMALL_LETTER, _IDEOGRAPH = 0.72, 0.68, 0.5, 0.9
_BOLD = 1.2  # strokes are bold if they are this many times as wide as the page's regular ones
_CLEARLY_BOLD = 1.35


@dataclass(eq=False, slots=True)
class Style:
    size: float
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    colour: tuple[float, ...] = (0, 0, 0)
    stroke: float = 0
    """The width of its strokes, in pixels."""
    from_pdf: bool = False
    """Whether it comes from a PDF's font. Measured sizes are off by a few percent."""


def same_size(a: Style, b: Style) -> bool:
    tolerance = 1.06 if a.from_pdf and b.from_pdf else 1.17
    return max(a.size, b.size) < tolerance * min(a.size, b.size)


def differ_in_colour(a: Style, b: Style) -> bool:
    hues = ([x - sum(style.colour) / 3 for x in style.colour] for style in (a, b))
    return any(abs(x - y) > 25 for x, y in zip(*hues, strict=True))


def measure(image: Array, rect: Rect, text: str) -> tuple[Style, float]:
    """The style, and the height of the baseline on the page."""
    guess = Style(max(1.0, rect.height / 1.35)), rect.y + 0.22 * rect.height
    top, crop = max(0, round(rect.top)), rect.crop(image)
    if min(crop.shape[:2]) < 4:
        return guess
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    darkest, paper, lightest = np.percentile(grey[:, :: 1 + grey.shape[1] // 200], (2, 50, 98))
    edge = float(np.median(grey[[0, -1]]))
    is_dark = edge - darkest > lightest - edge
    ink_level, paper = (darkest, max(edge, paper)) if is_dark else (lightest, min(edge, paper))
    if abs(ink_level - paper) < 25:
        return guess
    ink = ((grey - paper) / (ink_level - paper)).clip(0, 1)
    ink[ink < 0.12] = 0
    rows = ink.mean(axis=1)
    is_rule = (ink > 0.4).mean(axis=1) > 0.93
    ink[is_rule], rows[is_rule] = 0, 0
    if not rows.any():
        return guess
    guess[0].colour = tuple(crop[ink >= 0.85 * ink.max()].mean(axis=0).tolist())
    letters = [c for c in text if c.isalnum()]
    if not letters:
        return guess
    ideographs = 2 * sum(map(is_unspaced, letters)) > len(letters)
    tall = len(_TALL.findall(text)) / len(letters)
    peak = int(cv2.blur(rows[:, None], (1, max(1, len(rows) // 3))).argmax())
    dense = float(np.percentile(rows[rows > 0], 70))
    at_top = 0.15 if ideographs else max(0.06, 0.3 * tall) if tall else 0.4
    start = _crossing(rows, peak, -1, dense * at_top)
    end = _crossing(rows, peak, 1, dense * (0.15 if ideographs else 0.4))
    fraction = _CAPITAL if text.isupper() else _ASCENDER if tall else _SMALL_LETTER
    size = (end - start) / (_IDEOGRAPH if ideographs else fraction)
    if not 0.4 * rect.height < size < 1.35 * rect.height:
        return guess
    body = ink[max(0, int(start) - 1) : int(end) + 2]
    # Each vertical stroke has two edges, so the ink divided by the edges is half its width.
    edges = float(np.abs(np.diff(body, axis=1)).sum())
    style = Style(size, colour=guess[0].colour, stroke=2 * float(body.sum()) / max(edges, 1))
    return style, top + end - (0.12 * size if ideographs else 0)


def _crossing(rows: Array, start: int, step: int, level: float) -> float:
    """Where the ink falls below the level, going from `start`, to a fraction of a row."""
    row = start
    while 0 <= row + step < len(rows) and rows[row + step] >= level:
        row += step
    beyond = rows[row + step] if 0 <= row + step < len(rows) else 0
    fraction = np.clip((rows[row] - level) / max(rows[row] - beyond, 1e-6), 0, 1)
    return float(row + 0.5 + step * fraction)


def mark_bold(lines: Sequence[tuple[Style, str]]) -> None:
    """Set `bold` on the measured styles whose strokes are wider than the page's usual ones."""
    measured = [(style, text) for style, text in lines if style.stroke]
    if not measured:
        return
    weights = [len(text) for _, text in measured]
    size = np.median(np.repeat([style.size for style, _ in measured], weights))
    # Blur widens every stroke alike, so strokes grow more slowly than the font size.
    strokes = np.array([style.stroke / (style.size / size) ** 0.7 for style, _ in measured])
    strokes /= [1.08 if text.isupper() else 1 for _, text in measured]
    regular = np.percentile(np.repeat(strokes, weights), 40)
    for (style, _), stroke in zip(measured, strokes, strict=True):
        if style.from_pdf:  # a font's name may hide its weight, or its strokes are drawn thicker
            style.bold |= bool(stroke > _CLEARLY_BOLD * regular)
        else:
            style.bold = bool(stroke > _BOLD * regular)
