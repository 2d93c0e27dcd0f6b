"""A page as printed rows, in which every character has its place.

Reading order keeps columns apart. Here a row runs across the whole page, since a label at its left
belongs to the amount at its right.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocrtet import Array
from ocrtet_client import Box, Line, Page
from ocrtet_client.fields import Value
from ocrtet_document.boxes import bounds, slice_box, spanning
from ocrtet_document.text.words import words_of

_PHRASE_GAP = 0.9  # in line heights: a wider gap between words begins another phrase
_SAME_ROW = 0.55  # how far apart the middles of two phrases in a row may be, in the same unit
_NEIGHBOURS = 24  # how many phrases, by height, each is compared with
_STRUCK_OUT = "\ufffd"


class Character(NamedTuple):
    left: float
    right: float
    box: Box
    confidence: float


@dataclass(eq=False, slots=True)
class Phrase:
    """Words with no wide gap between them. Coordinates are those of the levelled page."""

    text: str
    characters: list[Character]
    middle: float
    height: float

    @property
    def left(self) -> float:
        return self.characters[0].left

    @property
    def right(self) -> float:
        return self.characters[-1].right


@dataclass(eq=False, slots=True)
class Row:
    """`text` has a tab between phrases."""

    page: int
    text: str
    characters: list[Character]
    phrases: list[Span] = field(default_factory=list)
    middles: list[float] = field(default_factory=list)
    heights: list[float] = field(default_factory=list)
    """Like `middles`, for each character."""
    index: int = 0
    """Among all rows of the document."""

    def span(self, start: int = 0, end: int | None = None) -> Span:
        """Without the white space at its ends."""
        end = len(self.text) if end is None else end
        piece = self.text[start:end]
        start += len(piece) - len(piece.lstrip())
        return Span(self, start, start + len(piece.strip()))

    def phrase_at(self, place: int) -> Span:
        return next((x for x in self.phrases if place < x.end), self.phrases[-1])


@dataclass(frozen=True, slots=True)
class Span:
    """Some characters of a row. Only one that has text has a place."""

    row: Row
    start: int
    end: int

    def __bool__(self) -> bool:
        return self.end > self.start

    @property
    def text(self) -> str:
        return self.row.text[self.start : self.end].replace("\t", " ")

    @property
    def left(self) -> float:
        return self.row.characters[self.start].left

    @property
    def right(self) -> float:
        return self.row.characters[self.end - 1].right

    @property
    def middle(self) -> float:
        return self.row.middles[self.start]

    @property
    def height(self) -> float:
        return self.row.heights[self.start]

    @property
    def confidence(self) -> float:
        return min(x.confidence for x in self.row.characters[self.start : self.end])

    @property
    def box(self) -> Box:
        return spanning(self.row.characters[self.start].box, self.row.characters[self.end - 1].box)

    def part(self, start: int, end: int | None = None) -> Span:
        return self.row.span(self.start + start, self.end if end is None else self.start + end)

    def stripped(self, characters: str) -> Span:
        text = self.text
        start = len(text) - len(text.lstrip(characters + " "))
        return self.part(start, max(start, len(text.rstrip(characters + " "))))

    def overlap(self, other: Span) -> float:
        """How far they lie above each other. If they do not, minus the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shares_text_with(self, other: Span) -> bool:
        return self.row is other.row and self.start < other.end and other.start < self.end


def value_of(spans: Sequence[Span], value: str | None = None, certainty: float = 1) -> Value:
    """`certainty` is how sure it is that these words are the field, and by default its value."""
    text = " ".join(span.text for span in spans)
    first = [span.box for span in spans if span.row.page == spans[0].row.page]
    return Value(
        value=text if value is None else value,
        text=text,
        confidence=round(certainty * min(span.confidence for span in spans), 3),
        page=spans[0].row.page,
        box=first[0] if len(first) == 1 else bounds(first).box,
    )


def rows_of(pages: Sequence[Page]) -> list[Row]:
    rows = [row for page in pages for row in _rows_of_page(page)]
    for index, row in enumerate(rows):
        row.index = index
    return rows


def below(rows: Sequence[Row], span: Span, reach: float) -> Iterator[Span]:
    """The phrases under a span, down to `reach` of its heights, with the nearest first."""
    for row in rows[span.row.index + 1 : span.row.index + 12]:
        near = [x for x in row.phrases if x.middle - span.middle < reach * span.height]
        if row.page != span.row.page or not near:
            return
        yield from sorted((x for x in near if x.overlap(span) > 0), key=lambda x: -x.overlap(span))[
            :1
        ]


class Levelling:
    """Turns a page upright, and takes out the slope of its rows, which in a photo varies."""

    def __init__(self, page: Page) -> None:
        quads = np.array([line.box for line in page.lines], float).reshape(-1, 4, 2)
        edges, angle = quads[:, 1] - quads[:, 0], math.radians(page.angle)
        slants = (np.arctan2(edges[:, 1], edges[:, 0]) - angle + np.pi) % (2 * np.pi) - np.pi
        heights = np.maximum(1, np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1))
        weights = (np.hypot(*edges.T) / heights) ** 2 * (np.abs(slants) < np.pi / 5)
        angle += (usual := _weighted_median(slants, weights))
        self._turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        centres = quads.mean(axis=1) @ self._turn
        self._axis, self._levels, self._slopes = 0.0, np.zeros(1), np.zeros(1)
        if weights.sum():
            self._axis = float(np.average(centres[:, 0], weights=weights))
            self._levels = np.linspace(centres[:, 1].min(), centres[:, 1].max(), 24)
            apart = (centres[:, 1] - self._levels[:, None]) / (5 * np.median(heights))
            near = np.exp(-(apart**2)) * weights * (np.abs(slants - usual) < 0.12)
            self._slopes = near @ np.tan(slants - usual) / (near.sum(axis=1) + 30)

    def __call__(self, points: object) -> Array:
        turned: Array = np.array(points, float) @ self._turn
        x, y = turned[..., 0], turned[..., 1]
        y -= np.interp(y, self._levels, self._slopes) * (x - self._axis)
        return turned


def _weighted_median(values: Array, weights: Array) -> float:
    if not weights.sum():
        return 0
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])


def _rows_of_page(page: Page) -> list[Row]:
    level = Levelling(page)
    phrases = [phrase for line in page.lines for phrase in _phrases_of(line, level)]
    groups = sorted(_grouped(phrases), key=lambda group: np.mean([x.middle for x in group]))
    return [_row_of(page.number, sorted(group, key=lambda x: x.left)) for group in groups]


def _phrases_of(line: Line, level: Levelling) -> Iterator[Phrase]:
    words = [word for word in words_of(line) if word.text]
    if not words:
        return
    quads = level([word.box for word in words])
    height = max(1.0, float(np.median(np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1))))
    lefts, rights = quads[:, [0, 3], 0].mean(axis=1), quads[:, [1, 2], 0].mean(axis=1)
    known = {word.text: word.confidence for word in line.words}
    starts = [0, *(np.flatnonzero(lefts[1:] - rights[:-1] > _PHRASE_GAP * height) + 1), len(words)]
    for first, last in pairwise(starts):
        text, characters = "", list[Character]()
        for n in range(first, last):
            word, count = words[n], len(words[n].text)
            if word.spaced and text:
                text += " "
                characters.append(characters[-1])
            # What is struck out must not be booked, and its neighbours must not join across it.
            text += _STRUCK_OUT * count if word.struck_out else word.text.replace("\t", " ")
            low, high = sorted((float(lefts[n]), float(rights[n])))
            step, confidence = (high - low) / count, known.get(word.text, line.confidence)
            for k in range(count):
                box = slice_box(word.box, k / count, (k + 1) / count)
                characters.append(Character(low + k * step, low + (k + 1) * step, box, confidence))
        if text.strip(_STRUCK_OUT + " "):
            yield Phrase(text, characters, float(quads[first:last, :, 1].mean()), height)


def _grouped(phrases: list[Phrase]) -> list[list[Phrase]]:
    """Join the most nearly level pairs first, unless that would put one phrase over another."""
    phrases.sort(key=lambda phrase: phrase.middle)
    links = []
    for n, upper in enumerate(phrases):
        for m, lower in enumerate(phrases[n + 1 : n + _NEIGHBOURS], n + 1):
            height = min(upper.height, lower.height) * 0.5 + max(upper.height, lower.height) * 0.5
            if (drop := (lower.middle - upper.middle) / height) < _SAME_ROW:
                gap = max(upper.left, lower.left) - min(upper.right, lower.right)
                links.append((drop + 0.004 * gap / height, n, m))
    groups = [[n] for n in range(len(phrases))]
    for _, n, m in sorted(links):
        ours, theirs = groups[n], groups[m]
        if ours is not theirs and all(_fit(phrases[a], phrases[b]) for a in ours for b in theirs):
            ours += theirs
            for member in theirs:
                groups[member] = ours
    return [[phrases[n] for n in group] for n, group in enumerate(groups) if group[0] == n]


def _fit(one: Phrase, other: Phrase) -> bool:
    shared = min(one.right, other.right) - max(one.left, other.left)
    is_level = abs(one.middle - other.middle) < 0.8 * max(one.height, other.height)
    return is_level and shared < 0.7 * min(one.height, other.height)


def _row_of(page: int, phrases: list[Phrase]) -> Row:
    row, starts = Row(page, "", []), [0]
    for before, phrase in zip([None, *phrases], phrases, strict=False):
        if before:
            is_near = phrase.left - before.right < 0.25 * min(before.height, phrase.height)
            is_near &= not (before.text[-1].isdigit() and phrase.text[0].isdigit())
            row.text += " " if is_near else "\t"
            row.characters.append(row.characters[-1])
            starts += [] if is_near else [len(row.text)]
        row.text += phrase.text
        row.characters += phrase.characters
        row.middles += [phrase.middle] * (len(row.text) - len(row.middles))
        row.heights += [phrase.height] * (len(row.text) - len(row.heights))
    ends = [*starts[1:], len(row.text)]
    row.phrases = [span for span in map(row.span, starts, ends) if span]
    return row
