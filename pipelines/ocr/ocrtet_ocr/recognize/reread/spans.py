"""The one way in which a part of a line is read again: cut it out, read it, and splice it in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.scripts import WORD, is_cjk
from ocrtet_ocr.geometry import padded, slice_quad
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.engine.reader import LineCrop, Reader
from ocrtet_ocr.recognize.state import LineState, PageState
from ocrtet_ocr.recognize.widths import line_width_scale
from ocrtet_ocr.views import PLAIN, View

_CONTEXT = 3  # the characters on either side of a word that are read with it
_CJK_CONTEXT = 2


class Variant(NamedTuple):
    """One way to read a span. The crop covers the span's line from `start` to `end`."""

    reader: Reader
    crop: LineCrop
    start: float = 0
    end: float = 1


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """The characters `first:last` of a line, which lie from `start` to `end` along it."""

    index: int
    """The line's, in its page."""
    line: LineState
    """It replaces the page's line if the span changes, so it may carry a new filter."""
    first: int
    last: int
    start: float = 0
    end: float = 1

    @classmethod
    def whole_lines(cls, page: PageState) -> Iterator[Span]:
        for index, line in with_progress(enumerate(page.lines)):
            yield cls(index, line, 0, len(line.reading.characters))

    @property
    def characters(self) -> Sequence[Character]:
        return self.line.reading.characters[self.first : self.last]

    @property
    def text(self) -> str:
        return self.line.reading.text[self.first : self.last]

    @property
    def lowest_confidence(self) -> float:
        """Of its characters and of the spaces beside it."""
        around = self.line.reading.characters[max(0, self.first - 1) : self.last + 1]
        spaces = (c for c in around if c.text == " ")
        return min(c.confidence for c in (*self.characters, *spaces))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Its text with the word before it and with the word after it, where it has them."""
        text = self.line.reading.text
        before, after = text[: self.first].split()[-1:], text[self.last :].split()[:1]
        return [*((x, self.text) for x in before), *((self.text, x) for x in after)]

    def over(self, first: int, last: int) -> Span:
        """Other characters of the same line, reaching halfway to their neighbours."""
        reading = self.line.reading
        first, last = max(0, first), min(last, len(reading.characters))
        start = _boundary(reading, first) if first > 0 else 0.0
        end = _boundary(reading, last) if last < len(reading.characters) else 1.0
        return Span(self.index, self.line, first, last, start, end)

    def between(self, start: float, end: float) -> Span:
        """Another part of the same line, in which nothing need have been read."""
        middles = [c.middle for c in self.line.reading.characters]
        first, last = sum(x < start for x in middles), sum(x <= end for x in middles)
        return Span(self.index, self.line, first, last, start, end)

    def with_context(self) -> Span:
        context = _CJK_CONTEXT if any(map(is_cjk, self.text)) else _CONTEXT
        return self.over(self.first - context, self.last + context)

    def words_where(self, test: Callable[[Span], bool]) -> list[Span]:
        """Its words that pass the test, joined where their contexts would overlap."""
        spans: list[Span] = []
        for found in WORD.finditer(self.line.reading.text, self.first, self.last):
            if test(word := self.over(*found.span())):
                is_close = spans and word.first - spans[-1].last <= 2 * _CONTEXT
                spans.append(self.over(spans.pop().first, word.last) if is_close else word)
        return spans

    def variant(
        self, page: PageState, view: View = PLAIN, width_scale: float | None = None
    ) -> Variant:
        """For the page's recogniser. By default it is as wide as the line's characters need."""
        if width_scale is None:
            width_scale = line_width_scale(page, self.line, view.width) * (1 + view.margin)
        whole = page.crop(self.line, width_scale)
        quad = padded(slice_quad(whole.quad, self.start, self.end), view.margin)
        crop = replace(whole, quad=quad, filters=whole.filters + view.filters)
        return Variant(page.active_reader, crop, self.start, self.end)

    def part_of(self, reading: Reading) -> Reading:
        """What another reading of the line has in this span."""
        return Reading(reading.within(self.start, self.end))


def read_variants(
    page: PageState, wanted: Mapping[Span, Sequence[Variant]]
) -> dict[Span, list[Reading]]:
    """One reading for each variant, with its characters placed along the span's whole line."""
    readings = iter(page.read([(x.reader, x.crop) for each in wanted.values() for x in each]))
    return {
        span: [next(readings).moved(x.start, x.end) for x in variants]
        for span, variants in wanted.items()
    }


def reread_spans(
    page: PageState,
    wanted: Mapping[Span, Sequence[Variant]],
    merge: Callable[[Span, list[Reading]], Sequence[Character] | None],
    more: Callable[[Span, list[Reading]], Sequence[Variant]] = lambda *_: (),
) -> PageState:
    """Read each span's variants, and then those that `more` asks for, until it asks for none.

    `merge` returns the span's new characters, or None to keep it as it was. Spans must not overlap.
    """
    readings = read_variants(page, wanted)
    while further := {span: x for span, found in readings.items() if (x := more(span, found))}:
        for span, found in read_variants(page, further).items():
            readings[span] += found
    edits: dict[int, tuple[LineState, list[Character]]] = {}
    # From the end of each line, so that a change does not move the spans that are still to come.
    for span in with_progress(sorted(readings, key=lambda span: -span.start)):
        if (merged := merge(span, readings[span])) is not None:
            line = span.line
            _, characters = edits.setdefault(span.index, (line, list(line.reading.characters)))
            characters[span.first : span.last] = merged
    lines = list(page.lines)
    for index, (line, characters) in edits.items():
        lines[index] = line.with_reading(line.reading.with_characters(characters))
    return page.with_lines(lines)


def _boundary(reading: Reading, index: int) -> float:
    """The place between a character and the one before it. Beside a space, that is its middle."""
    before, after = reading.characters[index - 1 : index + 1]
    space = next((c for c in (before, after) if c.text == " "), None)
    return space.middle if space else (before.end + after.start) / 2
