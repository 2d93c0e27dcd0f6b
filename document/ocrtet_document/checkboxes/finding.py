"""Which squares are check boxes. The letters 口 and D have the shape too, but OCR reads them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Page
from ocrtet_document.checkboxes.squares import Ink, Square
from ocrtet_document.deskew import Deskew
from ocrtet_document.text.check_signs import EMPTY_SIGNS, TICKED_SIGNS

MARKS = "✓✔✗✘√×■●○◯◉⊙"
SIGNS = EMPTY_SIGNS + TICKED_SIGNS + MARKS
LOOK_ALIKES = "口ロ囗区凶図ODXxM0o8Q@[]【】"
"""What OCR makes of a box, with or without a tick."""
_WORKING_HEIGHT = 22  # pixels: smaller lines are enlarged to this, so that a box has an inside
_MAX_PIXELS = 12_000_000
SURE = 0.8  # the confidence from which a word is taken for text
_MAX_BOXES = 2000
_LEAST_LONE_SIDE = 16  # pixels


class Tick(NamedTuple):
    square: Square
    """On the deskewed page."""
    is_checked: bool


class _Text:
    """The characters that OCR has read, to look up by place."""

    def __init__(self, page: Page, deskew: Deskew, zoom: float) -> None:
        self._words = [(line, word) for line in page.lines for word in line.words if word.text]
        quads = deskew.quads([word.box for _, word in self._words]) * zoom
        self._starts, self._ends = quads.min(axis=1), quads.max(axis=1)

    def claims(self, square: Square, is_trusted: bool) -> bool:
        """Whether it is a letter. `is_trusted` says that it is like a known box of the page."""
        shared = np.minimum(self._ends, square[2:]) - np.maximum(self._starts, square[:2])
        touched = np.flatnonzero((shared > (0.15 * square.side, 0.4 * square.side)).all(axis=1))
        covered = 0.0
        for n in touched:
            (line, word), start, end = self._words[n], self._starts[n, 0], self._ends[n, 0]
            count = len(word.text)
            place = int(
                np.clip(count * (square.centre[0] - start) / max(1, end - start), 0, count - 1)
            )
            character, is_sure = word.text[place], word.confidence >= SURE or line.source == "pdf"
            if (
                any(x in SIGNS for x in word.text[max(0, place - 1) : place + 2])
                or word.text in "XxVv"
            ):
                continue
            if character in "口ロ":  # after another letter it is part of a word, as in 户口
                is_letter = not is_trusted or line.text.partition(character)[0][-1:].isalpha()
            elif is_trusted:
                is_letter = (
                    is_sure
                    or place > 0
                    or not (character in LOOK_ALIKES or count == 1 or word.confidence < 0.5)
                )
            else:
                is_letter = is_sure or count > 1 or character not in LOOK_ALIKES
            if is_letter and any(map(str.isalnum, word.text)):
                covered += shared[n, 0]
        return covered > 0.4 * square.side

    def is_in_a_row(self, square: Square) -> bool:
        level = (self._starts[:, 1] < square.bottom) & (square.top < self._ends[:, 1])
        return bool(
            (
                level
                & (
                    (self._starts[:, 0] >= square.centre[0])
                    | (self._ends[:, 0] <= square.centre[0])
                )
            ).any()
        )

    def has_a_label_at(self, square: Square) -> bool:
        """Whether a word is level with it, and begins or ends close by."""
        is_level = (
            np.abs((self._starts + self._ends)[:, 1] / 2 - square.centre[1]) < 0.6 * square.side
        )
        gaps = np.maximum(self._starts[:, 0] - square.right, square.left - self._ends[:, 0])
        return bool((is_level & (gaps < 3 * square.side)).any())

    def sure_words(self) -> Iterator[Square]:
        """Without the ends of those that OCR read, since it may have passed over a box there."""
        for (line, word), (left, top), (right, bottom) in zip(
            self._words, self._starts, self._ends, strict=True
        ):
            margin = 0 if line.source == "pdf" else 0.4 * (bottom - top)
            is_plain = word.text not in "XxVv口ロ" and not any(x in SIGNS for x in word.text)
            if is_plain and word.confidence >= SURE and any(map(str.isalnum, word.text)):
                yield Square(round(left + margin), round(top), round(right - margin), round(bottom))

    def signs(self) -> Iterator[Tick]:
        """The boxes that OCR or the PDF gives as characters."""
        for (_, word), (left, top), (right, bottom) in zip(
            self._words, self._starts, self._ends, strict=True
        ):
            step = (right - left) / len(word.text)
            for n, character in enumerate(word.text):
                if character in EMPTY_SIGNS + TICKED_SIGNS:
                    edges = left + n * step, top, left + (n + 1) * step, bottom
                    yield Tick(Square(*map(round, edges)), character in TICKED_SIGNS)


def find_ticks(page: Page, deskew: Deskew, image: Array) -> list[Tick]:
    """Those that the text lacks or has wrong. One empty square alone is more often a bullet."""
    quads = deskew.quads([line.box for line in page.lines])
    height = max(4.0, float(np.median(np.ptp(quads, axis=1).min(axis=1))))
    zoom = max(1, min(_WORKING_HEIGHT / height, 2.5, (_MAX_PIXELS / image[..., 0].size) ** 0.5))
    if zoom > 1.15:
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    zoom = zoom if zoom > 1.15 else 1
    text = _Text(page, deskew, zoom)
    ink = Ink(image, height * zoom, text.sure_words())
    squares = _boxes(ink, text)
    ticks = [Tick(square, ink.is_marked(square)) for square in squares]
    ticks += [Tick(circle, ink.has_a_dot(circle)) for circle in _radio_buttons(ink, text)]
    signs = list(text.signs())[:_MAX_BOXES]
    if len(ticks) + len(signs) == 1 and not any(tick.is_checked for tick in ticks):
        return []
    ticks = [x for x in ticks if not any(_is_same(x, sign) for sign in signs)]
    ticks = [Tick(Square(*(round(edge / zoom) for edge in x.square)), x.is_checked) for x in ticks]
    masked = [Square(*x.min(axis=0), *x.max(axis=0)) for x in deskew.quads(page.redactions or [])]
    return [tick for tick in ticks if not any(x.holds(*tick.square.centre) for x in masked)]


def _is_same(tick: Tick, sign: Tick) -> bool:
    is_near = tick.square.grown(0.4 * tick.square.side).holds(*sign.square.centre)
    return is_near and tick.is_checked == sign.is_checked


def _boxes(ink: Ink, text: _Text) -> list[Square]:
    candidates = [x for x in ink.squares() if text.is_in_a_row(x[0])][:_MAX_BOXES]
    free = [
        (square, whole)
        for square, whole in candidates
        if not text.claims(square, False) and not ink.is_coloured(square)
    ]
    # A fax drops thin sides. Three such squares in line are still no coincidence.
    sure = [
        square
        for square, whole in free
        if (whole > 0.8 and ink.marked_share(square) < 0.55)
        or (not ink.is_marked(square) and sum(_is_in_line(square, other) for other, _ in free) >= 3)
    ]
    found = _without_overlaps([], sure)
    empty = [square for square in found if not ink.is_marked(square)]
    if not empty:  # with no empty one to compare, only a flawless square is no letter
        found = [x for x in found if dict(free)[x] > 0.97 and x.side >= _LEAST_LONE_SIDE]
    if empty:
        model = sorted(empty, key=lambda square: square.side)[len(empty) // 2]
        alike = [x for x, _ in candidates if abs(x.side - model.side) < 0.15 * model.side]
        similar = [*alike, *filter(text.has_a_label_at, ink.like(model, found[:40]))]
        found = _without_overlaps(
            found, [x for x in similar if text.is_in_a_row(x) and not text.claims(x, True)]
        )
    return found


def _radio_buttons(ink: Ink, text: _Text) -> list[Square]:
    """Circles count only if some are filled in and some are not, which tells them from bullets."""
    circles = [x for x in ink.circles() if text.is_in_a_row(x) and not text.claims(x, False)][:200]
    return [
        circle
        for circle in circles
        if len({ink.has_a_dot(other) for other in circles if _is_in_line(circle, other)}) == 2
    ]


def _is_in_line(one: Square, other: Square) -> bool:
    offset = min(abs(a - b) for a, b in zip(one.centre, other.centre, strict=True))
    return abs(one.side - other.side) < 0.2 * one.side and offset < 0.5 * one.side


def _without_overlaps(kept: Sequence[Square], further: Sequence[Square]) -> list[Square]:
    squares = list(kept)
    for square in further:
        if not any(x.grown(0.45 * square.side).holds(*square.centre) for x in squares):
            squares.append(square)
    return squares
