"""A page's words as invisible PDF text, each stretched over its box."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Line, Word
from ocrtet_document.export.searchable.blank_font import ADVANCE, DESCENT, BlankFont
from ocrtet_document.pdf.content import transformed
from ocrtet_document.text.bidi import reordered
from ocrtet_document.text.scripts import has_right_to_left
from ocrtet_document.text.words import spaces_after

_INK = 0.8  # of a box's height; the rest is margin, which would run into the next line
_NEARLY_STRAIGHT = 0.95  # the cosine of 18 degrees; a line with less skew is written without any
_BENT = 1.3  # a line's box is this much taller than its words' only if the line bends
_MIN_SPACE = 0.2  # in ems
_NARROWEST = 0.2  # the least mean width of a letter, in ems
_LEEWAY = 0.2  # ems that a word may lie above or below its line; Poppler allows 0.5 in all


class _Placed(NamedTuple):
    """A line on the PDF page."""

    words: list[Word]
    spaces: list[bool]
    boxes: Array
    extent: Array
    """From its start to its end."""
    along: Array
    """The direction in which it is written."""
    size: float


def text_layer(lines: Iterable[Line], to_page: Array, font: BlankFont, font_name: str) -> bytes:
    """`to_page` [3, 2] takes a pixel (x, y, 1) to the PDF page's own coordinates."""
    operations: list[str] = []
    for _, block in groupby(lines, lambda line: line.block):
        placed = filter(None, (_placed(line, to_page) for line in block))
        for _, alike in groupby(placed, lambda line: tuple(line.along)):
            operations += _paragraph(list(alike), font, font_name)
    return "\n".join(["q BT 3 Tr", *operations, "ET Q\n"]).encode()


def _placed(line: Line, to_page: Array) -> _Placed | None:
    if not line.words:
        return None
    words, spaces = _in_visual_order(line)
    quad = transformed(line.box, to_page)
    boxes = transformed([word.box for word in words], to_page)
    if _runs_down(quad, boxes):
        quad, boxes = np.roll(quad, -1, axis=0), np.roll(boxes, -1, axis=1)
    extent = (quad[1] - quad[0] + quad[2] - quad[3]) / 2
    if not extent.any():
        return None
    along = extent / np.linalg.norm(extent)
    rise = (quad[0] - quad[3] + quad[1] - quad[2]) / 2
    height = abs(float(np.cross(along, rise)))
    of_words = float(np.median(np.linalg.norm(boxes[:, 0] - boxes[:, 3], axis=1)))
    size = _INK * (of_words if height > _BENT * of_words > 0 else height)
    # Poppler takes a narrow letter beside the same one for a second copy, and drops it.
    letter = float(np.linalg.norm(extent)) / sum(len(word.text) + 1 for word in words)
    size = max(0.1, min(size, letter / _NARROWEST))
    is_straight = np.abs(along).max() > _NEARLY_STRAIGHT
    return _Placed(words, spaces, boxes, extent, along.round() if is_straight else along, size)


def _paragraph(lines: list[_Placed], font: BlankFont, font_name: str) -> Iterator[str]:
    """The operators for lines that run in one direction.

    Viewers break up skewed words and reorder skewed lines, and then find no phrase. So each line is
    written straight, at the height where it crosses the paragraph's middle, and its glyphs are
    raised or lowered to lie on their words.
    """
    along = lines[0].along
    up, extent = np.array([-along[1], along[0]]), np.sum([line.extent for line in lines], axis=0)
    middle = np.concatenate([line.boxes for line in lines]).mean(axis=(0, 1)) @ along
    for line in lines:
        centre = line.boxes.mean(axis=(0, 1))
        middle_height = centre @ up + (middle - centre @ along) * (extent @ up) / (extent @ along)
        yield f"{font_name} {line.size:.3f} Tf"
        yield from _words(line, up, float(middle_height), font)


def _words(line: _Placed, up: Array, middle_height: float, font: BlankFont) -> Iterator[str]:
    words, spaces, boxes, _, along, size = line
    heights = boxes.mean(axis=1) @ up
    written = heights.clip(middle_height - _LEEWAY * size, middle_height + _LEEWAY * size)
    baselines, rises = written - size * (0.5 + DESCENT), (heights - written) / size
    starts, ends = (boxes @ along).min(axis=1), (boxes @ along).max(axis=1)
    # Skewed boxes overlap when they are measured straight, so neighbours meet halfway.
    gaps = np.array(spaces[:-1]) * _MIN_SPACE * size
    overlaps = np.maximum(0, ends[:-1] + gaps - starts[1:]) / 2
    ends[:-1] -= overlaps
    starts[1:] += overlaps
    for index, (word, space) in enumerate(zip(words, spaces, strict=True)):
        following = starts[index + 1] if index + 1 < len(starts) else ends[index]
        # Viewers take any gap for a space, so a CJK character reaches to the next.
        pieces = [(word.text, starts[index], ends[index] if space else following)]
        if space:
            pieces.append((" ", ends[index], following))
        for text, start, end in pieces:
            x, y = up * baselines[index] + along * start
            stretch = 100 * max(end - start, 0.02 * size) / (max(1, len(text)) * ADVANCE * size)
            yield (
                f"{along[0]:.6f} {along[1]:.6f} {up[0]:.6f} {up[1]:.6f} {x:.3f} {y:.3f} Tm "
                f"{stretch:.3f} Tz {font.encode(text, rises[index])} Tj"
            )


def _in_visual_order(line: Line) -> tuple[list[Word], list[bool]]:
    """The line's words from the left, and whether a space follows each.

    A PDF stores Arabic and Hebrew in visual order, and viewers reverse them for searching.
    """
    if not has_right_to_left(line.text):
        return line.words, spaces_after(line)
    along = np.subtract(line.box[1], line.box[0])
    words = [
        word.model_copy(update={"text": "".join(x for _, x in reordered(word.text, True))})
        for word in sorted(line.words, key=lambda word: float(np.mean(word.box, axis=0) @ along))
    ]
    return words, [True] * (len(words) - 1) + [False]


def _runs_down(quad: Array, boxes: Array) -> bool:
    """Whether the words stand one below another, as in vertical Chinese."""
    travel = boxes[-1].mean(axis=0) - boxes[0].mean(axis=0)
    across, down = (
        side / (np.linalg.norm(side) or 1) for side in (quad[1] - quad[0], quad[3] - quad[0])
    )
    return bool(travel @ down > abs(travel @ across))
