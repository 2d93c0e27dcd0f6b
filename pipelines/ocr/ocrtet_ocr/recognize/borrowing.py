"""The pass that has the general recogniser read what one for a single script passed over.

The Arabic one skips amounts, dates and Latin words in the middle of a line, and is sure of the
rest. Cut out and shown alone, they read well.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from ocrtet_ocr.geometry import section, turned
from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize import lookalikes, lost_points, punctuation, rereading
from ocrtet_ocr.recognize.coverage import coverage_of, ink_of
from ocrtet_ocr.recognize.draft import Draft, Line, Read

_CHECKS = (
    punctuation.rule_out_full_width,
    rereading.reread_and_vote,
    lookalikes.tell_lookalikes_apart,
    lost_points.restore_lost_points,
)
# In heights of the line.
_WORD_GAP = 0.12
_MARGIN = 0.1
_THINNEST = 0.38  # with its margins: a digit, but no stop
_SHORTEST = 1.4  # a shorter stretch may be one wide sign
_SURE = 0.8
_READ = 0.6  # the share of a word's ink that sure letters must cover
_CLEAR = 0.9


def read_what_was_skipped(draft: Draft, read: Read) -> Draft:
    if not draft.general:
        return draft
    wanted = [(n, span) for n, line in enumerate(draft.lines) for span in _skipped(draft, line)]
    parts = [_part(draft.lines[index], *span) for index, span in wanted]
    general, read_general = draft.general
    borrowed = _alone(replace(general, lines=parts, width_scale=1), read_general)
    # The checks are worth their time only for what may be used.
    legible = [n for n, x in enumerate(borrowed.lines) if x.reading.confidence >= _SURE]
    checked = replace(borrowed, lines=[borrowed.lines[n] for n in legible])
    for check in _CHECKS:
        checked = check(checked, read_general)
    borrowed = borrowed.with_lines(dict(zip(legible, checked.lines, strict=True)))
    own = _alone(replace(draft, lines=parts), read)
    lines, fewest = list(draft.lines), 4 if draft.has_own_digits else 1
    for (index, span), theirs, ours in zip(wanted, borrowed.lines, own.lines, strict=True):
        line, scale = lines[index], 1 / (span[1] - span[0])
        held = Reading(line.reading.moved(-span[0] * scale, (1 - span[0]) * scale).within(0, 1))
        coverage = coverage_of(draft, ours)
        options = [(coverage.under(held).share_within(0, 1) + 0.05, held)]
        # Part of a word, read alone, would come back as a word of its own.
        if ours.reading.confidence >= _SURE and (not held.characters or _is_word(line, *span)):
            options.append((coverage.share_within(0, 1), ours.reading))
        if _is_clear(theirs.reading, fewest):
            bonus = 0.2 * draft.profile.skips_latin
            options.append(
                (coverage.under(theirs.reading).share_within(0, 1) + bonus, theirs.reading)
            )
        best = max(options, key=lambda option: option[0])[1]
        if best is not held:
            lines[index] = line.with_reading(_spliced(line.reading, best, *span))
    return replace(draft, lines=lines)


def _is_word(line: Line, start: float, end: float) -> bool:
    reading = line.reading
    inside = reading.within(start, end)
    first, last = (reading.characters.index(inside[n]) for n in (0, -1))
    return not (reading.text[:first][-1:] + reading.text[last + 1 :][:1]).strip()


def _is_clear(reading: Reading, fewest: int) -> bool:
    """One letter or ideograph alone is as likely a stroke of the line's own script."""
    text = reading.text
    is_enough = len(text) >= fewest and (len(text) > 1 or not text.isalpha())
    return is_enough and reading.confidence >= _CLEAR


def _skipped(draft: Draft, line: Line) -> Iterator[tuple[float, float]]:
    """Runs of words that the reading does not explain, in fractions of the line."""
    trusted = [
        c._replace(confidence=1)
        for c in line.reading.characters
        if c.confidence >= _SURE and not (draft.profile.skips_latin and c.text.isascii())
    ]
    coverage = coverage_of(draft, line).under(Reading(trusted))
    margin = _MARGIN / draft.strip(line, line.turn).aspect

    shortest = _THINNEST if draft.profile.skips_latin else _SHORTEST

    def is_read(word: tuple[float, float]) -> bool:
        has_letter = any(word[0] - 2 * margin <= c.middle <= word[1] + 2 * margin for c in trusted)
        return has_letter and coverage.share_within(*word) >= _READ

    for run in (list(group) for read, group in groupby(_words(draft, line), is_read) if not read):
        start, end = max(0, run[0][0] - margin), min(1, run[-1][1] + margin)
        around = line.reading.within(start - 4 * margin, end + 4 * margin)
        if any(c.text.isdecimal() and not c.text.isascii() for c in around):
            continue  # part of a number in the script's own digits
        if (end - start) / margin * _MARGIN > shortest:
            yield start, end


def _words(draft: Draft, line: Line) -> list[tuple[float, float]]:
    ink = ink_of(draft, line)
    inked = np.flatnonzero(ink[len(ink) // 8 : -len(ink) // 8].any(axis=0))
    runs = np.split(inked, np.flatnonzero(np.diff(inked) > _WORD_GAP * len(ink) + 1) + 1)
    return [(x[0] / ink.shape[1], (x[-1] + 1) / ink.shape[1]) for x in runs if len(x)]


def _part(line: Line, start: float, end: float) -> Line:
    quad = turned(section(turned(line.quad, line.turn), start, end), -line.turn)
    return Line(quad, line.turn, filters=line.filters)


def _alone(draft: Draft, read: Read) -> Draft:
    return draft.read_turns([(n, line.turn) for n, line in enumerate(draft.lines)], read)


def _spliced(whole: Reading, part: Reading, start: float, end: float) -> Reading:
    """Letters of the line's own script stay, where the part has nothing in their place."""
    inside = list(part.moved(start, end).characters)
    own = [c.middle for c in whole.within(start, end) if c.text.isalpha() and not c.text.isascii()]
    if part.text.isascii():
        start = max([start, *(x + 1e-6 for x in own if x < inside[0].start)])
        end = min([end, *(x - 1e-6 for x in own if x > inside[-1].end)])
    before, after = whole.within(0, start), whole.within(end, 1)

    def space(left: list[Character], right: list[Character], at: float) -> list[Character]:
        is_joined = not (left and right) or (is_cjk(left[-1].text) and is_cjk(right[0].text))
        return [] if is_joined else [Character(" ", 1, at, at)]

    return whole.of(
        [*before, *space(before, inside, start), *inside, *space(inside, after, end), *after]
    )
