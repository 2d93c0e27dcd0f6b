"""A page's lines as axis-aligned boxes, with what ordering needs to know of each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.scripts import WORD
from ocrtet_ocr.geometry import (
    directions,
    heights,
    lengths,
    refined_skew,
    rotation,
    weighted_median,
)

LineBoxes = Array
"""A record array of `_LINE`. Any selection of its records is one too."""

_LINE = np.dtype(
    [
        ("number", int),  # its place in the caller's list
        ("left", float),
        ("right", float),
        ("top", float),
        ("bottom", float),
        ("middle", float),
        ("size", float),  # the height of its quad, of which every tolerance is a fraction
        ("reach", float),  # the middle of the next line of its column, or else its own bottom
        ("words", int),
        ("prose", bool),  # a full line of running text, beside another such
        ("figure", bool),  # mostly digits
        ("slanted", bool),  # at an angle to the page, and not at a right one
    ]
)

_INSET = 0.2  # boxes shrink by this, so that neighbours that touch still have a gap
_LEADING = 1.5  # the widest gap between two lines of one paragraph
_DOUBLE_SPACING = 2.6
_PROSE_WIDTH = 5.0
_MANY_LETTERS = 12  # enough to make a sentence of a line that is full of figures
_SLANT = 0.5  # the sine of twice 15 degrees
_HEADLINE = 1.8  # times the usual size


def deskewed_boxes(quads: Array, texts: Sequence[str]) -> LineBoxes:
    """Turn the page so that its text runs right. Vertical columns become rows."""
    angles, length, size = directions(quads), lengths(quads), np.maximum(heights(quads), 1e-3)
    direction = refined_skew(quads, _main_direction(angles, length / size))
    x, y = (quads.mean(axis=1) @ rotation(direction)).T
    # A line that runs across the others stands in the order where it begins, and blocks nothing.
    across = np.abs(np.sin(angles - direction)) > 0.7
    y = np.where(across, y - (length - size) / 2, y)
    half_width = np.maximum(np.where(across, size, length) / 2 - _INSET * size, 0.1 * size)

    boxes: LineBoxes = np.zeros(len(quads), _LINE)
    boxes["number"] = np.arange(len(quads))
    boxes["left"], boxes["right"] = x - half_width, x + half_width
    boxes["top"], boxes["bottom"] = y - (0.5 - _INSET) * size, y + (0.5 - _INSET) * size
    boxes["middle"], boxes["size"], boxes["reach"] = y, size, boxes["bottom"]
    # Without text, as in detection alone, the count is guessed from the box's shape.
    boxes["words"] = [
        len(WORD.findall(t)) or n // 2 for t, n in zip(texts, length / size, strict=True)
    ]
    boxes["figure"] = [2 * sum(map(str.isdigit, text)) >= max(1, len(text)) for text in texts]
    wordy = np.array([_is_wordy(text) for text in texts]) & (boxes["words"] >= 3)
    boxes["prose"] = wordy & (2 * half_width >= _PROSE_WIDTH * size)
    boxes["slanted"] = np.abs(np.sin(2 * (angles - direction))) > _SLANT
    boxes[:] = boxes[np.lexsort((boxes["left"], boxes["middle"]))]
    _close_headlines(boxes)
    _link_lines(boxes)
    return boxes


def _main_direction(angles: Array, weights: Array) -> float:
    quarters = np.round(angles / (np.pi / 2)).astype(int) % 4
    main = int(np.bincount(quarters, weights + 1e-6).argmax())
    skews = (angles - main * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
    chosen = quarters == main
    return main * np.pi / 2 + weighted_median(skews[chosen], weights[chosen] ** 2)


def _is_wordy(text: str) -> bool:
    """Figures are a table's, and a colon early in the line or at its end is a form's."""
    label, colon, value = text.replace("：", ":").partition(":")
    if colon and (len(WORD.findall(label)) <= 4 or not value):
        return False
    letters = sum(map(str.isalpha, text))
    return 2 * letters >= len(text) or letters >= _MANY_LETTERS


def _close_headlines(boxes: LineBoxes) -> None:
    """The detector splits large type at its spaces, which must not pass for gutters."""
    large = np.flatnonzero(boxes["size"] > _HEADLINE * np.median(boxes["size"]))
    words = boxes[large]
    for index, word in zip(large, words, strict=True):
        gaps = words["left"] - word["right"]
        same_row = np.abs(words["middle"] - word["middle"]) < 0.3 * word["size"]
        near = same_row & (gaps > 0) & (gaps < 1.5 * np.minimum(words["size"], word["size"]))
        if near.any():
            boxes["right"][index] += gaps[near].min() + 0.5 * word["size"]


def _link_lines(boxes: LineBoxes) -> None:
    """Set `reach`, and keep `prose` only for lines with a like neighbour above or below."""
    left, right, top, bottom, middle, size, full = (
        boxes[name].copy() for name in ("left", "right", "top", "bottom", "middle", "size", "prose")
    )
    width = right - left
    firsts = np.searchsorted(middle, middle + 0.4 * size)
    lasts = np.searchsorted(middle, bottom + (_DOUBLE_SPACING + 0.5) * size)
    boxes["prose"] = False
    for line in with_progress(np.flatnonzero(full)):
        near = slice(firsts[line], lasts[line])
        under = (left[near] < right[line]) & (right[near] > left[line])
        alike = (size[near] < 1.5 * size[line]) & (size[line] < 1.5 * size[near])
        below = firsts[line] + np.flatnonzero(under & alike)
        if not len(below) or top[below[0]] - bottom[line] > _DOUBLE_SPACING * size[line]:
            continue
        following = below[0]
        aligned = min(abs(left[following] - left[line]), abs(right[following] - right[line]))
        if aligned > 2.5 * size[line]:
            continue
        narrow, wide = sorted((width[line], width[following]))
        if full[following] and narrow > 0.6 * wide:
            boxes["prose"][[line, following]] = True
        # Text that wraps around a picture or a quotation changes its width, and still goes on.
        if top[following] - bottom[line] < (_LEADING if narrow > 0.8 * wide else 0.9) * size[line]:
            boxes["reach"][line] = middle[following]


def bands_of(boxes: LineBoxes) -> Array:
    """Number each line by its band: bands are separated by gaps that no line or column crosses."""
    order = np.argsort(boxes["top"], kind="stable")
    covered = np.maximum.accumulate(boxes["reach"][order])
    bands = np.empty(len(boxes), int)
    bands[order] = np.cumsum(np.append(0, boxes["top"][order][1:] > covered[:-1]))
    return bands


def on_rows_of(lines: LineBoxes, others: LineBoxes) -> Array:
    """Which lines share a row with one of the others. Both are sorted by `middle`."""
    after = np.searchsorted(others["middle"], lines["middle"]).clip(0, len(others) - 1)
    nearest = others["middle"][[np.maximum(after - 1, 0), after]]
    return np.asarray(np.abs(nearest - lines["middle"]).min(axis=0) < 0.25 * lines["size"])
