"""Runs of words within a line, and how they are cut out to be read again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ocrtet_ocr.geometry import loosened, section
from ocrtet_ocr.language.scripts import WORD, is_cjk
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.recognize.widths import needed_width_scale
from ocrtet_ocr.views import View

_CONTEXT = 3  # the characters on either side of a word that are read with it


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    """The characters `first:last` of the line at `index`."""

    index: int
    line: Line
    first: int
    last: int

    @classmethod
    def whole(cls, index: int, line: Line) -> Stretch:
        return cls(index, line, 0, len(line.reading.characters))

    @property
    def reading(self) -> Reading:
        return Reading(self.line.reading.characters[self.first : self.last])

    @property
    def least_confidence(self) -> float:
        """Of its characters and of the spaces beside it."""
        around = self.line.reading.characters[max(0, self.first - 1) : self.last + 1]
        spaces = (c for c in around if c.text == " ")
        return min(c.confidence for c in (*self.reading.characters, *spaces))

    def span(self, context: int = 0) -> tuple[float, float]:
        """In fractions of the line, up to halfway to the characters outside it."""
        reading, first, last = self.line.reading, self.first - context, self.last + context
        start = _boundary(reading, first) if first > 0 else 0.0
        return start, _boundary(reading, last) if last < len(reading.characters) else 1.0

    def words_where(self, test: Callable[[Stretch], bool]) -> Iterator[Stretch]:
        """Those that pass, joined where their contexts would overlap."""
        pending = None
        for found in WORD.finditer(self.line.reading.text, self.first, self.last):
            word = Stretch(self.index, self.line, *found.span())
            if not test(word):
                continue
            if pending and word.first - pending.last <= 2 * _CONTEXT:
                pending = replace(pending, last=word.last)
                continue
            if pending:
                yield pending
            pending = word
        if pending:
            yield pending


def read_stretches(
    draft: Draft, wanted: Sequence[tuple[Stretch, View]], read: Read
) -> list[Reading]:
    """Each with its context, and with its places counted along the whole line."""
    spans = [x.span(2 if any(map(is_cjk, x.reading.text)) else _CONTEXT) for x, _ in wanted]
    strips = [
        _strip(draft, x.line, view, *span) for (x, view), span in zip(wanted, spans, strict=True)
    ]
    return [reading.moved(*span) for reading, span in zip(read(strips), spans, strict=True)]


def with_stretches(draft: Draft, changed: dict[Stretch, list[Character]]) -> Draft:
    """With these characters in place of each stretch's own."""
    lines = list(draft.lines)
    for stretch in sorted(changed, key=lambda x: -x.first):
        line = lines[stretch.index]
        characters = list(line.reading.characters)
        characters[stretch.first : stretch.last] = changed[stretch]
        lines[stretch.index] = line.with_reading(Reading(characters, line.reading.length))
    return replace(draft, lines=[x.with_reading(x.reading.of(x.reading.characters)) for x in lines])


def _boundary(reading: Reading, index: int) -> float:
    """The place between a character and the one before it. Beside a space, that is its middle."""
    before, after = reading.characters[index - 1 : index + 1]
    space = next((c for c in (before, after) if c.text == " "), None)
    return space.middle if space else (before.end + after.start) / 2


def _strip(draft: Draft, line: Line, view: View, start: float, end: float) -> Strip:
    whole = draft.strip(line, line.turn)
    return replace(
        whole,
        quad=loosened(section(whole.quad, start, end), view.margin),
        width_scale=needed_width_scale(draft, line, view.width) * (1 + view.margin),
        filters=whole.filters + view.filters,
    )
