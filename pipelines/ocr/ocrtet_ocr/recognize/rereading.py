"""The pass that reads words again, in other views, and lets the readings vote.

The recogniser can be sure of a wrong digit or letter, so numbers and unlisted words always get a
second reading, as doubtful words do. Further views are worth their time only where it
disagrees or doubt remains.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import punctuation

from ocrtet.english import commonness
from ocrtet_ocr.geometry import loosened, section
from ocrtet_ocr.language.scripts import WORD, is_cjk, script_of
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.recognize.voting import vote
from ocrtet_ocr.recognize.widths import is_crowded, needed_width_scale
from ocrtet_ocr.views import View

_CONTEXT = 3  # the characters on either side of a word that are read with it
_UNREAD = 0.8  # a line under this confidence is read again whole


@dataclass(frozen=True, slots=True)
class _Stretch:
    """The characters `first:last` of the line at `index`."""

    index: int
    line: Line
    first: int
    last: int

    def span(self, context: int = 0) -> tuple[float, float]:
        """In fractions of the line, up to halfway to the characters outside it."""
        reading, first, last = self.line.reading, self.first - context, self.last + context
        start = _boundary(reading, first) if first > 0 else 0.0
        return start, _boundary(reading, last) if last < len(reading.characters) else 1.0

    @property
    def reading(self) -> Reading:
        return Reading(self.line.reading.characters[self.first : self.last])


def reread_and_vote(draft: Draft, read: Read) -> Draft:
    second_view, *further_views = draft.effort.views
    checked = [x for n, line in enumerate(draft.lines) for x in _worth_checking(draft, n, line)]
    seconds = _read(draft, [(stretch, second_view) for stretch in checked], read)
    unsettled = [
        (part, second)
        for stretch, second in zip(checked, seconds, strict=True)
        for part in _unsettled(draft, stretch, second)
    ]
    further = iter(_read(draft, [(x, view) for x, _ in unsettled for view in further_views], read))
    ballots = [[second, *(next(further) for _ in further_views)] for _, second in unsettled]
    lines = list(draft.lines)
    for (stretch, _), others in reversed(list(zip(unsettled, ballots, strict=True))):
        line = lines[stretch.index]
        characters = list(line.reading.characters)
        characters[stretch.first : stretch.last] = vote(
            stretch.reading.characters, [other.within(*stretch.span()) for other in others]
        )
        lines[stretch.index] = line.with_reading(Reading(characters, line.reading.length))
    return replace(draft, lines=[x.with_reading(x.reading.of(x.reading.characters)) for x in lines])


def _worth_checking(draft: Draft, index: int, line: Line) -> Iterator[_Stretch]:
    whole = _Stretch(index, line, 0, len(line.reading.characters))
    if line.reading.confidence < _UNREAD or is_crowded(draft, line):
        return iter([whole])

    def is_worth_it(word: _Stretch) -> bool:
        return bool(
            _is_number(word.reading.text)
            or _is_unlisted(word.reading.text)
            or _least_confidence(word) < draft.effort.doubt
        )

    return _words_where(whole, is_worth_it)


def _is_number(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_unlisted(word: str) -> bool:
    """The list only says where to look again."""
    letters = word.strip(punctuation)
    return len(letters) > 3 and letters.isalpha() and _is_latin(letters) and not commonness(letters)


def _is_latin(word: str) -> bool:
    return script_of(word[0]) == "Latn"


def _unsettled(draft: Draft, stretch: _Stretch, second: Reading) -> Iterator[_Stretch]:
    if stretch.line.reading.confidence < _UNREAD:
        return iter([stretch])

    def is_unsettled(word: _Stretch) -> bool:
        again = second.within(*word.span())
        if Reading(again).text != word.reading.text:
            return True
        if _spaces_differ(word, second):
            return True
        if _is_unlisted(word.reading.text):
            return _least_confidence(word) + min(c.confidence for c in again) < 2 * 0.98
        return (
            _least_confidence(word) + min(c.confidence for c in again) < 2 * draft.effort.confirmed
        )

    return _words_where(stretch, is_unsettled)


def _spaces_differ(word: _Stretch, second: Reading) -> bool:
    """Whether the second reading runs the word into a neighbour."""
    characters = word.line.reading.characters
    spaces = [characters[n] for n in (word.first - 1, word.last) if 0 <= n < len(characters)]
    reach = word.reading.characters[0].end - word.reading.characters[0].start
    return any(
        " " not in Reading(second.within(space.start - reach, space.end + reach)).text
        for space in spaces
        if space.text == " "
    )


def _words_where(stretch: _Stretch, test: Callable[[_Stretch], bool]) -> Iterator[_Stretch]:
    """Those that pass, joined where their contexts would overlap."""
    pending = None
    for found in WORD.finditer(stretch.line.reading.text, stretch.first, stretch.last):
        word = replace(stretch, first=found.start(), last=found.end())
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


def _least_confidence(word: _Stretch) -> float:
    """Of its characters and of the spaces beside it."""
    around = word.line.reading.characters[max(0, word.first - 1) : word.last + 1]
    return min(
        c.confidence for c in (*word.reading.characters, *(x for x in around if x.text == " "))
    )


def _boundary(reading: Reading, index: int) -> float:
    """The place between a character and the one before it. Beside a space, that is its middle."""
    before, after = reading.characters[index - 1 : index + 1]
    space = next((c for c in (before, after) if c.text == " "), None)
    return space.middle if space else (before.end + after.start) / 2


def _read(draft: Draft, wanted: Sequence[tuple[_Stretch, View]], read: Read) -> list[Reading]:
    """Each with its context, and with its places counted along the whole line."""
    spans = [x.span(2 if any(map(is_cjk, x.reading.text)) else _CONTEXT) for x, _ in wanted]
    strips = [
        _strip(draft, x.line, view, *span) for (x, view), span in zip(wanted, spans, strict=True)
    ]
    return [reading.moved(*span) for reading, span in zip(read(strips), spans, strict=True)]


def _strip(draft: Draft, line: Line, view: View, start: float, end: float) -> Strip:
    whole = draft.strip(line, line.turn)
    return replace(
        whole,
        quad=loosened(section(whole.quad, start, end), view.margin),
        width_scale=needed_width_scale(draft, line, view.width) * (1 + view.margin),
        filters=whole.filters + view.filters,
    )
