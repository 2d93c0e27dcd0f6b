"""Read the detected lines of pages, each in the direction in which it runs.

A page is read in rounds: a sample that settles its direction, then every line, then the doubtful
ones again. Each round yields the strips that it needs and is sent their readings, so that the
pages of a batch share the network's batches without knowing of one another.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from statistics import median
from typing import TypeVar

import numpy as np

from ocrtet import Array
from ocrtet_client import Options
from ocrtet_client.results import Angle
from ocrtet_ocr import orientation, sideways, spelling, widths
from ocrtet_ocr.ctc import Reading
from ocrtet_ocr.effort import EFFORTS
from ocrtet_ocr.gears import LINE_HEIGHT, QUICK_HEIGHT
from ocrtet_ocr.geometry import loosened, rectangle, turned
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.reader import Reader, Strip
from ocrtet_ocr.scripts import mostly_cjk

_T = TypeVar("_T")
Rounds = Generator[list[Strip], list[Reading], _T]
_A_WORD_OR_TWO = 6 * LINE_HEIGHT
_ANGLES: tuple[Angle, ...] = (0, 90, 180, 270)


@dataclass(frozen=True, slots=True, eq=False)
class DetectedPage:
    pixels: Array
    quads: Array
    options: Options


def recognize_lines(pages: Sequence[DetectedPage], reader: Reader) -> list[Recognized]:
    results: dict[int, Recognized] = {}
    running = {index: _PageReading(page, reader).rounds() for index, page in enumerate(pages)}
    answers: dict[int, list[Reading]] = {}
    while running:
        wanted = {}
        for index, rounds in list(running.items()):
            try:
                wanted[index] = rounds.send(answers[index]) if index in answers else next(rounds)
            except StopIteration as end:
                results[index] = end.value
                del running[index]
        readings = iter(reader.read([strip for strips in wanted.values() for strip in strips]))
        answers = {index: [next(readings) for _ in strips] for index, strips in wanted.items()}
    return [results[index] for index in range(len(pages))]


@dataclass(slots=True, eq=False)
class _Line:
    quad: Array
    aspect: float
    turn: int = 0
    vertical: bool = False
    readings: dict[int, Reading] = field(default_factory=dict)
    """By turn."""
    squeezes: dict[int, float] = field(default_factory=dict)
    """What each reading was made at."""

    @property
    def reading(self) -> Reading:
        return self.readings.get(self.turn, Reading())

    def recognized(self) -> RecognizedLine:
        characters = self.reading.characters
        return RecognizedLine(
            quad=turned(self.quad, self.turn - self.vertical).astype(float).round(2).tolist(),
            text=self.reading.text,
            confidence=round(self.reading.confidence, 4),
            spans=[(round(c.start, 5), round(c.end, 5)) for c in characters],
            confidences=[round(c.confidence, 4) for c in characters],
            vertical=self.vertical,
        )


class _PageReading:
    def __init__(self, page: DetectedPage, reader: Reader) -> None:
        self._page = page
        self._reader = reader
        self._effort = EFFORTS[page.options.quality]
        self._squeeze, self._height = widths.FIRST_SQUEEZE, LINE_HEIGHT
        shapes = orientation.aspects(page.quads).tolist()
        self._lines = [_Line(*pair) for pair in zip(page.quads, shapes, strict=True)]

    def rounds(self) -> Rounds[Recognized]:
        options = self._page.options
        if options.mode == "detect" or not self._lines:
            return Recognized(lines=[line.recognized() for line in self._lines])
        page_turn = yield from self._read_sample()
        for line in self._lines if options.orientation else []:
            line.turn = orientation.first_turn(line.aspect, page_turn)
        yield from self._read([(line, line.turn) for line in self._lines])
        # Before any other direction is tried, so that upright text has had its best chance.
        yield from self._reread_doubtful()
        if options.orientation:
            yield from self._try_other_turns(page_turn)
            if page_turn % 2 == 0:
                yield from self._join_sideways()
        lines = [
            line
            for line in self._lines
            if line.reading.characters and line.reading.confidence >= options.min_confidence
        ]
        if options.orientation and lines:
            yield from self._find_vertical(lines)
        if self._is_english():
            for line in lines:
                line.readings[line.turn] = spelling.respelled(line.reading, options.characters)
        votes = [0.0] * 4
        for line in lines:
            votes[(line.turn - line.vertical) % 4] += line.reading.evidence
        angle = _ANGLES[votes.index(max(votes))]
        return Recognized(angle=angle, lines=[line.recognized() for line in lines])

    def _try_other_turns(self, page_turn: int) -> Rounds[None]:
        rivals = [
            (line, turn)
            for line in self._lines
            for turn in orientation.other_turns(line.aspect, line.turn, page_turn, line.reading)
        ]
        yield from self._read(rivals)
        for line, turn in rivals:
            rival = line.readings[turn]
            likely = rival.confidence >= orientation.LIKELY
            if likely and orientation.is_better([rival], [line.reading]):
                line.turn = turn

    def _join_sideways(self) -> Rounds[None]:
        bits = [x for x in self._lines if sideways.is_bit(x.aspect, x.turn, x.reading)]
        stacks = list(sideways.stacks(np.array([x.quad for x in bits]).reshape(-1, 4, 2)))
        joined = [_Line(quad, float(orientation.aspects(quad))) for _, quad in stacks]
        yield from self._read([(line, turn) for line in joined for turn in (1, 3)])
        for line, (members, _) in zip(joined, stacks, strict=True):
            line.turn = 1 if line.readings[1].evidence >= line.readings[3].evidence else 3
            parts = [bits[index] for index in members]
            if sideways.is_whole(line.reading, [part.reading for part in parts]):
                self._lines = [*(x for x in self._lines if x not in parts), line]

    def _read_sample(self) -> Rounds[int]:
        """Settle how narrow the page's lines may be drawn, and return the page's turn."""
        axis, chosen = orientation.sample_lines(self._page.quads)
        if not chosen or (axis and not self._page.options.orientation):
            return 0
        sample, turn = [self._lines[index] for index in chosen], axis
        hurried = QUICK_HEIGHT in self._reader.heights and self._effort.clear <= 1
        if hurried and widths.is_worth_hurrying(self._page.quads):
            yield from self._try_quick_height(sample, turn)
        readings = yield from self._read([(line, turn) for line in sample])
        if (
            self._page.options.orientation
            and orientation.mean_confidence(readings) < orientation.SURE
        ):
            backwards = yield from self._read([(line, axis + 2) for line in sample])
            if orientation.is_better(backwards, readings):
                turn, readings = axis + 2, backwards
        if orientation.mean_confidence(readings) < 0.6:
            return 0  # rules and barcodes have a direction too, and say nothing of the page
        natural = [self._strip(line, turn, 1).natural_width for line in sample]
        self._squeeze = widths.page_squeeze(readings, natural, self._effort)
        return turn

    def _try_quick_height(self, sample: list[_Line], turn: int) -> Rounds[None]:
        self._height = QUICK_HEIGHT
        readings = yield from self._read([(line, turn) for line in sample])
        if median(reading.confidence for reading in readings) < self._effort.clear:
            self._height = LINE_HEIGHT
            for line in sample:
                line.readings.clear()

    def _reread_doubtful(self) -> Rounds[None]:
        doubtful = []
        english = self._is_english()
        for line in self._lines:
            if english and spelling.is_settled(line.reading):
                continue
            first = self._strip(line, line.turn, line.squeezes[line.turn])
            drawn = self._reader.drawn_width(first)
            if wider := widths.second_squeeze(
                line.reading, first.natural_width, drawn, self._height < LINE_HEIGHT, self._effort
            ):
                doubtful.append((line, self._strip(line, line.turn, wider)))
            # The box of a short blurred word often clips it, and a second try costs little.
            if (
                line.reading.confidence < self._effort.doubt
                and first.natural_width < _A_WORD_OR_TWO
            ):
                strip = self._strip(line, line.turn, 1)
                doubtful.append((line, replace(strip, quad=loosened(strip.quad, 0.25))))
        readings = yield [strip for _, strip in doubtful]
        weigh = spelling.evidence if english else attrgetter("evidence")
        for (line, _), reading in zip(doubtful, readings, strict=True):
            line.readings[line.turn] = max(line.reading, reading, key=weigh)

    def _find_vertical(self, lines: list[_Line]) -> Rounds[None]:
        """Lines that run the same way are judged together, by the clearest few."""
        for turn in range(4):
            group = [x for x in lines if x.turn == turn and mostly_cjk(x.reading.text)]
            clearest = sorted(group, key=lambda line: -line.reading.evidence)[: 3 if turn else 1]
            pairs = [
                orientation.cells_both_ways(self._page.pixels, turned(x.quad, turn), x.reading)
                for x in clearest
            ]
            images = [image for pair in pairs if pair for image in pair]
            if not images:
                continue
            readings = yield [Strip(x, rectangle(0, 0, *x.shape[1::-1])) for x in images]
            lying, standing = (sum(r.evidence for r in readings[side::2]) for side in (0, 1))
            # Text that runs down the page is likelier to be vertical than any other is.
            if standing > lying * (0.85 if turn == 1 else 1.0):
                for line in group:
                    line.vertical = True

    def _read(self, wanted: list[tuple[_Line, int]]) -> Rounds[list[Reading]]:
        new = [(line, turn) for line, turn in wanted if turn not in line.readings]
        readings = yield [
            self._strip(line, turn, self._squeeze, self._height) for line, turn in new
        ]
        for (line, turn), reading in zip(new, readings, strict=True):
            line.readings[turn], line.squeezes[turn] = reading, self._squeeze
        return [line.readings[turn] for line, turn in wanted]

    def _is_english(self) -> bool:
        readings = (line.reading for line in self._lines)
        return self._page.options.dictionary and spelling.is_english(readings)

    def _strip(self, line: _Line, turn: int, squeeze: float, height: int = LINE_HEIGHT) -> Strip:
        characters = self._page.options.characters
        return Strip(self._page.pixels, turned(line.quad, turn), squeeze, characters, height)
