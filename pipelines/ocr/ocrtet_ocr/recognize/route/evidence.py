"""Find signs of another script with the model's own recognisers alone.

Any other recogniser may have to be fetched and loaded, so a poor reading is not reason enough to
try one. There are three signs: words that the model cannot read though nothing is wrong with their
print, Greek letters, and Latin letters in a pattern that Cyrillic gives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from string import punctuation
from typing import NamedTuple

from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.latin import has_small_capitals, is_all_english, words_of_lookalikes
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import GARBLED, UNREAD_INK
from ocrtet_ocr.recognize.route.candidates import Candidate, read_candidates
from ocrtet_ocr.recognize.route.shapes import could_be_words, is_cut, is_sharp, joined_script
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LOW_CONFIDENCE, PageState

_MOST_PARTS = 12  # that are read again, on one page
# In heights of the line.
PART_LENGTH = 5
SHORTEST_LINE = 1.5
_WORD_MARGIN = 0.3
_GAP_LENGTH = 1.5
_UNREAD_LETTER = 0.35
_UNREAD_WORD = 0.8
_UNREAD_BY_BOTH = (0.6, 1.1)  # by the main recogniser, and by the quick one
_UNREAD_WHEN_BLURRED = 2.5

_WELL_COVERED = 0.8  # the fraction of a part's ink

_CERTAIN = 0.95  # for every letter of a word
_LISTED = 2  # the commonness from which a word is taken to be English
_GREEK = "Α-Ωα-ω"
_GREEK_WORD = re.compile(rf"(?=[^\W\d_]*[{_GREEK}])[^\W\d_]{{3,}}")
_TOKEN = re.compile(rf"[A-Za-z0-9{_GREEK}]{{3,}}")
_LIKE_LATIN = ("Cyrl", "Grek")
_UNLIKE_LATIN = ("Arab", "Thai", "Kore", "Deva")


class Evidence(NamedTuple):
    current: Candidate
    part: Candidate
    scripts: Sequence[str]
    """Those that the part may be in, the likeliest first."""
    has_small_capitals: bool
    """Whether it was read as MocKBa is, after which one Cyrillic letter is proof enough."""
    could_be_any: bool = False
    """Whether it may also be in a script that is not among them."""
    is_weak: bool = False
    """Whether it is worth a try, and no warning if those scripts are not offered."""

    def recognizers_among(self, pages: Sequence[PageState]) -> list[PageState]:
        """Those that are worth trying, the likeliest first."""
        likely = [x for script in self.scripts for x in pages if script in x.profile.scripts]
        return list(dict.fromkeys([*likely, *(pages if self.could_be_any else ())]))


def find_evidence(current: Sequence[Candidate], model: PageState) -> list[Evidence]:
    """At most one for each line. `model` is the page as the model's own recognisers read it."""
    suspects = list(islice(_suspect_parts(current), _MOST_PARTS))
    if not (suspects and model.reader.is_multilingual):
        return []
    lines = [part.line for _, part in suspects]
    width_scale = max(1, model.width_scale)
    model = replace(model, characters=None, height=LINE_HEIGHT, width_scale=width_scale)
    main = replace(model, uses_quick_reader=False)
    second = read_candidates(main, lines)
    # The quick recogniser guesses at foreign letters, where the main one passes over them.
    first = [
        part if part.page.uses_quick_reader or not model.reader.quick else None
        for _, part in suspects
    ]
    missing = [line for line, part in zip(lines, first, strict=True) if not part]
    guesses = iter(read_candidates(replace(model, uses_quick_reader=True), missing))
    found = [
        evidence
        for (whole, part), quick, checked in zip(suspects, first, second, strict=True)
        if (evidence := _weigh(whole, part, quick or next(guesses), checked))
    ]
    if model.options.orientation:
        flipped = (x.part.line.oriented(x.part.line.orientation + 2) for x in found)
        pairs = zip(found, read_candidates(main, flipped), strict=True)
        # Cyrillic and Greek can pass for Latin either way up.
        found = [x for x, other in pairs if x.scripts[0] in _LIKE_LATIN or not _is_well_read(other)]
    return found


def _suspect_parts(current: Sequence[Candidate]) -> Iterator[tuple[Candidate, Candidate]]:
    """Each line with its most suspect part, the most suspect line first."""
    ranked = [(*found, x) for x in current if (found := _most_suspect(x))]
    # Where most of a page is unread, badly placed boxes cannot be the cause.
    unread = sum(x.line.aspect for *_, x in ranked if x.coverage.fraction < GARBLED)
    is_mostly_unread = 2 * unread > sum(x.line.aspect for x in current)
    for _, start, end, whole in sorted(ranked, key=lambda found: -found[0]):
        part = whole.part(start, end)
        ink = part.page.ink(part.line)
        if could_be_words(ink) and (is_mostly_unread or not is_cut(ink)):
            yield whole, part


def _most_suspect(whole: Candidate) -> tuple[float, float, float] | None:
    """How suspect, as a length of unread ink, and the part's start and end."""
    reading, aspect = whole.line.reading, whole.page.crop(whole.line).aspect
    if aspect < SHORTEST_LINE:
        return None
    start, end, unread = whole.coverage.least_covered(PART_LENGTH)
    is_poor = unread >= UNREAD_INK or whole.coverage.fraction < _WELL_COVERED
    parts = [(unread, start, end)] if is_poor else []
    for word in _TOKEN.finditer(reading.text) if whole.is_multilingual else ():
        letters, is_lookalike = (
            reading.characters[slice(*word.span())],
            words_of_lookalikes(word[0]),
        )
        first, last = letters[0].start, letters[-1].end
        margin = max(_WORD_MARGIN / aspect, (PART_LENGTH / aspect - (last - first)) / 2)
        place = max(0, first - margin), min(1, last + margin)
        if (is_lookalike and has_small_capitals(word[0])) or _GREEK_WORD.search(word[0]):
            parts.append((PART_LENGTH, *place))
        elif _is_doubtful(letters, bool(is_lookalike)):
            parts.append((UNREAD_INK, *place))
    return max(parts, default=None)


def _is_doubtful(word: Sequence[Character], is_lookalike: bool) -> bool:
    if is_lookalike:
        return min(c.confidence for c in word) < _CERTAIN
    return Reading(word).confidence < LOW_CONFIDENCE and not commonness(Reading(word).text)


def _weigh(whole: Candidate, part: Candidate, quick: Candidate, main: Candidate) -> Evidence | None:
    ink = part.page.ink(part.line)
    sharp, lookalikes = is_sharp(ink), list(_lookalikes(whole, quick, main))
    is_cyrillic = any(has_small_capitals(word) for word, _ in lookalikes)
    is_greek = any(_GREEK_WORD.search(x.line.reading.text) for x in (quick, main))
    likely = ["Cyrl"] * is_cyrillic + ["Grek"] * is_greek
    joined = joined_script(ink)
    # The quick recogniser is confident of its guesses, which would be too hard to beat.
    if part.is_multilingual and main.score < part.score:
        part = main

    is_like_latin = quick.coverage.fraction > _WELL_COVERED
    is_explained = (is_cyrillic and is_like_latin) or _is_read_in_its_script(part)
    if _is_unread(quick, main, sharp) and not is_explained:
        rest = (*_LIKE_LATIN, *_UNLIKE_LATIN) if is_like_latin else (*_UNLIKE_LATIN, *_LIKE_LATIN)
        scripts = list(dict.fromkeys(filter(None, (*likely, joined, *rest))))
        return Evidence(whole, part, scripts, is_cyrillic, could_be_any=True)
    if sharp and joined == "Deva" and _is_garbled(quick) and not _is_well_read(main):
        likely.append(joined)
    if not part.is_multilingual and len(whole.distinctive) > 1:
        return None
    is_weak = not likely
    if sharp and any(is_disputed for _, is_disputed in lookalikes):
        likely += _LIKE_LATIN
    scripts = list(dict.fromkeys(likely))
    return Evidence(whole, part, scripts, is_cyrillic, is_weak=is_weak) if scripts else None


def _is_unread(quick: Candidate, main: Candidate, sharp: bool) -> bool:
    """The main recogniser reads even poor Latin and Chinese, and is nearly silent on the rest."""
    if _has_no_gap(main, _CERTAIN) or any(_has_no_gap(x) and _is_english(x) for x in (quick, main)):
        return False
    by_quick, by_main = (x.coverage.least_covered(PART_LENGTH)[2] for x in (quick, main))
    if not sharp:
        return by_main >= _UNREAD_WHEN_BLURRED
    both_fail = by_main >= _UNREAD_BY_BOTH[0] and by_quick >= _UNREAD_BY_BOTH[1]
    return by_main >= _UNREAD_WORD or both_fail


def _lookalikes(whole: Candidate, quick: Candidate, main: Candidate) -> Iterator[tuple[str, bool]]:
    """Each word that could be Cyrillic, and whether the main recogniser stumbles over it.

    Misread Latin gives such words too, but then the main recogniser finds the English word.
    """
    reading, aspect = quick.line.reading, quick.page.crop(quick.line).aspect
    english = [x for x in re.findall("[A-Za-z]+", whole.reading.text) if commonness(x) > _LISTED]
    for word in words_of_lookalikes(reading.text):
        start, end = reading.characters[word.start()].start, reading.characters[word.end() - 1].end
        letters = main.line.reading.within(start, end)
        other = Reading(letters).text.strip(punctuation)
        is_cut_short = any(word[0] in x and word[0] != x for x in english)
        if not (is_cut_short or (commonness(other) and len(other) >= len(word[0]))):
            unread = (1 - main.coverage.between(start, end)) * (end - start) * aspect
            is_doubted = other != word[0] or min(c.confidence for c in letters) < LOW_CONFIDENCE
            yield word[0], is_doubted and unread >= _UNREAD_LETTER


def _is_well_read(part: Candidate) -> bool:
    reading = part.line.reading
    return reading.confidence >= HIGH_CONFIDENCE and part.coverage.fraction > _WELL_COVERED


def _is_garbled(part: Candidate) -> bool:
    return part.coverage.fraction < GARBLED and not _is_english(part)


def _is_english(part: Candidate) -> bool:
    return is_all_english(part.reading.text)


def _has_no_gap(part: Candidate, confidence: float = 0) -> bool:
    """Wide letters leave a little ink unread too, but not enough in one place to hold a word."""
    unread = part.coverage.least_covered(_GAP_LENGTH)[2]
    return unread < _UNREAD_WORD and part.reading.confidence >= confidence


def _is_read_in_its_script(part: Candidate) -> bool:
    """Whether a recogniser for a single script has the line already, and makes sense of it."""
    is_read = part.coverage.fraction >= GARBLED and part.reading.confidence >= LOW_CONFIDENCE
    return not part.is_multilingual and (is_read or len(part.distinctive) > 2)
