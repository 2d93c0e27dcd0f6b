"""Divide a page's lines among the loaded recognisers.

The primary recogniser reads every line. Another is used only when a probe shows that it is needed.
It then reads the lines that are still in doubt, and takes those that it reads better.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mode

from ocrtet_client import InvalidOptions
from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.latin import is_all_english
from ocrtet_ocr.language.tags import how_to_load, languages_in
from ocrtet_ocr.recognize.calibrate import calibrate_page, calibrated_on, choose_height, read_sample
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.ink import GARBLED, UNREAD_INK
from ocrtet_ocr.recognize.orient.rotation import likely_orientation, read_every_line
from ocrtet_ocr.recognize.route.candidates import Candidate, read_candidates
from ocrtet_ocr.recognize.route.probes import best_challenger, has_homoglyphs, select_probes
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, PageState

_WELL_COVERED = 0.75  # the fraction of a line's ink
_COMMON_WORD = 3
_ACCENTED_PAGE = 0.2  # the fraction of lines with accents from which one recogniser takes them all


def readers_for(option: str, loaded: Sequence[Reader]) -> list[Reader]:
    """The recognisers that may read a page, given its option `language`."""
    needed = set()
    for language in languages_in(option):
        reader = next((x for x in loaded if x.reads(language)), None)
        if not reader:
            raise InvalidOptions(f"{language.name} is not loaded. {how_to_load(language)}")
        needed.add(reader)
    return [reader for reader in loaded if reader in needed or not needed]


def choose_primary(unread: Sequence[PageState]) -> PageState:
    """The first, unless it reads little of the longest lines and another reads them well."""
    first, *others = unread
    if not others:
        return first
    first, sample = read_sample(choose_height(first))
    garbled = [x for line in sample if (x := Candidate(first, line)).coverage.fraction < GARBLED]
    if 2 * len(garbled) <= len(sample):
        return first
    if first.options.orientation:
        (flipped,) = read_candidates(first, [sample[0].oriented(sample[0].orientation + 2)])
        if flipped.coverage.fraction > _WELL_COVERED:
            return first
    found = best_challenger(select_probes(garbled, others), first.options.orientation)
    if not found:
        return first
    return found.page if found.is_multilingual else calibrated_on(found.page, [found.line])


def route_by_script(primary: PageState, unread: Sequence[PageState]) -> list[PageState]:
    """One state for each recogniser that got lines, the one with the most lines first."""
    first, *others = unread
    if not others:
        return [primary]
    current = [Candidate(primary, line) for line in primary.lines]
    if not primary.reader.is_multilingual and primary.reader is not first.reader:
        # The first recogniser gets back the lines in its own scripts.
        current = _challenge(current, replace(first, orientation=primary.orientation))
    untried = [page for page in others if page.reader is not primary.reader]
    while untried and (found := _next_needed(current, untried)):
        untried.remove(found.page)
        if found.is_multilingual and primary.reader.is_multilingual:
            page = read_every_line(calibrate_page(found.page))  # as if its language had been named
            challengers = (Candidate(page, line) for line in page.lines)
            current = _winners(current, dict(zip(current, challengers, strict=True)))
        else:
            current = _challenge(current, calibrated_on(found.page, [found.line]))
    used = {x.page.reader: x.page for x in current}
    parts = [
        page.with_lines(x.line for x in current if x.page is page)
        for page in filter(None, (used.get(x.reader) for x in unread))
    ]
    return sorted(parts, key=lambda part: -len(part.lines))


def _next_needed(current: Sequence[Candidate], untried: Sequence[PageState]) -> Candidate | None:
    # Until some line has been read well, the page may be upside down.
    is_upright = any(x.line.reading.score > 3 and x.coverage.fraction > 0.8 for x in current)
    also_flipped = untried[0].options.orientation and not is_upright
    # A page that is known to mix scripts gets one round of probes for each.
    for _ in range(len({x.page for x in current})):
        probes = select_probes(current, untried)
        if found := best_challenger(probes, also_flipped):
            return found
        current = [x for x in current if all(x is not probe.current for probe in probes)]
    return None


def _challenge(current: Sequence[Candidate], challenger: PageState) -> list[Candidate]:
    """Let another recogniser read the lines that are in doubt."""
    doubtful = [x for x in current if not _is_settled(x, challenger)]
    readings = read_candidates(
        challenger, (likely_orientation(challenger, x.line) for x in doubtful)
    )
    return _winners(current, dict(zip(doubtful, readings, strict=True)))


def _winners(
    current: Sequence[Candidate], challengers: Mapping[Candidate, Candidate]
) -> list[Candidate]:
    latin = {x for x, other in challengers.items() if x.is_multilingual and other.is_multilingual}
    takes_all = sum(challengers[x].spells_more_than(x) for x in latin) > _ACCENTED_PAGE * len(latin)
    won = {x: new for x, new in challengers.items() if new.beats(x) or (takes_all and x in latin)}
    winners = [won.get(x, x) for x in current]
    # Where most letters are of one other script, a doubtful Latin reading goes back to that.
    main = mode([x.page for x in winners for c in x.line.reading.text if c.isalpha()] or [None])
    if main and not main.reader.is_multilingual:
        has_native_digits = main.with_lines(x.line for x in winners).has_native_digits
        for old, new in challengers.items():
            native, other = (old, new) if old.page is main else (new, old)
            if native.page is main and _is_misread_as_latin(other, native, has_native_digits):
                won[old] = native
    return [won.get(x, x) for x in current]


def _is_settled(current: Candidate, challenger: PageState) -> bool:
    """Whether it is read in full, and in letters that the challenger could not read better."""
    reading = current.line.reading
    if reading.confidence < HIGH_CONFIDENCE or current.coverage.least_covered(2)[2] >= UNREAD_INK:
        return False
    if current.is_multilingual and challenger.reader.is_multilingual:
        return False
    is_english = current.is_multilingual and is_all_english(reading.text)
    return is_english or len(current.distinctive) >= 2


def _is_misread_as_latin(other: Candidate, native: Candidate, has_native_digits: bool) -> bool:
    """Whether a multilingual recogniser took a few characters of the page's script for its own."""
    if not other.is_multilingual:
        return False
    text, reading = other.line.reading.text, native.line.reading
    if (len(text) < 4 and has_native_digits) or (len(text) == 1 and text.isalpha()):
        return True
    is_same_shape = text.isascii() and text.isalpha() and len(reading.text) == len(text)
    is_rare = commonness(text) < _COMMON_WORD
    return has_homoglyphs(native.page) and is_same_shape and is_rare and reading.confidence > 0.6
