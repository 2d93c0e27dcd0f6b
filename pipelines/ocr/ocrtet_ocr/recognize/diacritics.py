"""Tell from its ink which letter has a diacritic, for a warning that names that very word.

`accents.py` only finds where to look again, and may take a speck for an accent. This may not.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import padded
from ocrtet_ocr.recognize.state import LineState, PageState

_PADDING = 0.25  # a tight box cuts through the accents
_TAKES_AN_ACCENT = frozenset("aeounszcrgyAEIOUNSZCRG?")  # ë is sometimes read as ?
_TAKES_A_CEDILLA = frozenset("csCS")
_SHORT, _TALL = frozenset("aeu"), frozenset("AEU")
_HAS_A_DOT = frozenset("ij")
# In x-heights.
_MARK_SIZES = (0.08, 1.1)
_TALLEST_MARK = 0.7
_MOST_GAP = 0.4
_WIDEST_SPECK = 0.26
_WIDEST_DOT = 0.4
_WIDEST_LETTER = 1.3
_LEVEL = 0.15
_STANDS_OUT = (0.25, 0.65)  # how far a mark that touches its letter reaches beyond it


@dataclass(frozen=True, slots=True, eq=False)
class _Print:
    """A line's ink. A box is its left, top, right and bottom."""

    mask: Array
    x_line: int
    x_height: int
    bodies: Array
    """The boxes of the letters, or of several that touch."""
    marks: Array
    """The boxes of the small pieces above them."""


def marked_letters(page: PageState, line: LineState) -> list[int]:
    """The indices of the plain letters that are printed with an accent, a cedilla or a slash."""
    text, characters = line.reading.text, line.reading.characters
    if not _TAKES_AN_ACCENT.intersection(text):
        return []
    ink = page.page_ink.of_line(padded(page.crop(line).quad, _PADDING))
    printed = _measure(ink.mask, ink.components)
    size = printed.x_height
    columns = np.array([c.middle if c.text != " " else -1 for c in characters]) * ink.grey.shape[1]
    found = []
    for body in printed.bodies:
        (own,) = np.nonzero((columns > body[0] - size / 4) & (columns < body[2] + size / 4))
        if len(own) > 1 and body[2] - body[0] < _WIDEST_LETTER * size:
            own = own[np.abs(columns[own] - body[::2].mean()).argmin(), None]
        # Letters that touch are parted halfway between their characters.
        edges = [body[0], *(columns[own][1:] + columns[own][:-1]) / 2, body[2]]
        for index, left, right in zip(own, edges, edges[1:], strict=False):
            if len(own) == 1 or _HAS_A_DOT.isdisjoint(text[max(0, index - 1) : index + 2]):
                box = _tight(printed.mask, int(left), body[1], int(right), body[3])
                found += [int(index)] * _is_marked(text[index], box, printed)
    return found


def _measure(mask: Array, pieces: Array) -> _Print:
    left, top, right, bottom = pieces.T
    rows = mask.sum(axis=1)
    x_line, baseline = np.flatnonzero(rows >= rows.max() / 2)[[0, -1]].tolist()
    size, middle = baseline - x_line + 1, (x_line + baseline) / 2
    is_body = (top < middle) & (bottom > middle) & (bottom - top > 0.7 * size)
    extent = np.maximum(right - left, bottom - top) / size
    is_mark = (extent > _MARK_SIZES[0]) & (extent < _MARK_SIZES[1]) & (top > 0)
    return _Print(mask, x_line, size, pieces[is_body], pieces[is_mark & (bottom <= x_line + 1)])


def _tight(mask: Array, left: int, top: int, right: int, bottom: int) -> Array:
    left = max(0, left)
    x, y, width, height = cv2.boundingRect(mask[top:bottom, left:right].astype(np.uint8))
    return np.array([left + x, top + y, left + x + width, top + y + height])


def _is_marked(letter: str, box: Array, printed: _Print) -> bool:
    if box[3] - box[1] < (1 - _LEVEL) * printed.x_height:  # the rest of it has faded or broken off
        return False
    is_slashed = letter in "oO" and _is_slashed(printed.mask[box[1] : box[3], box[0] : box[2]])
    return is_slashed or _has_an_accent(letter, box, printed) or _stands_out(letter, box, printed)


def _has_an_accent(letter: str, box: Array, printed: _Print) -> bool:
    marks, size, width = printed.marks, printed.x_height, box[2] - box[0]
    is_over = np.abs(marks[:, ::2].mean(axis=1) - box[::2].mean()) < max(width, 0.7 * size) / 2
    gaps = (box[1] - marks[:, 3]) / size
    above = marks[is_over & (gaps >= 0) & (gaps < _MOST_GAP)]
    if not len(above) or np.ptp(above[:, 1::2]) > _TALLEST_MARK * size:
        return False
    span = np.ptp(above[:, ::2]) / size
    if letter == "i":  # its own dot is round and solid
        left, top, right, bottom = above[0]
        is_stroke = printed.mask[top:bottom, left:right].mean() < 0.65 and span > _WIDEST_SPECK
        return bool(is_stroke or span > _WIDEST_DOT)
    is_accent = len(above) == 2 or span > _WIDEST_SPECK
    return letter in _TAKES_AN_ACCENT and bool(is_accent and width > 0.45 * size)


def _stands_out(letter: str, box: Array, printed: _Print) -> bool:
    """Whether it reaches above or below the letters near it, by a mark that touches it."""
    near = printed.bodies[np.argsort(np.abs(printed.bodies[:, 0] - box[0]))[1:9]]
    if len(near) < 3:
        return False
    if letter in _TAKES_A_CEDILLA:
        reach = box[3] - np.median(near[:, 3])
    elif letter in _SHORT and box[2] - box[0] < _WIDEST_LETTER * printed.x_height:
        reach = printed.x_line - box[1] - _LEVEL * printed.x_height
    elif letter in _TALL and near[:, 1].min() < printed.x_line - _LEVEL * printed.x_height:
        reach = near[:, 1].min() - box[1]
    else:
        return False
    # A mark is narrower than its letter, unlike a ruling line or a part of the next letter.
    rows = (
        np.s_[box[3] - int(reach) : box[3]]
        if letter in _TAKES_A_CEDILLA
        else np.s_[box[1] : box[1] + int(reach)]
    )
    is_narrow = not printed.mask[rows, [box[0], box[2] - 1]].any()
    return is_narrow and bool(_STANDS_OUT[0] < reach / printed.x_height < _STANDS_OUT[1])


def _is_slashed(ink: Array) -> bool:
    """A slash divides the counter of ø into one at the upper left and one at the lower right."""
    paper = np.pad(~ink, 1, constant_values=True).view(np.uint8)
    centres = cv2.connectedComponentsWithStats(paper, connectivity=4)[3][2:]
    return len(centres) == 2 and bool((centres[1] - centres[0] > 0.1 * np.array(ink.shape)).all())
