"""Find which further recogniser a page needs, by trying them on a few short parts of lines.

A recogniser may be fetched and loaded when it is first tried. So they are tried one at a time, the
likeliest first, and only until one reads clearly.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ocrtet_ocr.language.latin import is_all_english
from ocrtet_ocr.language.tags import is_automatic
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.accents import words_with_lost_accents
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.ink import GARBLED, UNREAD_INK
from ocrtet_ocr.recognize.route.candidates import Candidate, read_candidates
from ocrtet_ocr.recognize.route.evidence import PART_LENGTH, SHORTEST_LINE, Evidence
from ocrtet_ocr.recognize.state import LOW_CONFIDENCE, PageState

_PROBES = 2  # of each kind of unread ink
_ACCENT_PROBES = 6
_WORD_MARGIN = 0.3  # line heights
# A reading ends the search with this coverage, and with this many distinctive letters at this
# confidence.
_CLEAR_COVERAGE = 0.75
_CLEAR_LETTERS = {3: 0.93, 5: 0.87}


class Probe(NamedTuple):
    part: Candidate
    challengers: Sequence[PageState]
    """The likeliest first."""
    least_letters: int = 2
    """How many letters must show a challenger's script."""


def select_probes(
    current: Sequence[Candidate], evidence: Sequence[Evidence], challengers: Sequence[PageState]
) -> list[Probe]:
    """A recogniser for a single script is tried on evidence, or if its language was named."""
    single = [x for x in challengers if not x.reader.is_multilingual]
    probes = [
        Probe(x.part, x.recognizers_among(single), 1 if x.has_small_capitals else 2)
        for x in evidence
    ]
    expected = [x for x in challengers if x not in single or not is_automatic(x.options.language)]
    return [*probes, *(_probes_of_poor_readings(current, expected) if expected else ())]


def best_challenger(
    probes: Sequence[Probe], also_flipped: bool, unavailable: list[Reader]
) -> Candidate | None:
    """The reading that shows most clearly that its recogniser is needed.

    The recognisers that could not be had are added to `unavailable`, and not asked for again.
    """
    needed: list[Candidate] = []
    ranked = [(rank, page) for probe in probes for rank, page in enumerate(probe.challengers)]
    for page in dict.fromkeys(page for _, page in sorted(ranked, key=lambda pair: pair[0])):
        if page.reader in unavailable:
            continue
        if not page.reader.is_available():
            unavailable.append(page.reader)
            continue
        own = [probe for probe in probes if page in probe.challengers]
        for flip in (0, 2) if also_flipped else (0,):
            lines = (x.part.line.oriented(x.part.line.orientation + flip) for x in own)
            pairs = zip(read_candidates(page, lines), own, strict=True)
            needed += [challenger for challenger, probe in pairs if _is_needed(challenger, probe)]
            if any(map(_is_clear, needed)):
                return _best(needed)
    return _best(needed)


def _best(challengers: Sequence[Candidate]) -> Candidate | None:
    return max(challengers, key=lambda challenger: challenger.score, default=None)


def _is_needed(challenger: Candidate, probe: Probe) -> bool:
    current = probe.part
    if challenger.reading.confidence < LOW_CONFIDENCE or not challenger.beats(current):
        return False
    if challenger.is_multilingual and current.is_multilingual:
        return challenger.spells_more_than(current)
    is_in_its_script = len(challenger.distinctive) >= probe.least_letters
    return is_in_its_script and challenger.coverage.fraction > GARBLED


def _is_clear(challenger: Candidate) -> bool:
    return challenger.coverage.fraction >= _CLEAR_COVERAGE and any(
        len(challenger.distinctive) >= count and challenger.reading.confidence >= confidence
        for count, confidence in _CLEAR_LETTERS.items()
    )


def _probes_of_poor_readings(
    current: Sequence[Candidate], challengers: Sequence[PageState]
) -> list[Probe]:
    """The likeliest few of each kind: unread ink, letters that look Latin, and lost accents."""
    long = [x for x in current if x.page.crop(x.line).aspect >= SHORTEST_LINE]
    worst = [(*x.coverage.least_covered(PART_LENGTH), x) for x in long]
    multilingual = [x for x in challengers if x.reader.is_multilingual]
    latin_like = [x for x in challengers if x in multilingual or x.has_homoglyphs]
    unread, partly_read = [], []
    for start, end, ink, candidate in sorted(worst, key=lambda found: -found[2]):
        if ink < UNREAD_INK:
            break
        reading = candidate.line.reading
        if candidate.coverage.between(start, end) < GARBLED or reading.confidence < LOW_CONFIDENCE:
            unread.append(Probe(candidate.part(start, end), challengers))
        elif not is_all_english(Reading(reading.within(start, end)).text):
            partly_read.append(Probe(candidate.part(start, end), latin_like))
    accented = islice(_accent_probes(long, multilingual), _ACCENT_PROBES) if multilingual else ()
    return [*unread[:_PROBES], *partly_read[:_PROBES], *accented]


def _accent_probes(
    current: Sequence[Candidate], challengers: Sequence[PageState]
) -> Iterator[Probe]:
    for candidate in (x for x in current if x.is_multilingual):
        page, line = candidate.page, candidate.line
        margin, characters = _WORD_MARGIN / page.crop(line).aspect, line.reading.characters
        for word in words_with_lost_accents(page, line):
            start, end = characters[word.start()].start, characters[word.end() - 1].end
            yield Probe(candidate.part(max(0, start - margin), min(1, end + margin)), challengers)
