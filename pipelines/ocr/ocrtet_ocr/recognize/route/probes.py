"""Find which further recogniser a page needs, by trying each on a few short parts of lines.

Only ink that has not been read is tried, so a page that reads well costs nothing here.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ocrtet_ocr.geometry import rotated, slice_quad
from ocrtet_ocr.language import homoglyphs
from ocrtet_ocr.language.latin import is_all_english
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.accents import words_with_lost_accents
from ocrtet_ocr.recognize.ink import GARBLED, UNREAD_INK
from ocrtet_ocr.recognize.route.candidates import Candidate, read_candidates
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, LineState, PageState

_PROBES = 2  # of each kind of unread ink, in one round
_ACCENT_PROBES = 6
# In heights of the line.
_PROBE_LENGTH = 5
_SHORTEST_LINE = 1.5
_WORD_MARGIN = 0.3


class Probe(NamedTuple):
    current: Candidate
    start: float
    end: float
    challengers: Sequence[PageState]

    def as_line(self) -> LineState:
        """The probed part as a line of its own, with the current reading of that part."""
        line, scale = self.current.line, 1 / (self.end - self.start)
        quad = slice_quad(rotated(line.quad, line.orientation), self.start, self.end)
        moved = line.reading.moved(-self.start * scale, (1 - self.start) * scale)
        part = LineState(rotated(quad, -line.orientation), line.orientation)
        return part.with_reading(Reading(moved.within(0, 1)))


def select_probes(current: Sequence[Candidate], challengers: Sequence[PageState]) -> list[Probe]:
    """The likeliest few of each kind: unread ink, letters that look Latin, and lost accents."""
    long = [x for x in current if x.page.crop(x.line).aspect >= _SHORTEST_LINE]
    worst = [(*x.coverage.least_covered(_PROBE_LENGTH), x) for x in long]
    multilingual = [x for x in challengers if x.reader.is_multilingual]
    latin_like = [x for x in challengers if x in multilingual or has_homoglyphs(x)]
    unread, partly_read = [], []
    for start, end, ink, candidate in sorted(worst, key=lambda found: -found[2]):
        if ink < UNREAD_INK:
            break
        reading = candidate.line.reading
        if candidate.coverage.between(start, end) < GARBLED or reading.confidence < LOW_CONFIDENCE:
            unread.append(Probe(candidate, start, end, challengers))
        elif not is_all_english(Reading(reading.within(start, end)).text):
            partly_read.append(Probe(candidate, start, end, latin_like))
    accented = islice(_accent_probes(long, multilingual), _ACCENT_PROBES) if multilingual else ()
    return [*unread[:_PROBES], *partly_read[:_PROBES], *accented]


def best_challenger(probes: Sequence[Probe], also_flipped: bool) -> Candidate | None:
    """The reading that shows most clearly that its recogniser is needed."""
    for flip in (0, 2) if also_flipped else (0,):
        needed = []
        for page in dict.fromkeys(x for probe in probes for x in probe.challengers):
            if not page.reader.is_available():
                continue
            parts = [
                Candidate(x.current.page, x.as_line()) for x in probes if page in x.challengers
            ]
            lines = (part.line.oriented(part.line.orientation + flip) for part in parts)
            pairs = zip(read_candidates(page, lines), parts, strict=True)
            needed += [challenger for challenger, part in pairs if _is_needed(challenger, part)]
        if needed:
            return max(needed, key=lambda challenger: challenger.score)
    return None


def has_homoglyphs(page: PageState) -> bool:
    """Whether its recogniser is for Cyrillic or Greek, which share letter shapes with Latin."""
    return any(script in homoglyphs.SCRIPTS[1:] for script in page.profile.scripts)


def _is_needed(challenger: Candidate, current: Candidate) -> bool:
    if challenger.line.reading.confidence < LOW_CONFIDENCE or not challenger.beats(current):
        return False
    if challenger.is_multilingual and current.is_multilingual:
        return challenger.spells_more_than(current)
    return len(challenger.distinctive) >= 2 and challenger.coverage.fraction > GARBLED


def _accent_probes(
    current: Sequence[Candidate], challengers: Sequence[PageState]
) -> Iterator[Probe]:
    for candidate in (x for x in current if x.is_multilingual):
        page, line = candidate.page, candidate.line
        margin, characters = _WORD_MARGIN / page.crop(line).aspect, line.reading.characters
        for word in words_with_lost_accents(page, line):
            start, end = characters[word.start()].start, characters[word.end() - 1].end
            yield Probe(candidate, max(0, start - margin), min(1, end + margin), challengers)
