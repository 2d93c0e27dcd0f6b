"""Give a box to ink that looks like a character and has none.

The detector passes over a lone digit, dash or brace, and clips a first digit, a minus or an
underscore. The recogniser decides whether such a mark is text.
"""

from __future__ import annotations

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.detect.ink import Ink, components, painted
from ocrtet_ocr.geometry import contains, directions, heights, lengths, rectangle, rotation

# In heights of a line's box, which is about 1.3 em.
_SHORTEST_DASH = 0.14
_FLAT = 0.25
_LOWEST_CHARACTER = 0.3
_LOWEST_STROKE = 0.4
_LARGEST = 1.1
_MARGIN = 0.12
_ON_ROW = 0.3
_BESIDE = 0.55
_CLUTTER = 0.04  # the fraction of the paper around a mark that may have other ink
_MOST_STRAYS = 12  # more marks than this outside any row are a picture or dirt


def with_missed_marks(ink: Ink, quads: Array) -> Array:
    quads, deskew = quads * ink.zoom, rotation(ink.skew)
    characters, dashes = _glyphs(ink)
    _grow_over_cut_glyphs(ink, quads, np.concatenate([characters, dashes]))
    centres, sizes, spans = quads.mean(axis=1) @ deskew, heights(quads), lengths(quads)
    in_rows: list[Array] = []
    strays: list[Array] = []
    for left, top, width, height in with_progress(_marks(ink, characters, dashes).tolist()):
        corners = rectangle(left, top, left + width, top + height)
        x, y = centre = corners.mean(axis=0) @ deskew
        along, across = np.abs(centres - centre).T
        near = np.flatnonzero((across < 0.8 * sizes) & (along < spans / 2 + 2 * sizes + width))
        if any(_grow_over(quads[index], corners) for index in near):
            continue
        row = across < _ON_ROW * sizes
        size = min(np.median(sizes[row]), 1.5 * ink.height) if row.any() else ink.height
        reach = width / 2 + 0.2 * size, max(size / 2, 0.6 * height)
        box = rectangle(x - reach[0], y - reach[1], x + reach[0], y + reach[1]) @ deskew.T
        if height >= _LOWEST_CHARACTER * ink.height:
            (in_rows if row.any() else strays).append(box)
        # A speck looks like a dash too, so a dash must be in a column of cells as well as a row.
        elif (
            row.any()
            and (~row & (along < spans / 2) & (spans < 8 * sizes) & (across < 12 * size)).any()
        ):
            in_rows.append(box)
    added = in_rows + (strays if len(strays) <= _MOST_STRAYS else [])
    return np.array([*quads, *added], np.float32) / np.float32(ink.zoom)


def _glyphs(ink: Ink) -> tuple[Array, Array]:
    """Components as high as characters, which may touch, and the dashes, which may be faint."""
    dark, faint = ink.components, components(ink.faint_marks)
    along, across = dark[:, 2:].T / ink.height
    characters = dark[(across >= _LOWEST_CHARACTER) & (across < _LARGEST) & (along < 3)]
    along, across = faint[:, 2:].T / ink.height
    flat = (across < _FLAT) & (along >= np.maximum(_SHORTEST_DASH, 1.3 * across))
    return characters, faint[flat & (along < _LARGEST)]


def _grow_over_cut_glyphs(ink: Ink, quads: Array, glyphs: Array) -> None:
    """Grow each quad, in place, over the glyphs that its ends cut, and over its underscores."""
    lows, highs = glyphs[:, :2], glyphs[:, :2] + glyphs[:, 2:]
    order = np.argsort(lows[:, 1] + highs[:, 1])
    centres = ((lows + highs) / 2)[order]
    for quad in with_progress(quads):
        first, last = np.searchsorted(centres[:, 1], (quad[:, 1].min(), quad[:, 1].max()))
        own = order[first:last][contains(quad, centres[first:last])]
        size, length = float(heights(quad)), float(lengths(quad))
        if not len(own) or size > 1.5 * ink.height:
            continue
        turn, margin = rotation(float(directions(quad))), _MARGIN * size
        (lefts, tops), (rights, bottoms) = (((x[own] - quad[0]) @ turn).T for x in (lows, highs))
        top, bottom = 0.0, size
        if length < 3 * ink.height and size < ink.height:  # a short box is often too small
            top, bottom = min(0, tops.min() - margin), max(size, bottoms.max() + margin)
        elif (underscores := (tops > 0.75 * size) & (bottoms - tops < _FLAT * size)).any():
            bottom = max(size, bottoms[underscores].max() + margin)
        left = lefts.min() - margin if lefts.min() < 0 else 0
        right = rights.max() + margin if rights.max() > length else length
        quad[:] = rectangle(left, top, right, bottom) @ turn.T + quad[0]


def _marks(ink: Ink, characters: Array, dashes: Array) -> Array:
    """The glyphs outside every box, joined into words, if they stand on clean paper."""
    glyphs = np.concatenate([characters[characters[:, 2] < _LARGEST * ink.height], dashes])
    left, top, width, height = glyphs.T
    outside = glyphs[ink.boxed[top + height // 2, left + width // 2] == 0]
    if not len(outside):
        return np.asarray(outside)
    found = components(
        cv2.morphologyEx(painted(outside, ink.marks), cv2.MORPH_CLOSE, ink.kernel(0, 0.4))
    )
    is_rule = (found[:, 3] < _FLAT * ink.height) & (found[:, 2] > _LARGEST * ink.height)
    found = found[~is_rule & (found[:, 3] < _LARGEST * ink.height)]
    clean = [
        x
        for x in with_progress(found.tolist())
        if not _is_false_one(ink, *x) and _is_on_clean_paper(ink, *x)
    ]
    return np.array(clean, int).reshape(-1, 4)


def _is_false_one(ink: Ink, left: int, top: int, width: int, height: int) -> bool:
    """The edge of the scan, a piece of a broken rule and an upright speck all read as 1."""
    if width > 0.6 * height:
        return False
    if min(left, ink.marks.shape[1] - left - width) < 2 or height < _LOWEST_STROKE * ink.height:
        return True
    # A real 1 has a flag, which makes it wider than this.
    if width > max(2, 0.3 * height):
        return False
    reach, columns = round(1.5 * ink.height), slice(left - 1, left + width + 1)
    above, below = slice(max(0, top - reach), top), slice(top + height, top + height + reach)
    rows = [
        (ink.faint_marks[x, columns] > ink.boxed[x, columns]).any(axis=1) for x in (above, below)
    ]
    return bool(max(x.sum() for x in rows) > 0.3 * ink.height)


def _is_on_clean_paper(ink: Ink, left: int, top: int, width: int, height: int) -> bool:
    """On the page's own even background, with little around it but boxed text and rules."""
    far, near = round(2.5 * ink.height), round(0.6 * ink.height)
    x, y = max(0, left - far), max(0, top - far)
    area = np.s_[y : top + height + far, x : left + width + far]
    horizontal, vertical = (mask[area] for mask in ink.rules)
    other = ink.faint_marks[area] > (ink.boxed[area] | horizontal | vertical)

    def around(reach: int) -> tuple[slice, slice]:
        rows = slice(max(0, top - y - reach), top - y + height + reach)
        return rows, slice(max(0, left - x - reach), left - x + width + reach)

    other[around(2)] = False
    solid = _density(horizontal & vertical)  # as the dark parts of a picture are
    clutter = max(_density(other[around(near)]), _density(other), solid / 2)
    return bool(clutter < _CLUTTER and ink.is_paper(area, 0.75))


def _density(mask: Array) -> float:
    return float(np.count_nonzero(mask) / mask.size)


def _grow_over(quad: Array, mark: Array) -> bool:
    """Grow a quad, in place, over a mark just past its end or an underscore just below it."""
    turn, size, length = (
        rotation(float(directions(quad))),
        float(heights(quad)),
        float(lengths(quad)),
    )
    corners = (mark - quad[0]) @ turn
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    middle, margin = (top + bottom) / 2 / size, _MARGIN * size
    if abs(middle - 0.5) < _ON_ROW and right > -_BESIDE * size and left < length + _BESIDE * size:
        grown = rectangle(min(0, left - margin), 0, max(length, right + margin), size)
    elif 0.8 < middle < 1.2 and bottom - top < _FLAT * size and left > 0 and right < length:
        grown = rectangle(0, 0, length, max(size, bottom + margin))
    else:
        return False
    quad[:] = grown @ turn.T + quad[0]
    return True
