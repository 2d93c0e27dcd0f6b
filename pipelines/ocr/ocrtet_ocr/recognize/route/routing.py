"""Divide a page's lines among the recognisers.

The primary recogniser reads every line. Another is used only when a probe shows that it is needed.
It then reads the lines that are still in doubt, and takes those that it reads better.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import mode

from ocrtet_client import InvalidOptions, Unavailable
from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.homoglyphs import could_be_foreign
from ocrtet_ocr.language.latin import is_all_english, words_of_lookalikes
from ocrtet_ocr.language.tags import how_to_load, languages_in
from ocrtet_ocr.recognize.calibrate import calibrate_page, calibrated_on, choose_height, read_sample
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.ink import GARBLED
from ocrtet_ocr.recognize.orient.rotation import likely_orientation, read_every_line
from ocrtet_ocr.recognize.route.candidates import Candidate, read_candidates
from ocrtet_ocr.recognize.route.evidence import Evidence, find_evidence
from ocrtet_ocr.recognize.route.probes import best_challenger, select_probes
from ocrtet_ocr.recognize.route.shapes import is_sharp
from ocrtet_ocr.recognize.specks import specks_among
from ocrtet_ocr.recognize.state import ForeignLine, LineState, PageState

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
        if not reader.is_available():
            raise Unavailable(reader.problem)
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
    if first.uses_quick_reader:  # its alphabet is the smaller one, with no kana for example
        by_main = read_candidates(replace(first, uses_quick_reader=False), sample)
        if 2 * sum(x.coverage.fraction > _WELL_COVERED for x in by_main) >= len(sample):
            return first
    probes = select_probes(garbled, find_evidence(garbled, first), others)
    found = best_challenger(probes, first.options.orientation, unavailable=[])
    if not found:
        return first
    return found.page if found.is_multilingual else calibrated_on(found.page, [found.line])


def route_by_script(primary: PageState, unread: Sequence[PageState]) -> list[PageState]:
    """One state for each recogniser that got lines, the one with the most lines first."""
    first, *others = unread
    current = [Candidate(primary, line) for line in primary.lines]
    if not primary.reader.is_multilingual and primary.reader is not first.reader:
        # The first recogniser gets back the lines in its own scripts.
        current = _challenge(current, replace(first, orientation=primary.orientation))
    untried = [page for page in others if page.reader is not primary.reader]
    model, unavailable = replace(first, width_scale=primary.width_scale), list[Reader]()
    specks = specks_among(primary.lines, primary.pixels)
    while True:
        evidence = find_evidence([x for x in current if x.line not in specks], model)
        probes = select_probes(current, evidence, untried)
        if not (found := best_challenger(probes, _may_be_upside_down(current), unavailable)):
            break
        untried.remove(found.page)
        if found.is_multilingual and primary.reader.is_multilingual:
            page = read_every_line(calibrate_page(found.page))  # as if its language had been named
            challengers = (Candidate(page, line) for line in page.lines)
            current = _winners(current, dict(zip(current, challengers, strict=True)))
        else:
            current = _challenge(current, calibrated_on(found.page, [found.line]))
    cyrillic = _cyrillic_in_disguise(evidence, current, others, unavailable)
    current = [cyrillic.get(x, x) for x in current]
    evidence = [x for x in evidence if x.current not in cyrillic]
    used = {x.page.reader: x.page for x in current}
    parts = [
        page.with_lines(x.line for x in current if x.page is page)
        for page in filter(None, (used.get(x.reader) for x in unread))
    ]
    main = max(parts, key=lambda part: sum(line.aspect for line in part.lines))
    if primary.reader is first.reader and not main.reader.is_multilingual:
        parts = [_read_afresh(x, first, main) if x.reader is first.reader else x for x in parts]
    most, *rest = sorted(parts, key=lambda part: -len(part.lines))
    return [replace(most, foreign=list(_foreign_lines(evidence, unread, unavailable))), *rest]


def _cyrillic_in_disguise(
    evidence: Sequence[Evidence],
    current: Sequence[Candidate],
    others: Sequence[PageState],
    unavailable: Sequence[Reader],
) -> dict[Candidate, Candidate]:
    """Sharp print with small capitals goes to the Cyrillic recogniser, even if that read no better.

    Among Latin words it takes Сумма for Cymma too. A later stage shows it such a word alone.
    """
    pages = (*(x.page for x in current), *others)
    page = next((x for x in pages if "Cyrl" in x.profile.scripts), None)
    lines = [
        x.current
        for x in evidence
        if x.has_small_capitals
        and x.current.is_multilingual
        and is_sharp(x.part.page.ink(x.part.line))
    ]
    if not (page and lines) or page.reader in unavailable or not page.reader.is_available():
        return {}
    if page in others:
        page = replace(page, orientation=lines[0].page.orientation)
    return dict(zip(lines, read_candidates(page, (x.line for x in lines)), strict=True))


def _read_afresh(part: PageState, unread: PageState, main: PageState) -> PageState:
    """Its recogniser was calibrated on another script, which says nothing about its own lines."""
    if part is main:
        return part
    lines = (LineState(line.quad) for line in part.lines)
    return read_every_line(replace(unread, orientation=main.orientation).with_lines(lines))


def _may_be_upside_down(current: Sequence[Candidate]) -> bool:
    """So it may while little of the page has been read well."""
    well_read = [x for x in current if x.line.reading.score > 3 and x.coverage.fraction > 0.8]
    is_upright = 3 * sum(x.line.aspect for x in well_read) > sum(x.line.aspect for x in current)
    return current[0].page.options.orientation and not is_upright


def _foreign_lines(
    evidence: Sequence[Evidence], pages: Sequence[PageState], unavailable: Sequence[Reader]
) -> Iterator[ForeignLine]:
    """Lesser signs are dismissed once the recognisers for their scripts have found nothing."""
    offered = {script for page in pages for script in page.profile.scripts}
    for found in (x for x in evidence if x.current.is_multilingual):
        missed = [x.reader for x in found.recognizers_among(pages) if x.reader in unavailable]
        is_certain = found.could_be_any or found.has_small_capitals
        if is_certain or missed or not (found.is_weak or found.scripts[0] in offered):
            yield ForeignLine(
                found.current.line, () if found.could_be_any else found.scripts, missed
            )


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
    won |= _better_than_the_main_reader({x: challengers[x] for x in challengers if x not in won})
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


def _better_than_the_main_reader(
    losers: Mapping[Candidate, Candidate],
) -> dict[Candidate, Candidate]:
    """A quick reading holds a line against foreign letters only if the main one's would too."""
    held = [x for x, new in losers.items() if x.page.uses_quick_reader and new.distinctive]
    if not held:
        return {}
    checked = read_candidates(
        replace(held[0].page, uses_quick_reader=False), (x.line for x in held)
    )
    return {x: losers[x] for x, main in zip(held, checked, strict=True) if losers[x].beats(main)}


def _is_settled(current: Candidate, challenger: PageState) -> bool:
    """Whether it is read in full, and in letters that the challenger could not read better."""
    if not current.is_read_in_full or (
        current.is_multilingual and challenger.reader.is_multilingual
    ):
        return False
    text = current.reading.text
    is_in_disguise = challenger.has_homoglyphs and (
        words_of_lookalikes(text) or (could_be_foreign(text) and commonness(text) < _COMMON_WORD)
    )
    is_english = current.is_multilingual and is_all_english(text) and not is_in_disguise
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
    return native.page.has_homoglyphs and is_same_shape and is_rare and reading.confidence > 0.5
