"""Recognise a currency sign by its shape.

The recognisers saw few signs but $, €, £ and ¥ in training, and read the others as the letters that
they are made from, or as nothing. So each sign is described here by its strokes, and a glyph is
compared with those and with the ordinary characters, by the directions of its edges.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from string import ascii_letters, digits
from typing import NamedTuple

import cv2
import numpy as np

from ocrtet import Array


class Sign(NamedTuple):
    """Strokes are lines through x,y points, with y from 0 at a capital's top to 10 at its foot."""

    read_as: str
    """The characters, other than CJK, that the recognisers take it for."""
    letters: tuple[str, ...]
    """The letter that it is made from, in its usual forms. Without `bars`, this is no sign."""
    bars: tuple[str, ...]
    """The strokes that make the letter a sign, in their usual forms."""


_P = "2,10 2,0 5,0 7,1 7.5,2.7 7,4.5 5,5.5 2,5.5"
_C = "8,1 6.5,0 4.5,0 2.7,1.5 2,5 2.7,8.5 4.5,10 6.5,10 8,9"
_HOOK = "6,0 5,0 3,0.5 2.4,2 2.4,7 2,9 1,10 7,10"
_WON = "0,0 2.4,10 5,{} 7.6,10 10,0"
SIGNS = {
    "₹": Sign(
        "7235zZFRर२",
        ("0,0 6,0; 1,0 3,0.5 4,2.6 3,5 0.5,5.6 4.5,10", "0,0 6,0; 2,0 4,1 4.3,3 3,5.3 1,6 5,10"),
        ("0,2.7 6,2.7", "0,2.2 6,2.2"),
    ),
    "₩": Sign(
        "Ww#¥",
        (_WON.format(0), _WON.format(3), _WON.format(0) + "; -1,0 1.5,0; 8.5,0 11,0"),
        ("-0.5,4.8 10.5,4.8", "-0.5,3.7 10.5,3.7; -0.5,6 10.5,6", "0,3 10,3; 0,5 10,5"),
    ),
    "₽": Sign(
        "PpРр₱F",
        (_P, _P + "; 0.5,0 2,0; 0.5,10 4,10"),
        ("0.3,5.5 2,5.5; 0.3,7.7 5.3,7.7", "0.7,5.5 2,5.5; 0.7,7.4 5,7.4"),
    ),
    "₱": Sign(
        "PpРр",
        (_P, _P + "; 0.5,0 2,0; 0.5,10 4,10"),
        ("0.5,1.9 8.8,1.9; 0.5,3.6 8.8,3.6", "0.5,2.7 8.8,2.7"),
    ),
    "₺": Sign(
        "t£LŁłĐb6€",
        ("2,0 2,10 4.5,9.7 6.3,8.3 7,5.7", "2,0 2,10 4.5,9.7 6.3,8.3 7,5.7; 0.7,0 3.5,0"),
        ("0,4.4 5,2.2; 0,6.6 5,4.4", "0.3,4 4.6,2.5; 0.3,6 4.6,4.5", "0,5.5 5,2.5; 0,7.5 5,4.5"),
    ),
    "₫": Sign(
        "dđà4",
        ("5,0 5,9; 5,4.5 3,3.3 1,4.2 0.4,6.2 1,8.2 3,9 5,7.8",),
        ("2.5,1.5 6.5,1.5; 0.4,11.5 5.5,11.5", "2.5,1.5 6.5,1.5; 0.4,10.7 5.5,10.7"),
    ),
    "₪": Sign(
        "NDm",
        ("0,10 0,0 4,0 5.5,0.7 6,2.5 6,7",),
        ("3,3 3,10 7,10 8.5,9.3 9,7.5 9,0",),
    ),
    "₴": Sign(
        "2eZa€8",
        ("1,1 2.5,0 4.5,0 5.8,1 6,2.5 5,4 2,6 1,7.5 1.2,9 2.5,10 4.5,10 6,9",),
        ("0,4 7,4; 0,6 7,6", "-1,4 8,4; -1,6 8,6"),
    ),
    "₦": Sign(
        "NH",
        ("1,10 1,0 7,10 7,0", "1,10 1,0 7,10 7,0; -0.3,0 1,0; 5.7,0 8.3,0; -0.3,10 2.3,10"),
        ("-0.5,4 8.5,4; -0.5,6 8.5,6", "-0.5,5 8.5,5"),
    ),
    "₸": Sign(
        "TТ",
        ("0,2.3 7,2.3; 3.5,2.3 3.5,10", "0,4 0,2 7,2 7,4; 3.5,2 3.5,10; 2,10 5,10"),
        ("0,0 7,0",),
    ),
    "฿": Sign(
        "B8В",
        ("1,0 1,10 5,10 6.7,9 7,7.3 6.5,5.6 4.7,5 1,5; 4.7,5 6.2,3.7 6.5,2.3 6,0.7 4.5,0 1,0",),
        ("3.6,-1.4 3.6,11.4",),
    ),
    "€": Sign("CcEe6ЄеС", (_C,), ("0.5,4 6.3,4; 0.5,6 5.8,6",)),
    "£": Sign("fELt", (_HOOK,), ("0.7,5 5,5",)),
    "¥": Sign("Y", ("0,0 3.5,5 7,0; 3.5,5 3.5,10",), ("1,5.2 6,5.2; 1,7.4 6,7.4",)),
}  # fmt: skip

_SIDE, _CELLS, _DIRECTIONS = 32, 8, 8  # of a glyph's description: pixels, and its grid of edges
_UNIT = 6  # pixels for each unit of a stroke's points
_WEIGHTS = (0.7, 1.2, 1.8)  # the thickness of strokes, in those units
_SLANTS = (0, 0.2)
_NUMBER_SIGN = "3,0 1.5,10; 6,0 4.5,10; 0.4,3.2 7.4,3.2; 0,6.8 7,6.8"
_ORDINARY = ascii_letters + digits + "#$%&@?*+=/()[]"


class Match(NamedTuple):
    sign: str
    similarity: float
    """From 0 to 1."""
    lead: float
    """Over the most similar ordinary character."""


def likeliest_sign(glyph: Array) -> Match:
    """`glyph` is float32, from 0 for paper to 1 for ink, and cut close."""
    names, shapes = _templates()
    similarities, is_sign = shapes @ _describe(glyph), names != ""
    best = int(np.where(is_sign, similarities, 0).argmax())
    lead = similarities[best] - similarities[~is_sign].max()
    return Match(str(names[best]), float(similarities[best]), float(lead))


def _describe(glyph: Array) -> Array:
    """How much edge faces each way in each cell of a grid, as a unit vector."""
    inner = cv2.resize(glyph, (_SIDE - 4, _SIDE - 4), interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(np.pad(inner, 2), (0, 0), 0.8)
    strength, angle = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    turns = angle[..., None] * (_DIRECTIONS / (2 * np.pi)) - np.arange(_DIRECTIONS)
    apart = np.abs((turns + _DIRECTIONS / 2) % _DIRECTIONS - _DIRECTIONS / 2)
    planes = (strength[..., None] * np.maximum(0, 1 - apart)).astype(np.float32)
    step = _SIDE // _CELLS
    cells = np.sqrt(
        cv2.GaussianBlur(planes, (0, 0), step / 2)[step // 2 :: step, step // 2 :: step]
    )
    return np.asarray(cells.ravel() / max(1e-6, float(np.linalg.norm(cells))))


@cache
def _templates() -> tuple[Array, Array]:
    """Each template's sign, or "" for an ordinary character; and its description."""
    names, shapes = [], []
    for (name, image), slant in product(_drawings(), _SLANTS):
        shear = np.array([[1, -slant, slant * len(image) / 2], [0, 1, 0]])
        slanted = cv2.warpAffine(image, shear, image.shape[::-1])
        left, top, width, height = cv2.boundingRect(slanted)
        names.append(name)
        shapes.append(_describe(slanted[top : top + height, left : left + width] / np.float32(255)))
    return np.array(names), np.array(shapes)


def _drawings() -> Iterator[tuple[str, Array]]:
    for weight in _WEIGHTS:
        thickness = round(weight * _UNIT)
        for name, sign in SIGNS.items():
            for letter in sign.letters:
                yield "", _drawn(letter, thickness)
                yield from ((name, _drawn(f"{letter}; {x}", thickness)) for x in sign.bars)
        yield "", _drawn(_NUMBER_SIGN, thickness)
        for text, font in product(_ORDINARY, (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_COMPLEX)):
            yield (
                "",
                cv2.putText(_paper(), text, (4 * _UNIT, 14 * _UNIT), font, 2.8, [255], thickness),
            )


def _drawn(strokes: str, thickness: int) -> Array:
    lines = [np.array([x.split(",") for x in line.split()], float) for line in strokes.split(";")]
    points = [((line + 4) * _UNIT).round().astype(np.int32) for line in lines]
    return cv2.polylines(_paper(), points, False, [255], thickness)


def _paper() -> Array:
    return np.zeros((20 * _UNIT, 20 * _UNIT), np.uint8)
