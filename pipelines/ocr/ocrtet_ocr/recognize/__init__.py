"""Read the detected lines of pages, each in the direction in which it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ocrtet import Array
from ocrtet.pdf_text import PdfText
from ocrtet.watchdog import report_progress
from ocrtet_client import Options
from ocrtet_client.results import Angle
from ocrtet_ocr.geometry import quarter_turns, turned
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.recognize import (
    lone_marks,
    lookalikes,
    lost_points,
    orientation,
    overprint,
    punctuation,
    rereading,
    sample,
    sideways,
    unsure,
    vertical,
    word_list,
)
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.pdf_lines import take_sound_lines
from ocrtet_ocr.recognize.pooling import run_pooled
from ocrtet_ocr.recognize.reader import Reader
from ocrtet_ocr.recognize.warnings import warnings_of

__all__ = ["PASSES", "DetectedPage", "Reader", "recognize_lines"]

PASSES: list[Callable[[Draft, Read], Draft]] = [
    sample.choose_height,
    sample.choose_turn_and_width,
    sample.choose_blur,
    orientation.read_every_line,
    overprint.read_through_overprint,
    orientation.try_other_turns,
    sideways.join_fragments,
    punctuation.rule_out_full_width,
    rereading.reread_and_vote,
    lone_marks.read_in_context,
    lookalikes.tell_lookalikes_apart,
    lost_points.restore_lost_points,
    unsure.leave_out_unsure,
    vertical.find_vertical_writing,
    vertical.read_columns_upright,
    word_list.settle_doubtful_letters,
]
"""What is done to a page, in order."""

_ANGLES: tuple[Angle, ...] = (0, 90, 180, 270)


@dataclass(frozen=True, slots=True, eq=False)
class DetectedPage:
    pixels: Array
    quads: Array
    options: Options
    pdf_text: PdfText | None = None


def recognize_lines(pages: Sequence[DetectedPage], reader: Reader) -> list[Recognized]:
    """The pages share the network's batches, and each reads as it would alone."""
    return run_pooled([partial(_recognize, page, reader) for page in pages], reader.read)


def _recognize(page: DetectedPage, reader: Reader, read: Read) -> Recognized:
    options, quads = page.options, page.quads
    own: list[RecognizedLine] = []
    if page.pdf_text and page.pdf_text.describes(page.pixels):
        own, quads = take_sound_lines(page.pdf_text, page.pixels, quads, reader, read)
    found = list(map(Line, quads))
    draft = Draft(page.pixels, options, reader.profile, found, reader.alphabet, options.characters)
    warnings = []
    if options.mode != "detect" and draft.lines:
        for improve in PASSES:
            draft = improve(draft, read)
            report_progress()
        warnings = warnings_of(draft, bool(own))
    lines, angle = [*own, *map(_finished, draft.lines)], _angle(draft.lines, own)
    return Recognized(angle=angle, lines=lines, model=reader.model, warnings=warnings)


def _angle(lines: Sequence[Line], own: Sequence[RecognizedLine]) -> Angle:
    votes = [0.0] * 4
    for taken in own:
        votes[quarter_turns(np.array(taken.quad))] += len(taken.text) / 2
    for line in lines:
        votes[(line.turn - line.vertical) % 4] += line.reading.evidence
    return _ANGLES[votes.index(max(votes))]


def _finished(line: Line) -> RecognizedLine:
    characters = line.reading.characters
    return RecognizedLine(
        quad=turned(line.quad, line.turn - line.vertical).astype(float).round(2).tolist(),
        text=line.reading.text,
        confidence=round(line.reading.confidence, 4),
        spans=[(round(c.start, 5), round(c.end, 5)) for c in characters],
        confidences=[round(c.confidence, 4) for c in characters],
        vertical=line.vertical,
        corrected=[index for index, c in enumerate(characters) if c.corrected],
    )
