"""Read the detected lines of pages, each in the direction in which it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ocrtet import Array, report_progress
from ocrtet_client import Options
from ocrtet_client.results import Angle
from ocrtet_document.text.bidi import reordered
from ocrtet_document.text.embedded import PdfText
from ocrtet_document.text.words import runs_right_to_left
from ocrtet_ocr.geometry import quarter_turns, turned
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize import (
    borrowing,
    checking,
    lone_marks,
    lookalikes,
    lost_marks,
    lost_points,
    one_script,
    orientation,
    overprint,
    punctuation,
    rereading,
    sample,
    sideways,
    stray_marks,
    unsure,
    vertical,
    word_list,
)
from ocrtet_ocr.recognize.choosing import readers_for, share_out
from ocrtet_ocr.recognize.claims import Share
from ocrtet_ocr.recognize.draft import Draft, Line, Pass
from ocrtet_ocr.recognize.pdf_lines import take_sound_lines
from ocrtet_ocr.recognize.pooling import run_pooled
from ocrtet_ocr.recognize.reader import Reader, Strip
from ocrtet_ocr.recognize.second_readings import read_again
from ocrtet_ocr.recognize.warnings import warnings_of

__all__ = ["FIRST_PASSES", "PASSES", "DetectedPage", "Reader", "recognize_lines"]

FIRST_PASSES: list[Pass] = [
    sample.choose_height,
    sample.choose_turn_and_width,
    checking.drop_quick_recognizer,
    sample.choose_blur,
    orientation.read_every_line,
]
"""What gives each line its first reading. The lines are then shared out among the recognisers."""

PASSES: list[Pass] = [
    overprint.read_through_overprint,
    stray_marks.drop_stray_marks,
    orientation.try_other_turns,
    sideways.join_fragments,
    punctuation.rule_out_full_width,
    checking.check_quick_readings,
    rereading.reread_and_vote,
    lone_marks.read_in_context,
    lookalikes.tell_lookalikes_apart,
    lost_points.restore_lost_points,
    borrowing.read_what_was_skipped,
    lost_marks.restore_lost_marks,
    unsure.leave_out_unsure,
    vertical.find_vertical_writing,
    vertical.read_columns_upright,
    one_script.spell_in_one_script,
    one_script.use_usual_forms,
    word_list.settle_doubtful_letters,
]
"""What each recogniser then does to its lines, in order."""

_ANGLES: tuple[Angle, ...] = (0, 90, 180, 270)


@dataclass(frozen=True, slots=True, eq=False)
class DetectedPage:
    pixels: Array
    quads: Array
    options: Options
    pdf_text: PdfText | None = None


_Job = tuple[Reader, Strip]
_ReadAny = Callable[[Sequence[_Job]], list[Reading]]


def recognize_lines(
    pages: Sequence[DetectedPage], reader: Reader, others: Sequence[Reader] = ()
) -> list[Recognized]:
    """The pages share the networks' batches, and each reads as it would alone.

    `others` are for the languages that `reader` cannot spell.
    """
    return run_pooled([partial(_recognize, page, [reader, *others]) for page in pages], _read_any)


def _read_any(jobs: Sequence[_Job]) -> list[Reading]:
    readers = dict.fromkeys(reader for reader, _ in jobs)
    readings = {x: iter(x.read([strip for own, strip in jobs if own is x])) for x in readers}
    return [next(readings[reader]) for reader, _ in jobs]


def _recognize(page: DetectedPage, loaded: Sequence[Reader], read: _ReadAny) -> Recognized:
    def read_with(reader: Reader, strips: Sequence[Strip]) -> list[Reading]:
        quick = reader.quick or reader
        return read([(quick if strip.quick else reader, strip) for strip in strips])

    options, quads = page.options, page.quads
    readers = readers_for(options.language, loaded)
    own: list[RecognizedLine] = []
    if page.pdf_text and page.pdf_text.describes(page.pixels):
        first = partial(read_with, loaded[0])
        own, quads = take_sound_lines(page.pdf_text, page.pixels, quads, loaded[0], first)
    lines, warnings = list(map(Line, quads)), []

    def share_of(reader: Reader, may_hurry: bool = True) -> Share:
        draft = Draft(
            page.pixels, options, reader.profile, lines, reader.alphabet, options.characters
        )
        if reader.quick and may_hurry:
            draft = replace(draft, quick_letters=reader.quick.letters)
        share = Share(reader, partial(read_with, reader), draft)
        if not share.is_general and reader is not loaded[0]:
            general = share_of(loaded[0], may_hurry=False)
            share.draft = replace(draft, general=(general.draft, general.read))
        return share

    shares = list(map(share_of, readers))
    if options.mode == "detect" or not lines:
        shares = shares[:1]
    else:
        shares = share_out(shares, FIRST_PASSES)
        warnings = read_again(shares, PASSES)
        lines = [line for share in shares for line in share.draft.lines]
        warnings += warnings_of([share.draft for share in shares], loaded, bool(own))
    from_right = runs_right_to_left("".join(line.reading.text for line in lines))
    return Recognized(
        angle=_angle(lines, own),
        lines=[*own, *(_finished(line, from_right) for line in lines)],
        model=", ".join(x.reader.model for x in shares if x.draft.lines or x is shares[0]),
        warnings=warnings,
    )


def _angle(lines: Sequence[Line], own: Sequence[RecognizedLine]) -> Angle:
    votes = [0.0] * 4
    for taken in own:
        votes[quarter_turns(np.array(taken.quad))] += len(taken.text) / 2
    for line in lines:
        votes[(line.turn - line.vertical) % 4] += line.reading.evidence
    return _ANGLES[votes.index(max(votes))]


def _finished(line: Line, on_right_to_left_page: bool) -> RecognizedLine:
    """Until now its characters have stood as they are seen, from the left."""
    report_progress()
    seen = line.reading.characters
    order = reordered([c.text for c in seen], on_right_to_left_page)
    characters = [seen[index] for index, _ in order]
    return RecognizedLine(
        quad=turned(line.quad, line.turn - line.vertical).astype(float).round(2).tolist(),
        text="".join(text for _, text in order),
        confidence=round(line.reading.confidence, 4),
        spans=[(round(c.start, 5), round(c.end, 5)) for c in characters],
        confidences=[round(c.confidence, 4) for c in characters],
        vertical=line.vertical,
        corrected=[index for index, c in enumerate(characters) if c.corrected],
    )
