"""Read the words that a single-script recogniser skipped, with the model's own recogniser.

The Arabic recogniser skips amounts, dates and Latin words in the middle of a line, and is confident
of the rest. When such words are cut out and shown alone, they read well.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.language.homoglyphs import could_be_foreign
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.reread.full_width import without_full_width
from ocrtet_ocr.recognize.reread.spans import Span, Variant, reread_spans
from ocrtet_ocr.recognize.reread.voting import vote, votes_lacking
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LOW_CONFIDENCE, PageState

# In heights of the line.
_WORD_GAP = 0.12
_MARGIN = 0.1
_ONE_DIGIT = 0.38  # with its margins; a full stop is narrower
_WIDEST_SIGN = 1.4

_COVERED = 0.6  # the fraction of a word's ink under confident letters, from which it counts as read
# Added to a reading's coverage when the readings are compared.
_CURRENT_BONUS = 0.05
_FALLBACK_BONUS = 0.2  # where the line's own recogniser is known to skip Latin text


def read_skipped_words(page: PageState) -> PageState:
    """Each span is read alone by its own recogniser, and then in several views by the fallback."""
    if not page.fallback:
        return page
    fallback, views = without_full_width(page.fallback), page.preset.views
    wanted = {
        span: [
            span.variant(page, width_scale=page.width_scale),
            span.variant(fallback, width_scale=1),
        ]
        for whole in Span.whole_lines(page)
        for span in _select(page, whole)
    }

    def more(span: Span, readings: list[Reading]) -> list[Variant]:
        theirs = readings[1:]
        count = votes_lacking(theirs, 1 + len(views)) * (theirs[0].confidence >= LOW_CONFIDENCE)
        return [span.variant(fallback, x, x.width) for x in views[len(theirs) - 1 :][:count]]

    return reread_spans(page, wanted, partial(_merge, page, page.has_native_digits), more)


def _select(page: PageState, whole: Span) -> Iterator[Span]:
    """The runs of words whose ink the reading does not cover."""
    reading, ink, skips_latin = whole.line.reading, page.ink(whole.line), page.profile.skips_latin
    trusted = [
        c._replace(confidence=1)
        for c in reading.characters
        if c.confidence >= LOW_CONFIDENCE and not (skips_latin and c.text.isascii())
    ]
    coverage, aspect = ink.coverage(Reading(trusted)), page.crop(whole.line).aspect
    margin = _MARGIN / aspect

    def is_read(word: tuple[float, float]) -> bool:
        has_letter = any(word[0] - 2 * margin <= c.middle <= word[1] + 2 * margin for c in trusted)
        return has_letter and coverage.between(*word) >= _COVERED

    runs = ink.runs(_WORD_GAP, np.s_[LINE_HEIGHT // 8 : -LINE_HEIGHT // 8])
    words = [(ink.place(run.start), ink.place(run.stop)) for run in runs]
    for unread in (list(group) for read, group in groupby(words, is_read) if not read):
        start, end = max(0, unread[0][0] - margin), min(1, unread[-1][1] + margin)
        around = reading.within(start - 4 * margin, end + 4 * margin)
        if any(c.text.isdecimal() and not c.text.isascii() for c in around):
            continue  # it is part of a number in the script's own digits
        if (end - start) * aspect > (_ONE_DIGIT if skips_latin else _WIDEST_SIGN):
            yield whole.between(start, end)


def _merge(
    page: PageState, has_native_digits: bool, span: Span, readings: list[Reading]
) -> list[Character] | None:
    """Take the reading that covers the span's ink best."""
    current, alone, theirs = (
        span.part_of(span.line.reading),
        readings[0],
        Reading(vote(readings[1:])),
    )
    bonuses = {current: _CURRENT_BONUS}
    # Part of a word, read alone, would come back as a word of its own.
    if alone.confidence >= LOW_CONFIDENCE and (not current.characters or _is_whole_words(span)):
        bonuses[alone] = 0
    # One letter alone, or a short number among native digits, is as likely a native character.
    shortest = 4 if has_native_digits else 2 if theirs.text.isalpha() else 1
    has_native_letters = any(x.isalpha() and not x.isascii() for x in current.text)
    is_disguise = page.has_homoglyphs and has_native_letters and could_be_foreign(theirs.text)
    if len(theirs.text) >= shortest and theirs.confidence >= HIGH_CONFIDENCE and not is_disguise:
        bonuses[theirs] = _FALLBACK_BONUS * page.profile.skips_latin
    ink = page.ink(span.line)
    best = max(bonuses, key=lambda x: ink.coverage(x).between(span.start, span.end) + bonuses[x])
    return None if best is current else _as_separate_words(span, best)


def _is_whole_words(span: Span) -> bool:
    text = span.line.reading.text
    before, after = text[: span.first + 1][-2:], text[span.last - 1 :][:2]
    return all(len(pair) < 2 or " " in pair for pair in (before, after))


def _as_separate_words(span: Span, new: Reading) -> list[Character]:
    """Put spaces around it. Native letters at the span's ends stay, if it leaves them room."""
    line, inside = span.line.reading.characters, new.characters
    native = [c for c in span.characters if c.text.isalpha() and not c.text.isascii()]
    kept = native if new.text.isascii() else []
    before = [
        c for c in span.characters if any(c.middle <= x.middle < inside[0].start for x in kept)
    ]
    after = [c for c in span.characters if any(inside[-1].end < x.middle <= c.middle for x in kept)]

    def space(left: Sequence[Character], right: Sequence[Character]) -> list[Character]:
        is_joined = not (left and right) or (is_cjk(left[-1].text) and is_cjk(right[0].text))
        return [] if is_joined else [Character(" ", 1, left[-1].end, left[-1].end)]

    leading = space([*line[: span.first], *before], inside)
    trailing = space(inside, [*after, *line[span.last :]])
    return [*before, *leading, *inside, *trailing, *after]
