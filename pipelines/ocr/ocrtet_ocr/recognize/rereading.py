"""The pass that reads words again, in other views, and lets the readings vote.

The recogniser can be sure of a number whose point it has dropped, so every number gets a second
reading. So does a doubtful word, and an unlisted one at the slightest doubt. Further views are
worth their time only where the readings disagree or doubt remains.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from string import punctuation

from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.scripts import script_of
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.stretches import Stretch, read_stretches, with_stretches
from ocrtet_ocr.recognize.voting import vote
from ocrtet_ocr.recognize.widths import is_crowded
from ocrtet_ocr.views import View

UNREAD = 0.8
"""A line under this confidence is read again whole."""


def reread_and_vote(draft: Draft, read: Read) -> Draft:
    second_view = draft.effort.views[0]
    checked = [x for n, line in enumerate(draft.lines) for x in _worth_checking(draft, n, line)]
    seconds = read_stretches(draft, [(stretch, second_view) for stretch in checked], read)
    ballots = {
        part: [second]
        for stretch, second in with_progress(zip(checked, seconds, strict=True))
        for part in _unsettled(draft, stretch, second)
    }
    while wanted := [
        (stretch, view)
        for stretch, others in ballots.items()
        for view in _next_views(stretch, others, draft.effort.views)
    ]:
        for (stretch, _), reading in zip(wanted, read_stretches(draft, wanted, read), strict=True):
            ballots[stretch].append(reading)
    elected = {
        x: vote(x.reading.characters, [other.within(*x.span()) for other in others])
        for x, others in with_progress(ballots.items())
    }
    return with_stretches(draft, elected)


def _next_views(
    stretch: Stretch, others: Sequence[Reading], views: Sequence[View]
) -> Sequence[View]:
    """As few as could give one text most of all the votes, and none once one has them."""
    readings = [stretch.reading, *(Reading(x.within(*stretch.span())) for x in others)]
    majority = (1 + len(views)) // 2 + 1
    lacking = majority - max(Counter(reading.text for reading in readings).values())
    return views[len(others) :][: max(0, lacking)]


def _worth_checking(draft: Draft, index: int, line: Line) -> Iterator[Stretch]:
    whole, effort = Stretch.whole(index, line), draft.effort
    if line.reading.confidence < UNREAD:
        return iter([whole])
    crowded = is_crowded(draft, line)

    def is_worth_it(word: Stretch) -> bool:
        text, least = word.reading.text, word.least_confidence
        if least >= effort.confirmed and all(c.confirmed for c in word.reading.characters):
            return False
        if _is_number(text) or (crowded and not any(map(str.isalpha, text))):
            return True
        needs_care = crowded or _is_unlisted(text)
        return least < (effort.slightest_doubt if needs_care else effort.doubt)

    return whole.words_where(is_worth_it)


def _is_number(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_unlisted(word: str) -> bool:
    """The list only says where to look again."""
    letters = word.strip(punctuation)
    return len(letters) > 3 and letters.isalpha() and _is_latin(letters) and not commonness(letters)


def _is_latin(word: str) -> bool:
    return script_of(word[0]) == "Latn"


def _unsettled(draft: Draft, stretch: Stretch, second: Reading) -> Iterator[Stretch]:
    if stretch.line.reading.confidence < UNREAD:
        return iter([stretch])

    def is_unsettled(word: Stretch) -> bool:
        again = second.within(*word.span())
        if Reading(again).text != word.reading.text or _spaces_differ(word, second):
            return True
        enough = 0.98 if _is_unlisted(word.reading.text) else draft.effort.confirmed
        return word.least_confidence + min(c.confidence for c in again) < 2 * enough

    return stretch.words_where(is_unsettled)


def _spaces_differ(word: Stretch, second: Reading) -> bool:
    """Whether the second reading runs the word into a neighbour."""
    characters = word.line.reading.characters
    spaces = [characters[n] for n in (word.first - 1, word.last) if 0 <= n < len(characters)]
    reach = word.reading.characters[0].end - word.reading.characters[0].start
    return any(
        " " not in Reading(second.within(space.start - reach, space.end + reach)).text
        for space in spaces
        if space.text == " "
    )
